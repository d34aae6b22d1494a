#!/usr/bin/env python3
"""Checks that each relative link and anchor in the manual leads somewhere, and that the README lists every page."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").glob("*.md"))


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


@cache
def anchors(page: Path) -> set[str]:
    """As GitHub makes them: a heading that repeats gets a number."""
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.MULTILINE)
    slugs = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}


def links(page: Path) -> Iterator[tuple[Path, str]]:
    without_code = re.sub(r"`[^`\n]*`", "", prose(page))
    for link in re.findall(r"\]\(([^)\s:]+)\)", without_code):
        file, _, anchor = link.partition("#")
        yield (page.parent / file).resolve() if file else page, anchor


def problems() -> Iterator[str]:
    for page in [*ROOT.glob("*.md"), *MANUAL]:
        for target, anchor in links(page):
            if not target.exists():
                yield f"{page}: there is no {target}"
            elif anchor and anchor not in anchors(target):
                yield f"{page}: {target.name} has no #{anchor}"
    listed = {target for target, _ in links(README)}
    yield from (f"{README} does not list {page.name}" for page in MANUAL if page not in listed)


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or None)
