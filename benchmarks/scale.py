"""Measures what could grow out of line: more rows, MySQL, state in PostgreSQL, many idle flows, and start-up.

Exits with 1 if a limit is passed.
"""

import json
import queue
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks import orders
from benchmarks.harness import (
    Answer,
    Command,
    Postgres,
    Usage,
    parser_for,
    print_table,
    running,
    scratch,
    serve,
    server_url,
)
from benchmarks.timing import Comparison, Cost, measure

ROUNDS = 3
STARTS = 21


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    limit: float | None = None

    def row(self) -> tuple[str, str, str]:
        digits = 2 if self.value < 10 else 0
        return self.name, f"{self.value:.{digits}f}{self.unit}", f"{self.limit}{self.unit}" if self.limit else ""


@dataclass
class Bench:
    binary: Path
    rows: int
    flows: int

    @cached_property
    def database(self) -> Postgres:
        return orders.postgres_with_orders(self.rows)

    def load(self, url: str, rows: int, *options: str) -> Cost:
        return orders.measure_export([*orders.poll_orders(self.binary, url), "--out", "out", *options], rows, "out")


def compared(name: str, baseline: str, pair: Callable[[], tuple[Cost, Cost]]) -> Iterator[Figure]:
    comparison = Comparison.of([pair() for _ in range(ROUNDS)])
    yield Figure(f"{name}: time, against {baseline}", comparison.ratio, "×")
    yield Figure(f"{name}: memory", comparison.mib, " MiB")


def more_rows(bench: Bench) -> Iterator[Figure]:
    with orders.postgres_with_orders(bench.rows * 10) as large:
        before = bench.load(bench.database.url, bench.rows)
        cost = bench.load(large.url, bench.rows * 10)
        after = bench.load(bench.database.url, bench.rows)
    name, ratio = f"{bench.rows * 10:,} rows", cost.seconds / 10 / statistics.mean([before.seconds, after.seconds])
    yield Figure(f"{name}: time for each, against {bench.rows:,}", ratio, "×")
    yield Figure(f"{name}: memory, against {bench.rows:,}", cost.mib / max(before.mib, after.mib), "×")


def mysql(bench: Bench) -> Iterator[Figure]:
    server = urlsplit(server_url("PLIMSOLL_TEST_MARIADB"))
    client = ["mariadb", "--no-defaults", "--skip-ssl", f"-h{server.hostname}", f"-P{server.port}"]
    client += [f"-u{server.username}", f"-p{server.password}", "--quick", "--raw", "--skip-column-names"]
    seed = f"""create or replace database bench; use bench;
        create table orders ({orders.DEFINITION.format(timestamp="datetime(6)")}, primary key (id), key (updated_at, id));
        set unique_checks = 0, foreign_key_checks = 0;
        insert into orders select {orders.VALUES}, timestamp '2024-01-01 00:00:00' + interval n second
        from (select seq n from seq_1_to_{bench.rows}) numbers;
        analyze table orders"""
    subprocess.run([*client, "-e", seed], check=True, stdout=subprocess.DEVNULL)
    fields = ", ".join(f"'{column}', {column}" for column in orders.COLUMNS)
    # Left to itself the server sorts the table, which is slower.
    query = f"select json_object({fields}) from bench.orders force index (updated_at) order by updated_at, id"
    url = server._replace(path="bench", query="sslmode=disable").geturl()
    yield from compared(
        "MySQL",
        "the `mariadb` client",
        lambda: (orders.measure_export([*client, "-e", query], bench.rows), bench.load(url, bench.rows)),
    )


def postgres_store(bench: Bench) -> Iterator[Figure]:
    url = bench.database.url
    yield from compared(
        "State in PostgreSQL",
        "SQLite",
        lambda: (bench.load(url, bench.rows), bench.load(url, bench.rows, "--state", Postgres().url)),
    )


def write_app(folder: Path, app: dict[str, object]) -> Path:
    file = folder / "app.yaml"
    file.write_text(json.dumps(app, indent=1))
    return file


def idle_flows(bench: Bench) -> Iterator[Figure]:
    """Each flow polls a table of its own, whose rows it has already had."""
    database = orders.postgres_with_orders(10)
    tables = [f"orders{n}" for n in range(bench.flows)]
    copy = "create table {0} (like orders including all); insert into {0} table orders;"
    database.run("".join(map(copy.format, tables)))
    source = {"config-ref": "db", "watermarkColumn": "updated_at", "every": "1m"}
    flows = {table: [{"db:listener": {**source, "table": table}}, {"logger": "#[payload.id]"}] for table in tables}
    with scratch() as folder:
        app = write_app(folder, {"db:config": {"db": {"generic-connection": database.url}}, "flow": flows})
        command: Command = [bench.binary, "run", app, "--log-level", "warn"]
        measure([*command, "--once"], folder)
        with running(command, folder) as process:
            # The first polls are over by then, and the server has counted them.
            time.sleep(15)
            database.run("select pg_stat_reset()")
            before = Usage.of(process.pid)
            time.sleep(60)
            after = Usage.of(process.pid)
    [polled] = database.run("select count(*) from pg_stat_user_tables where seq_scan + idx_scan > 0")
    if int(polled) != bench.flows:
        raise RuntimeError(f"only {polled} of {bench.flows} tables were polled in the minute")
    name = f"{bench.flows:,} idle flows"
    yield Figure(f"{name}: memory", after.peak_mib, " MiB", limit=100)
    yield Figure(f"{name}: share of a core", (after.cpu_seconds - before.cpu_seconds) / 60 * 100, "%", limit=5)


def start_up(bench: Bench) -> Iterator[Figure]:
    """From before the process is made until an API has its first request."""
    arrivals: queue.Queue[float] = queue.Queue()

    def answer(_path: str, _body: bytes) -> Answer:
        arrivals.put(time.perf_counter())
        return Answer(body="[]")

    source = {"url": serve(answer), "splitExpression": ".", "emit-new": {"id": "id"}, "every": "1m"}

    def milliseconds(folder: Path) -> float:
        app = write_app(folder, {"flow": {"poll": [{"http:polling-source": source}, {"logger": "#[payload]"}]}})
        start = time.perf_counter()
        with running([bench.binary, "run", app, "--log-level", "warn"], folder):
            return (arrivals.get(timeout=10) - start) * 1000

    first, again = [], []
    for _ in range(STARTS):
        with scratch() as folder:
            first.append(milliseconds(folder))
            again.append(milliseconds(folder))
    yield Figure("Start-up to the first poll, with no state yet", statistics.median(first), " ms", limit=50)
    yield Figure("Start-up to the first poll, with state", statistics.median(again), " ms", limit=50)


PARTS = {part.__name__: part for part in (start_up, idle_flows, postgres_store, mysql, more_rows)}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the parts to run")
    parser.add_argument("--rows", type=int, default=1_000_000, help="the size of the smaller table")
    parser.add_argument("--flows", type=int, default=1000, help="the number of idle flows")
    options = parser.parse_args()
    bench = Bench(options.binary, options.rows, options.flows)
    figures = [figure for name in options.only for figure in PARTS[name](bench)]
    print_table(("Measure", "Result", "Limit"), (figure.row() for figure in figures))
    sys.exit(any(figure.limit and figure.value > figure.limit for figure in figures))


if __name__ == "__main__":
    main()
