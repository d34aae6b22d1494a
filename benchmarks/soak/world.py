"""The sources and targets of the app, and the record of what was put in and what came out."""

import itertools
import json
import random
import sched
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from benchmarks.harness import Answer, Postgres, Session, serve

FLOWS = ("table", "folder", "api", "batch")
POISON_SHARE = 0.005
PAGE_SIZE = 5
# Whole seconds make separate transactions tie.
STAMP = "date_trunc('second', now())"


def is_poison(key: str) -> bool:
    return key.endswith("!")


class World:
    def __init__(self, home: Path, seed: int, clock: sched.scheduler) -> None:
        self.home, self.clock = home, clock
        self.random = random.Random(seed)
        self.api_random = random.Random(seed)
        self.numbers = itertools.count(1)
        self.files: set[str] = set()
        self.api_items: list[dict[str, str]] = []
        self.posted: list[str] = []
        self.target_is_up = True
        for folder in ("in", "out"):
            (home / folder).mkdir()
        self.appended = home / "out/keys.txt"
        self.appended.touch()

        self.database = Postgres()
        self.role = self.database.name
        self.sql = Session(self.database)
        self.sql.run(f"""
            create table events (id bigserial primary key, key text, updated_at timestamptz default {STAMP});
            create index on events (updated_at, id);
            create table loads (id bigserial primary key, keys text[]);
            create table delivered (key text check (key not like '%!'));
            create role {self.role} login password 'soak';
            grant select, insert on events, loads, delivered to {self.role}""")
        self.idle_writers = [Session(self.database) for _ in range(3)]
        server = urlsplit(self.database.url)
        self.properties = {
            "home": str(home),
            "db": server._replace(netloc=f"{self.role}:soak@{server.hostname}:{server.port}").geturl(),
            "api": serve(self.answer_poll),
            "target": serve(self.answer_post),
        }

    def new_key(self, flow: str) -> str:
        return f"{flow}-{next(self.numbers)}{'!' if self.random.random() < POISON_SHARE else ''}"

    def new_keys(self, flow: str, most: int) -> str:
        return f"array{[self.new_key(flow) for _ in range(self.random.randint(1, most))]}"

    def insert_rows(self, session: Session | None = None) -> None:
        (session or self.sql).run(f"insert into events (key) select unnest({self.new_keys('table', 8)})")

    def commit_late(self) -> None:
        """Most of these commit after the lookback has passed."""
        if not self.idle_writers:
            return
        writer = self.idle_writers.pop()
        writer.run("begin")
        self.insert_rows(writer)

        def commit() -> None:
            writer.run("commit")
            self.idle_writers.append(writer)

        self.clock.enter(self.random.uniform(1, 15), 0, commit)

    def update_row(self) -> None:
        """The row gets a new key. One stamped in this second is spared, as its watermark would not change."""
        self.sql.run(f"""update events set key = '{self.new_key("table")}', updated_at = {STAMP}
            where id = (select max(id) from events) - {self.random.randrange(500)} and updated_at < {STAMP}""")

    def drop_file(self) -> None:
        key = self.new_key("folder")
        part = self.home / "in" / f"{key}.part"
        part.write_text(key if is_poison(key) else json.dumps({"key": key}))
        part.rename(part.with_suffix(".json"))
        self.files.add(key)

    def publish_item(self) -> None:
        """One in ten shows up late, but within the lookback."""
        late = timedelta(seconds=2 if self.random.random() < 0.1 else 0)
        self.api_items.append({"key": self.new_key("api"), "at": f"{datetime.now(UTC) - late:%FT%TZ}"})

    def add_load(self) -> None:
        self.sql.run(f"insert into loads (keys) values ({self.new_keys('batch', 400)})")

    def answer_poll(self, path: str, _body: bytes) -> Answer:
        if self.api_random.random() < 0.1:
            return self.api_random.choice([Answer(429, retry_after=1), Answer(500), Answer(502), Answer(503)])
        query = dict(parse_qsl(urlsplit(path).query))
        since = query.get("since", "")
        numbers = range(int(query.get("after", -1)) + 1, len(self.api_items))
        page = list(itertools.islice((n for n in numbers if self.api_items[n]["at"] >= since), PAGE_SIZE))
        cursor = str(page[-1]) if len(page) == PAGE_SIZE else None
        return Answer(body=json.dumps({"data": [self.api_items[n] for n in page], "next": cursor}))

    def answer_post(self, _path: str, body: bytes) -> Answer | None:
        key = body.decode()
        if not self.target_is_up:
            return Answer(503) if sum(body) % 2 else None
        if is_poison(key):
            return Answer(400)
        self.posted.append(key)
        time.sleep(0.1)  # So that kills fall between an effect and its answer.
        return Answer()

    def expected(self) -> set[str]:
        """Of a row only the last version is owed, since two edits can fall between polls."""
        stored = self.sql.run("select key from events union all select unnest(keys) from loads")
        return {*stored, *self.files, *(item["key"] for item in self.api_items)}

    def delivered(self) -> Counter[str]:
        appended = self.appended.read_text().splitlines()
        return Counter([*self.posted, *appended, *self.sql.run("select key from delivered")])

    def close(self) -> None:
        for session in (self.sql, *self.idle_writers):
            session.close()
