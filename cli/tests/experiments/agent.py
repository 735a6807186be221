"""Uses `culprit mcp` as a coding agent would, in the project that agent.rs prepares."""

import asyncio
import os
import sys
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

CULPRIT = sys.argv[1]
CASES = {"command": ["./prog"], "inputs": ["inputs"]}
GUARD = "if (colon == NULL) return 0"


async def ask(client: Any, tool: str, **arguments: Any) -> Any:
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    assert len(result.content[0].text) < 8000, result
    return result.structured_content


async def refused(client: Any, tool: str, remedy: str, **arguments: Any) -> None:
    result = await client.call_tool(tool, arguments)
    assert result.is_error and remedy in result.content[0].text, result


async def errors_name_their_remedies(client: Any) -> None:
    await refused(client, "why", "call `diagnose` first")
    await refused(client, "try_change", "the `diagnose` tool", at="pair.c:4", change="skip")
    await refused(client, "diagnose", "give `command`")
    await refused(client, "diagnose", "`command` must be a list", command="./prog")
    await refused(client, "diagnose", 'no parameter "no_sandbox"', no_sandbox=True, **CASES)
    await refused(client, "why", "`expect`", command=["./prog"], inputs=["inputs/pair"])
    await refused(client, "values_at", "needs the parameter `at`")
    await refused(client, "values_at", "FILE:LINE", at="pair.c")
    await refused(client, "why", "call again without it", cursor="9.9")


async def a_long_call_reports_progress_and_can_be_cancelled(client: Any) -> None:
    running = asyncio.Event()

    async def note(progress: float, total: float | None, message: str | None) -> None:
        if message and message.startswith("Running"):
            running.set()

    endless = {"command": ["sleep", "3600"], "timeout": 3600, "budget": 3600}
    call = asyncio.create_task(client.call_tool("diagnose", endless, progress_callback=note))
    await running.wait()
    call.cancel()
    await asyncio.wait([call])
    # Calls take turns, so the next one shows that this one has ended.


async def from_a_crash_to_a_verified_fix(client: Any) -> None:
    (bug,) = (await ask(client, "diagnose", runs=50, budget=600, **CASES))["bugs"]
    assert bug["crash"]["line"] == 4 and bug["inputs"] == ["inputs/bare"], bug
    assert 0 < bug["probability"] <= 1 and len(bug["lines"]) == 3, bug

    steps = (await ask(client, "why", run="inputs/bare"))["steps"]
    assert any("strchr" in step["source"] and step.get("value") == "NULL" for step in steps), steps

    page = await ask(client, "values_at", at="pair.c:10")
    rest = await ask(client, "values_at", at="pair.c:10", cursor=page["next_cursor"])
    assert [it["visit"] for it in page["visits"] + rest["visits"]] == list(range(30, 0, -1))
    assert "next_cursor" not in rest and rest["totals"] == {"visits": 30}, rest

    wrong = await ask(client, "try_change", at="pair.c:13", change="skip")
    assert wrong["passing"][0]["effect"] == "changed", wrong
    right = await ask(client, "try_change", at="pair.c:4", change=GUARD)
    assert list(right["effects"]) == ["cured"], right

    assert not (await ask(client, "verify"))["verified"]
    source = Path("pair.c")
    source.write_text(source.read_text().replace(right["before"], right["after"]))
    compiler = await asyncio.create_subprocess_exec(CULPRIT, "cc", "pair.c", "-o", "prog")
    assert await compiler.wait() == 0
    verdict = await ask(client, "verify", strict=True)
    assert verdict["verified"] and verdict["fixed"][0]["name"] == "inputs/bare", verdict


async def main() -> None:
    strays: list[Exception] = []

    async def hear(message: Any) -> None:
        if isinstance(message, Exception):
            strays.append(message)

    server = StdioServerParameters(command=CULPRIT, args=["mcp"], env=dict(os.environ))
    async with Client(server, message_handler=hear) as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        assert names == ["diagnose", "why", "values_at", "try_change", "verify"], names
        await errors_name_their_remedies(client)
        await a_long_call_reports_progress_and_can_be_cancelled(client)
        await from_a_crash_to_a_verified_fix(client)
    assert not strays, strays


asyncio.run(asyncio.wait_for(main(), timeout=900))
