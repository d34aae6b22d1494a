"""What the benchmarks share: the servers of scripts/with-servers, stand-ins, timing and tables."""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

Command = Sequence[str | Path]


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("binary", type=lambda path: Path(path).resolve(), help="a release build of plimsoll")
    return parser


def server_url(variable: str) -> str:
    return os.environ.get(variable) or sys.exit(f"{variable} is not set: run this under scripts/with-servers")


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="plimsoll-benchmark-") as folder:
        yield Path(folder)


@contextmanager
def running(command: Command, folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, cwd=folder) as process:
        try:
            yield process
        finally:
            process.terminate()


class Postgres:
    """A new database. TLS is off, as the clients under test differ in whether they use it unasked."""

    def __init__(self) -> None:
        self.name = f"bench{uuid.uuid4().hex[:12]}"
        self.server = server_url("PLIMSOLL_TEST_POSTGRES")
        self.administer(f"create database {self.name}")
        self.url = urlsplit(self.server)._replace(scheme="postgresql", path=self.name, query="sslmode=disable").geturl()
        self.client = ["psql", "-qAtX", "-v", "ON_ERROR_STOP=1", self.url]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.administer(f"drop database {self.name} (force)")

    def administer(self, sql: str) -> None:
        subprocess.run(["psql", "-qX", self.server, "-c", sql], check=True)

    def run(self, sql: str) -> list[str]:
        return subprocess.run(self.client, input=sql, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()


class Session:
    """A connection that stays open, and can so hold a transaction."""

    def __init__(self, database: Postgres) -> None:
        self.psql = subprocess.Popen(database.client, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def run(self, sql: str) -> list[str]:
        assert self.psql.stdin and self.psql.stdout
        print(f"{sql};\n\\echo END", file=self.psql.stdin, flush=True)
        lines: list[str] = []
        for line in self.psql.stdout:
            if line == "END\n":
                return lines
            lines.append(line.rstrip("\n"))
        raise RuntimeError(f"psql failed on: {sql}")

    def close(self) -> None:
        self.psql.communicate()


@dataclass(frozen=True)
class Answer:
    status: int = 200
    body: str = ""
    retry_after: int | None = None


def serve(answer: Callable[[str, bytes], Answer | None]) -> str:
    """Answers each path and body on loopback, or hangs up on None. Returns the URL."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        wbufsize = -1  # One write for each answer, which Nagle's algorithm then can't delay.

        def handle(self) -> None:
            try:
                super().handle()
            except ConnectionError:
                pass  # The client was killed.

        def do_GET(self) -> None:
            length = int(self.headers.get("Content-Length", 0))
            body = self.rfile.read(length)
            reply = answer(self.path, body) if len(body) == length else None
            if reply is None:
                self.close_connection = True
                return
            self.send_response_only(reply.status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(reply.body.encode())))
            if reply.retry_after is not None:
                self.send_header("Retry-After", str(reply.retry_after))
            self.end_headers()
            self.wfile.write(reply.body.encode())

        do_POST = do_GET

    class Server(ThreadingHTTPServer):
        request_queue_size = 1024

    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


@dataclass(frozen=True)
class Usage:
    """What a running process holds and has used."""

    mib: float
    peak_mib: float
    handles: int
    cpu_seconds: float

    @staticmethod
    def of(pid: int) -> "Usage":
        process = Path("/proc", str(pid))
        status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
        mib, peak_mib = (int(status[field].split()[0]) / 1024 for field in ("VmRSS", "VmHWM"))
        user, system = (process / "stat").read_text().rpartition(")")[2].split()[11:13]
        cpu_seconds = (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
        return Usage(mib, peak_mib, len(os.listdir(process / "fd")), cpu_seconds)


def wait_until(condition: Callable[[], object], seconds: float, pause: float = 0.1) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
    return True


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("|", " | ".join(header), "|")
    print("|" + "---|" * len(header))
    for row in rows:
        print("|", " | ".join(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row), "|")
    print(flush=True)
