"""Runs inside gdb: prints each access to a field, up to the first visit of a line that reads it."""

from __future__ import annotations

from pathlib import Path

import gdb


class Accesses(gdb.Breakpoint):  # type: ignore[misc]
    def __init__(self, address: int, size: int) -> None:
        super().__init__(f"*(char (*)[{size}]) {address}", gdb.BP_WATCHPOINT, gdb.WP_ACCESS)
        self.address, self.size, self.held = address, size, bytes(size)

    def stop(self) -> bool:
        held = bytes(gdb.selected_inferior().read_memory(self.address, self.size))
        kind = "same" if held == self.held else "changed"
        self.held = held
        frame, inside = gdb.newest_frame(), []
        # The processor stops after the instruction, which may be in the C library.
        while frame and not is_ours(line := gdb.find_pc_line(frame.pc() - 1)):
            inside.append(frame.name() or "?")
            frame = frame.older()
        if frame:
            print(
                "access", kind, f"{Path(line.symtab.filename).name}:{line.line}", ",".join(inside)
            )
        return False


def is_ours(line: gdb.Symtab_and_line) -> bool:
    program = gdb.current_progspace().filename
    return bool(line.symtab and line.line and line.symtab.objfile.filename == program)


def report(place: str, expression: str) -> None:
    """The first run finds the address. The second, in which it is the same, watches it."""
    gdb.execute(f"break {place}")
    gdb.execute("run")
    field = gdb.parse_and_eval(expression)
    address, size = int(field.address), field.type.sizeof
    gdb.execute("kill")
    gdb.execute("start")
    Accesses(address, size)
    gdb.execute("continue")
