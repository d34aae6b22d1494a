"""Times a batch job that waits on a slow API, on one node and on three."""

import queue
import statistics
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.harness import Answer, Postgres, parser_for, running, scratch, serve

RECORDS = 2400
ANSWER_SECONDS = 0.05
ROUNDS = 3

APP = """<mule xmlns="http://www.mulesoft.org/schema/mule/core"
  xmlns:batch="http://www.mulesoft.org/schema/mule/batch" xmlns:http="http://www.mulesoft.org/schema/mule/http">
  <flow name="main">
    <scheduler><scheduling-strategy><fixed-frequency frequency="3600" startDelay="3" timeUnit="SECONDS"/>
    </scheduling-strategy></scheduler>
    <http:request url="{api}/start"/>
    <set-payload value="#[1 to {records}]"/>
    <batch:job jobName="job" maxConcurrency="4">
      <batch:process-records><batch:step name="call"><http:request method="POST" url="{api}/slow"/></batch:step>
      </batch:process-records>
      <batch:on-complete><http:request url="{api}/end"/></batch:on-complete>
    </batch:job>
  </flow>
</mule>"""

moments: queue.Queue[float] = queue.Queue()
calls: list[bytes] = []


def answer(path: str, body: bytes) -> Answer:
    if path == "/slow":
        calls.append(body)
        time.sleep(ANSWER_SECONDS)
    else:
        moments.put(time.monotonic())
    return Answer(204)


def seconds_on(nodes: int, binary: Path, api: str) -> float:
    """From the start of the flow to on-complete."""
    calls.clear()
    with scratch() as folder, ExitStack() as cluster:
        app = folder / "app.xml"
        app.write_text(APP.format(api=api, records=RECORDS))
        state = Postgres().url
        for _ in range(nodes):
            cluster.enter_context(running([binary, "run", app, "--state", state, "--log-level", "warn"], folder))
        start, end = moments.get(timeout=60), moments.get(timeout=600)
    if not len(calls) == len(set(calls)) == RECORDS:
        sys.exit(f"{len(calls)} calls for {len(set(calls))} of {RECORDS} records")
    return end - start


def main() -> None:
    binary, api = parser_for(__doc__).parse_args().binary, serve(answer)
    ratios = []
    for _ in range(ROUNDS):
        one, three = seconds_on(1, binary, api), seconds_on(3, binary, api)
        print(f"one node {one:.1f} s, three nodes {three:.1f} s")
        ratios.append(one / three)
    print(f"three nodes are {statistics.median(ratios):.2f} times as fast")


if __name__ == "__main__":
    main()
