"""generate.py PROGRAM OUT_DIR COUNT SEED: writes a test program's suite.

The suite is OUT_DIR/inputs/, or OUT_DIR/cases.jsonl for a program that takes arguments.
"""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

Lines = Iterator[str]
WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron", "inlet", "jade"]


def rarely(r: Random, chance: float, rare: str, usual: str) -> str:
    return rare if r.random() < chance else usual


def movements(r: Random) -> Lines:
    stocked = r.sample(WORDS, r.randint(1, 6))
    yield from (f"receive {name} {r.randint(1, 90)}" for name in stocked)
    for _ in range(r.randint(2, 14)):
        verb = r.choice(["receive", "sell", "sell", "price", "price", "count"])
        name = rarely(r, 0.07 if verb == "price" else 0.3, r.choice(WORDS), r.choice(stocked))
        yield f"{verb} {name} {r.randint(0, 120)}"


def statements(r: Random) -> Lines:
    for _ in range(r.randint(1, 8)):
        words = r.choices([*WORDS, "7", "250", '"text"', "=", "+"], k=r.randint(1, 12))
        yield " ".join([*words, rarely(r, 0.03, "", r.choice([";", ";", "# note"]))])


def shifts(r: Random) -> Lines:
    for _ in range(r.randint(1, 12)):
        day = rarely(r, 0.025, r.choice(["thurs", "Mon"]), r.choice(["mon", "tue", "fri", "sun"]))
        start = r.randint(6, 20)
        times = f"{start:02}:{r.choice([0, 15, 30]):02} {start + r.randint(0, 4):02}:15"
        yield rarely(r, 0.05, "# to check", f"{day} {times} {r.choice(['lunch', *WORDS])}")


def capture(r: Random) -> bytes:
    frames = b""
    for _ in range(r.randint(1, 6)):
        kind = r.choice(b"PDDDTTTCX")
        sizes = [r.randint(0, 200), r.randint(254, 258), r.randint(200, 600)]
        size = r.choices(sizes, [10, 2, 1] if kind == ord("T") else [1, 0, 1])[0]
        frames += bytes([kind]) + size.to_bytes(2) + bytes(r.choices(b"abc de\n", k=size))
    return frames[: r.randrange(len(frames))] if r.random() < 0.1 else frames


def drawing(r: Random) -> Lines:
    width, height = r.randint(1, 360), r.randint(1, 360)
    yield f"{width} {height}"
    for _ in range(r.randint(0, 5)):
        corner, shade = f"{r.randint(-20, width)} {r.randint(-20, height)}", r.randrange(256)
        size = f"{r.randint(0, 200)} {r.randint(0, 200)}"
        yield r.choice([f"fill {shade}", f"box {corner} {size} {shade}", f"dot {corner} {shade}"])


def requests(r: Random) -> Lines:
    for _ in range(r.randint(8, 40)):
        key = r.randrange(12)
        forms = [f"put {key} {r.choice(WORDS)}", f"get {key}", f"drop {key}"]
        yield r.choices(forms, [6, 3, 1])[0]


def order(r: Random) -> Lines:
    for _ in range(r.randint(1, 6)):
        quantity = r.choice([r.randint(1, 14), r.randint(1, 70)])
        yield f"item {r.choice(['food', 'books', 'tools'])} {quantity} {r.randint(50, 4000)}"
    yield from r.sample(["member", f"ship {r.randint(1, 3)}", "gift wrap"], r.randint(0, 2))


def jobs(r: Random) -> Lines:
    for _ in range(r.randint(1, 10)):
        priority = r.randint(40, 99) if r.random() < 0.025 else r.randint(-1, 39)
        yield f"{r.choice(WORDS)} {priority} {r.randint(1, 120)}"


def table_case(r: Random) -> dict[str, object]:
    spreads = r.choices([3, 40, 900], [3, 2, 1], k=r.randint(1, 4))
    rows = [[100 + r.randint(0, spread) for spread in spreads] for _ in range(r.randint(4, 20))]
    arguments = [str(r.randint(1, len(spreads)))] if r.random() < 0.2 else []
    return {"args": arguments, "stdin": "".join(f"{str(row)[1:-1]}\n" for row in rows)}


def marks(r: Random) -> Lines:
    names = r.sample(WORDS, r.randint(2, 5))
    for name in names:
        yield f"enrol {name}"
        for _ in range(0 if r.random() < 0.07 else r.randint(1, 4)):
            yield f"mark {name} {100 if r.random() < 0.008 else r.randint(-3, 99)}"
    for _ in range(r.randint(3, 9)):
        verb = r.choice(["mean", "mean", "grade", "grade", "pair", "leave"])
        partner = rarely(r, 0.1, r.choice(WORDS), r.choice(names)) if verb == "pair" else ""
        yield f"{verb} {rarely(r, 0.1, r.choice(WORDS), r.choice(names))} {partner}"


def settings(r: Random) -> Lines:
    yield r.choice(["[json]", "# for the shell"])
    for key in r.sample(WORDS, r.randint(1, 8)):
        value = r.choice([str(r.randrange(9000)), r.choice(WORDS), '"two words"', "it's", ""])
        value = rarely(r, 0.035, '"left open', value)
        yield rarely(r, 0.05, key, f"{key}{r.choice(['=', ' = ', '.size='])}{value}")


def listening(r: Random) -> Lines:
    titles = r.sample(WORDS, r.randint(3, 8))
    yield from (f"add {title} {r.randint(90, 400)}" for title in titles)
    for _ in range(r.randint(2, 8)):
        title = rarely(r, 0.12, r.choice(WORDS), r.choice(titles))
        yield r.choices([f"play {title}", "next", "back", "list"], [4, 3, 1, 1])[0]


def expression(r: Random, names: list[str], depth: int) -> str:
    if depth == 0 or r.random() < 0.3:
        return rarely(r, 0.01, r.choice(WORDS), r.choice([str(r.randrange(100)), *names]))
    left, right = expression(r, names, depth - 1), expression(r, names, depth - 1)
    calls = [f"{r.choice(['min', 'max'])}({left}, {right})", f"abs(-{left})"]
    return r.choice([f"{left} {r.choice('+-*/')} {right}", f"({left} + {right})", *calls])


def script(r: Random) -> Lines:
    names: list[str] = []
    for _ in range(r.randint(2, 10)):
        value = expression(r, names, 2)
        if not names or r.random() < 0.3:
            names.append(r.choice(WORDS))
            yield f"let {names[-1]} = {value};"
        else:
            target = rarely(r, 0.1, r.choice(WORDS), r.choice(names))
            yield r.choice([f"print {value};", f"{target} = {value}; # update"])


def text(lines: Callable[[Random], Lines]) -> Callable[[Random], bytes]:
    return lambda r: "".join(f"{line}\n" for line in lines(r)).encode()


INPUTS = {
    "buffer-overflow": capture,
    "integer-overflow": text(drawing),
    "interpreter": text(script),
    "logging-bystander": text(jobs),
    "null-dereference": text(movements),
    "off-by-one": text(statements),
    "shared-crash-site": text(listening),
    "three-faults": text(marks),
    "two-crash-sites": text(settings),
    "unchecked-return": text(shifts),
    "use-after-free": text(requests),
    "wrong-output": text(order),
}
CASES = {"gate": table_case}


def main() -> None:
    if len(sys.argv) != 5 or sys.argv[1] not in INPUTS | CASES:
        sys.exit(f"{__doc__}Programs: {', '.join(sorted(INPUTS | CASES))}")
    program, out, count, seed = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), sys.argv[4]
    randoms = {f"{index:04}": Random(f"{seed}/{index}") for index in range(count)}
    if program in CASES:
        out.mkdir(parents=True, exist_ok=True)
        cases = [json.dumps({"name": name} | CASES[program](r)) for name, r in randoms.items()]
        (out / "cases.jsonl").write_text("\n".join(cases) + "\n")
    else:
        (out / "inputs").mkdir(parents=True, exist_ok=True)
        for name, r in randoms.items():
            (out / "inputs" / name).write_bytes(INPUTS[program](r))


if __name__ == "__main__":
    main()
