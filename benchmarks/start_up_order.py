"""Rewrites crates/plimsoll/start-up.ld from the functions that a small poll runs.

It needs valgrind, and a binary with symbols: CARGO_PROFILE_RELEASE_STRIP=false cargo build --release
"""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks import orders
from benchmarks.harness import Command, parser_for, scratch

ROOT = Path(__file__).parent.parent
HEADER = """\
/* Made by benchmarks/start_up_order.py.

   The system maps code in pieces of 64 KiB or more, so these functions, scattered, would keep most of
   the binary in memory. A name that is missing or out of date only costs some of that. */
"""
MAPPING = """<set-variable variableName="line" value="#[output text/plain ---
    write({name: lower(payload.customer), tax: payload.amount * 0.2}, 'application/json') as String ++ '.']"/>"""
# Shorter prefixes take in more cold code, and longer ones make more lines that age sooner.
SEGMENTS, CHARACTERS = 4, 110


def functions_run(command: Command, folder: Path) -> Iterator[str]:
    tracer = ["valgrind", "-q", "--tool=callgrind", "--demangle=no", "--compress-strings=no"]
    subprocess.run([*tracer, "--callgrind-out-file=calls", *command], cwd=folder, check=True, capture_output=True)
    yield from re.findall(r"^fn=(_ZN[\w$.]+)", (folder / "calls").read_text(), re.MULTILINE)


def prefix(symbol: str) -> str:
    """The start of a mangled path, without the hash that changes from build to build."""
    path, end = re.sub(r"17h[0-9a-f]{16}E.*", "", symbol), len("_ZN")
    for _ in range(SEGMENTS):
        if length := re.match(r"\d+", path[end:]):
            end += length.end() + int(length[0])
    return path[: min(end, CHARACTERS)]


def main() -> None:
    binary = parser_for(__doc__).parse_args().binary
    with orders.postgres_with_orders(10) as database, scratch() as folder:
        app = (ROOT / "examples/orders/orders.xml").read_text()
        app = app.replace("jdbc:sqlite:shop.db", database.url).replace("<logger", f"{MAPPING}<logger")
        (folder / "app.xml").write_text(app)
        # Each runs twice: with rows to deliver, and with none.
        commands: list[Command] = [[binary, "run", "app.xml", "--once"], orders.poll_orders(binary, database.url)] * 2
        prefixes = {prefix(symbol) for command in commands for symbol in functions_run(command, folder)}
    # What the compiler takes for unlikely, such as growing a vector, is small and runs in every process.
    # Each pattern has a line of its own, since GNU ld did not finish with all in one list.
    patterns = "".join(f"  *(.text.{start}*)\n" for start in ["unlikely.", *sorted(prefixes)])
    script = f"{HEADER}SECTIONS {{ .text.startup_order : {{\n{patterns}}} }} INSERT BEFORE .text;\n"
    (ROOT / "crates/plimsoll/start-up.ld").write_text(script)


if __name__ == "__main__":
    main()
