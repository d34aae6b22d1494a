"""The process under test, as an operator sees it."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Command, Usage
from benchmarks.soak.world import FLOWS, World

APP = Path(__file__).with_name("app.yaml")
KEY = re.compile(rf"\b(?:{'|'.join(FLOWS)})-\d+!?")


class Sample(NamedTuple):
    memory_mib: float
    file_handles: int
    state_kib: float
    state_file_kib: float
    write_ahead_log_kib: float


def bytes_in_use(state: Path) -> int:
    query = """select (page_count - freelist_count) * page_size
        from pragma_page_count, pragma_freelist_count, pragma_page_size"""
    with closing(sqlite3.connect(f"{state.as_uri()}?mode=ro", uri=True)) as connection:
        return int(connection.execute(query).fetchone()[0])


class Node:
    def __init__(self, binary: Path, world: World, properties: list[str]) -> None:
        self.binary = binary
        self.state = world.home / "state"
        self.log = world.home / "log"
        defined = [f"{name}={value}" for name, value in world.properties.items()] + properties
        self.options: Command = ["--state", f"{self.state}/", *(f"-D{setting}" for setting in defined)]
        self.was_killed = False
        self.parked: set[str] = set()
        self.samples: list[Sample] = []
        self.start()

    def start(self) -> None:
        with self.log.open("a") as log:
            self.process = subprocess.Popen([self.binary, "run", APP, "--history", "30s", *self.options], stderr=log)

    def check_alive(self) -> None:
        if self.process.poll() is not None:
            last_lines = "\n".join(self.log.read_text().splitlines()[-20:])
            raise RuntimeError(f"the app ended by itself with status {self.process.returncode}:\n{last_lines}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def kill_and_restart(self) -> None:
        self.check_alive()
        self.kill()
        self.was_killed = True
        self.start()

    def sample(self) -> None:
        self.check_alive()
        usage = Usage.of(self.process.pid)
        used = sum(map(bytes_in_use, self.state.glob("*.db")))
        state, log = (sum(file.stat().st_size for file in self.state.glob(name)) for name in ("*.db", "*.db-wal"))
        self.samples.append(Sample(usage.mib, usage.handles, used / 1024, state / 1024, log / 1024))
        with self.log.with_name("samples").open("a") as record:
            print(*self.samples[-1], file=record)

    def take_parked(self) -> None:
        """Notes and discards the parked items, which would otherwise rightly make the state grow."""
        items = json.loads(self.parked_command("list", "--format", "json"))
        for item in items:
            self.parked.update(KEY.findall(json.dumps(item["input"])))
        if items:
            self.parked_command("discard", *(str(item["id"]) for item in items))

    def parked_command(self, verb: str, *arguments: str) -> bytes:
        command = [self.binary, "parked", verb, APP, *arguments, "--log-level", "error", *self.options]
        return subprocess.check_output(command)
