"""Prints each benchmark beside its peer, as Markdown tables: python -m benchmarks [SECTION ...]"""

import argparse
import time
from importlib import import_module

SECTIONS = (
    "clicks",
    "logistic_clicks",
    "drag",
    "stages",
    "tabs",
    "engine",
    "figures",
    "startup",
    "memory",
    "tukey",
    "selection",
    "shapes",
    "crossed",
    "validation",
    "glm",
    "mixed",
    "mixed_clicks",
    "resampling",
    "pages",
)


def line(result):
    def amount(value):
        return f"{value:,.{0 if value >= 20 else 1 if value >= 2 else 2}f} {result.unit}"

    if result.theirs is None:
        return f"| {result.name} | {amount(result.ours)} | {result.peer} | | | |"
    return f"| {result.name} | {amount(result.ours)} | {result.peer} | {amount(result.theirs)} | {verdict(result)} |"


def verdict(result):
    """The cells for the ratio and the target."""
    slower, faster = result.ours / result.theirs, result.theirs / result.ours
    if result.within:
        return f"{slower:.2f}× | at most {result.within:g}×{' **missed**' if slower > result.within else ''}"
    speed_up = f"{faster:,.{0 if faster >= 20 else 1}f}× faster"
    if result.faster:
        return f"{speed_up} | {result.faster:g}×{' **missed**' if faster < result.faster else ''}"
    return f"{speed_up} | " if faster > 1 else f"{slower:.2f}× | "


def rows_of(module):
    if hasattr(module, "table"):
        yield from module.table()
    else:
        yield "| Case | lmwidgets | Peer | Its figure | Ratio | Target |\n|---|--:|---|--:|--:|---|"
        yield from map(line, module.measure())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; all by default")
    for section in parser.parse_args().sections or SECTIONS:
        if section not in SECTIONS:
            parser.error(f"there is no section '{section}'")
        module = import_module(f"benchmarks.{section}")
        print(f"\n### {module.__doc__.splitlines()[0]}\n")
        start = time.monotonic()
        for row in rows_of(module):
            print(row, flush=True)
        print(f"\nThis section took {time.monotonic() - start:.0f} s.", flush=True)


if __name__ == "__main__":
    main()
