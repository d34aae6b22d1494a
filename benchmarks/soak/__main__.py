"""Runs two copies of one app under seeded faults. Only one is killed, since a restart would hide a leak.

Exits with 1 if an item is lost, a sound item is parked, or memory, file handles or state grow.
"""

import random
import sched
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from benchmarks.harness import parser_for, scratch, wait_until
from benchmarks.soak.faults import OUTAGES, Fault, kill
from benchmarks.soak.node import Node
from benchmarks.soak.verdict import judge_growth, judge_items, lost_items
from benchmarks.soak.world import World

DRAIN_SECONDS = 90


class Run:
    """One copy of the app, with its own sources, targets and faults."""

    def __init__(self, world: World, node: Node, faults: list[Fault], seed: int) -> None:
        self.world, self.node, self.faults = world, node, faults
        self.random = random.Random(seed)
        self.active: set[Fault] = set()
        self.injected: Counter[str] = Counter()

    def plan(self, seconds: float) -> None:
        world, node = self.world, self.node
        mean_pauses: dict[Callable[[], None], float] = {
            world.insert_rows: 0.3,
            world.update_row: 0.5,
            world.commit_late: 8,
            world.drop_file: 0.25,
            world.publish_item: 0.2,
            world.add_load: 5,
            self.inject: 50 / len(self.faults),
            node.take_parked: 15,
            node.sample: 1,
        }
        for action, pause in mean_pauses.items():
            moment = 2.0
            while (moment := moment + self.random.expovariate(1 / pause)) < seconds:
                world.clock.enter(moment, 0, action)

    def inject(self) -> None:
        fault, seconds = self.random.choice(self.faults), self.random.uniform(1, 10)
        if fault in self.active:
            return
        self.active.add(fault)
        self.injected[fault.__name__.replace("_", " ")] += 1
        course = fault(self.world, self.node)
        next(course)

        def mend() -> None:
            next(course, None)
            self.active.remove(fault)

        self.world.clock.enter(seconds, 0, mend)

    def is_drained(self) -> bool:
        self.node.take_parked()
        return not lost_items(self.world, self.node)

    def judge(self) -> list[str]:
        wait_until(self.is_drained, DRAIN_SECONDS, pause=3)
        self.node.check_alive()
        print(", ".join(f"{name}: {count}" for name, count in sorted(self.injected.items())), end="\n\n")
        return judge_items(self.world, self.node) + judge_growth(self.node)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="the length; growth needs about 10 to be judged")
    parser.add_argument("--seed", type=int, default=1, help="decides the items and the faults")
    parser.add_argument("-D", dest="properties", action="append", default=[], help="a property for the app")
    parser.add_argument("--keep", type=Path, help="a folder that gets the logs, samples and state files")
    options = parser.parse_args()

    clock = sched.scheduler(time.monotonic, time.sleep)
    runs: dict[str, Run] = {}
    with ExitStack() as cleanup:
        for name, faults in {"killed": [*OUTAGES, kill, kill, kill], "never killed": OUTAGES}.items():
            home = cleanup.enter_context(scratch())
            if options.keep:
                cleanup.callback(shutil.copytree, home, options.keep / name, dirs_exist_ok=True)
            world = World(home, options.seed, clock)
            cleanup.callback(world.close)
            node = Node(options.binary, world, options.properties)
            cleanup.callback(node.kill)
            runs[name] = Run(world, node, faults, options.seed)
        for run in runs.values():
            run.plan(options.minutes * 60)
        clock.run()

        problems = []
        for name, run in runs.items():
            print(f"## The copy that is {name}\n")
            problems += [f"{name}: {problem}" for problem in run.judge()]
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
