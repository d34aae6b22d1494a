"""Judges a finished run: what became of each item, and whether the process grew."""

import statistics

from benchmarks.harness import print_table
from benchmarks.soak.node import Node, Sample
from benchmarks.soak.world import FLOWS, World, is_poison

ALLOWED_GROWTH = 1.1
RESET_BY_A_KILL = ("memory_mib", "file_handles")
# SQLite reuses free pages and gives none back, so the file keeps the size of its fullest moment.
HIGH_WATER_MARK = "state_file_kib"


def lost_items(world: World, node: Node) -> set[str]:
    return world.expected() - world.delivered().keys() - node.parked


def judge_items(world: World, node: Node) -> list[str]:
    expected, delivered, lost = world.expected(), world.delivered(), lost_items(world, node)
    repeats = [key for key, count in delivered.items() for _ in range(count - 1)]
    columns = (expected, expected & delivered.keys(), expected & node.parked, lost, repeats)
    rows = [(flow, *(sum(key.startswith(flow) for key in keys) for keys in columns)) for flow in FLOWS]
    print_table(("Source", "Items", "Done", "Parked", "Lost", "Repeats"), rows)
    wrong = {"lost": lost, "parked, though sound": {key for key in node.parked if not is_poison(key)}}
    return [f"{len(keys)} items were {what}: {sorted(keys)[:10]}" for what, keys in wrong.items() if keys]


def judge_growth(node: Node) -> list[str]:
    """The last quarter of the run is held against the second, as the first is for warming up."""
    rows, problems = [], []
    size = len(node.samples)
    for field, series in zip(Sample._fields, zip(*node.samples), strict=True):
        if node.was_killed and field in RESET_BY_A_KILL:
            continue
        name = field.replace("_", " ")
        medians = [statistics.median(series[size * n // 4 : size * (n + 1) // 4]) for n in range(4)]
        rows.append((name, *(f"{value:.1f}" for value in (*medians, max(series)))))
        if field != HIGH_WATER_MARK and medians[3] > medians[1] * ALLOWED_GROWTH:
            problems.append(f"{name} grew from {medians[1]:.1f} to {medians[3]:.1f}")
    print_table(("Median", "First quarter", "Second", "Third", "Last", "Peak"), rows)
    return problems
