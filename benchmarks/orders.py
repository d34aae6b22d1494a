"""The table that the benchmarks read, and the least work in which a database's own client exports it."""

import os
from pathlib import Path

from benchmarks.harness import Command, Postgres, scratch
from benchmarks.timing import Cost, measure

COLUMNS = ("id", "customer", "email", "amount", "status", "note", "updated_at")
DEFINITION = """id bigint not null, customer varchar(40), email varchar(80), amount decimal(12, 2),
    status varchar(12), note varchar(80), updated_at {timestamp} not null"""
# All but the last column, from a number `n`, in SQL that both servers read alike.
VALUES = """n, concat('Buyer no. ', n % 40009), concat('buyer', n % 40009, '@example.org'), n * 613 % 900001 * 0.01,
    case n % 3 when 0 then 'open' when 1 then 'invoiced' else 'closed' end, concat('ref. ', md5(concat(n)))"""


def insert_orders(first: int, last: int, stamp: str = "timestamptz '2024-01-01 00:00Z' + n * interval '1 s'") -> str:
    return f"insert into orders select {VALUES}, {stamp} from generate_series({first}::bigint, {last}) n"


def postgres_with_orders(rows: int) -> Postgres:
    database = Postgres()
    database.run(f"""
        create unlogged table orders ({DEFINITION.format(timestamp="timestamptz")});
        {insert_orders(1, rows)};
        set maintenance_work_mem = '512MB';
        alter table orders add primary key (id);
        create index on orders (updated_at, id);
        vacuum (freeze, analyze) orders""")
    os.sync()  # Or a tool that syncs its output would wait for this table to be written.
    return database


def psql_export(database: Postgres, condition: str = "true") -> Command:
    rows = f"select row_to_json(o) from orders o where {condition} order by updated_at, id"
    return [*database.client, "-c", f"copy ({rows}) to stdout"]


def poll_orders(binary: Path, url: str) -> Command:
    return [binary, "poll", url, "--table", "orders", "--watermark", "updated_at", "--once"]


def count_lines(file: Path) -> int:
    with file.open("rb") as data:
        return sum(piece.count(b"\n") for piece in iter(lambda: data.read(1 << 20), b""))


def measure_export(command: Command, rows: int, output: str = "stdout") -> Cost:
    with scratch() as folder:
        cost = measure(command, folder)
        if (lines := count_lines(folder / output)) != rows:
            raise RuntimeError(f"{command[0]} wrote {lines} of {rows} rows")
    return cost
