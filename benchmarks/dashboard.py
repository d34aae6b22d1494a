"""Times the API and the pages of an app that has 100,000 parked items. It needs chromedriver."""

import json
import os
import socket
import sqlite3
import statistics
import subprocess
import sys
import time
import urllib.request
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness import Command, parser_for, print_table, running, scratch, wait_until

ITEMS = 100_000
ROUNDS = 9
TOKEN = uuid.uuid4().hex

APP = """<mule xmlns="http://www.mulesoft.org/schema/mule/core" xmlns:db="http://www.mulesoft.org/schema/mule/db">
  <db:config name="db"><db:generic-connection url="jdbc:sqlite:shop.db"/></db:config>
  <flow name="sync">
    <db:listener config-ref="db" table="orders" watermarkColumn="id">
      <scheduling-strategy><fixed-frequency frequency="1000"/></scheduling-strategy>
    </db:listener>
    <set-payload value="#[payload.note as Number]"/>
  </flow>
</mule>"""

ROUTES = "status flows/sync parked parked?after=99000 parked?message=99999 parked-counts parked-counts?message=99999 \
    parked/99999 items?id=99999 runs edits".split()
PAGES = "flows/sync parked parked?after=99000 parked?message=99999 parked/99999 history?id=99999 batch mapping nodes \
    edits".split()

FLAGS = "--headless --disable-gpu --no-proxy-server --disable-background-networking --disable-dev-shm-usage".split()

# From a change of address until the page's content is laid out.
VISIT = """const [page, done] = arguments;
const [main, began] = [document.querySelector("main"), performance.now()];
new MutationObserver((_, observer) => {
  observer.disconnect();
  done(main.offsetHeight && main.querySelector("h1").textContent !== "Can’t show this" && performance.now() - began);
}).observe(main, { childList: true });
location.hash = `#/${page}`;"""


def call(url: str, body: object = None, method: str | None = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Authorization": f"Bearer {TOKEN}"}, method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
        return json.load(answer)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def server(command: Callable[[int], Command], folder: Path) -> Iterator[str]:
    """Runs a command that listens on the port that it is given, and yields its URL."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with running(command(port), folder):
        if not wait_until(lambda: is_listening(port), 60):
            sys.exit(f"{command(port)[0]} did not start")
        yield f"http://127.0.0.1:{port}"


@contextmanager
def browser(app: str, folder: Path) -> Iterator[str]:
    """Yields the URL of a WebDriver session that is signed in."""
    flags = FLAGS + ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] + ["--no-sandbox"] * (os.getuid() == 0)
    wishes = {"goog:chromeOptions": {"args": flags}, "timeouts": {"implicit": 30_000}}
    with server(lambda port: ["chromedriver", "--silent", f"--port={port}"], folder) as driver:
        started = call(f"{driver}/session", {"capabilities": {"alwaysMatch": wishes}})
        session = f"{driver}/session/{started['value']['sessionId']}"
        try:
            call(f"{session}/url", {"url": f"{app}/#token={TOKEN}"})
            call(f"{session}/element", {"using": "css selector", "value": ".tiles"})
            yield session
        finally:
            call(session, method="DELETE")


def answer_ms(url: str) -> float:
    began = time.perf_counter()
    call(url)
    return (time.perf_counter() - began) * 1000


def page_ms(session: str, page: str) -> float:
    taken = call(f"{session}/execute/async", {"script": VISIT, "args": [page]})["value"]
    return float(taken or sys.exit(f"the page {page!r} shows an error"))


def measure(title: str, cases: dict[str, Callable[[], float]]) -> None:
    rounds = [{name: case() for name, case in cases.items()} for _ in range(ROUNDS)]
    times = {name: [taken[name] for taken in rounds] for name in cases}
    rows = ([f"/{name}", round(statistics.median(taken)), round(max(taken))] for name, taken in times.items())
    print_table([title, "Median, ms", "Slowest, ms"], rows)


def main() -> None:
    binary = parser_for(__doc__).parse_args().binary
    with scratch() as folder:
        Path(folder, "app.xml").write_text(APP)
        with sqlite3.connect(Path(folder, "shop.db")) as shop:
            shop.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, note TEXT)")
            shop.executemany("INSERT INTO orders VALUES (?, ?)", ((n, f"order {n}") for n in range(1, ITEMS + 1)))
        run = [binary, "run", "app.xml", "--log-level", "off", "--admin-token", TOKEN]
        subprocess.run([*run, "--once"], cwd=folder, check=False)
        with server(lambda port: [*run, "--admin", f"127.0.0.1:{port}"], folder) as app:
            if call(f"{app}/api/v1/status")["flows"][0]["parked"] != ITEMS:
                sys.exit("not all items are parked")
            measure("Route", {route: partial(answer_ms, f"{app}/api/v1/{route}") for route in ROUTES})
            with browser(app, folder) as session:
                measure("Page", {page: partial(page_ms, session, page) for page in [*PAGES, ""]})


if __name__ == "__main__":
    main()
