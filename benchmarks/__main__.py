"""Prints each benchmark beside its peer, as Markdown tables: python -m benchmarks [SECTION ...]"""

import argparse
from importlib import import_module

SECTIONS = ("clicks", "stages", "tabs", "engine", "figures", "startup", "memory", "tukey", "selection", "shapes")


def line(result):
    def amount(value):
        return f"{value:,.{0 if value >= 20 else 1 if value >= 2 else 2}f} {result.unit}"

    if result.theirs is None:
        return f"| {result.name} | {amount(result.ours)} | {result.peer} | | | |"
    if result.within:
        ratio = result.ours / result.theirs
        verdict = f"{ratio:.2f}× | at most {result.within:g}×" + " **missed**" * (ratio > result.within)
    else:
        ratio = result.theirs / result.ours
        target = f"{result.faster:g}×" + " **missed**" * (ratio < result.faster) if result.faster else ""
        verdict = f"{ratio:,.{0 if ratio >= 20 else 1}f}× faster | {target}"
    return f"| {result.name} | {amount(result.ours)} | {result.peer} | {amount(result.theirs)} | {verdict} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; all by default")
    for section in parser.parse_args().sections or SECTIONS:
        if section not in SECTIONS:
            parser.error(f"there is no section '{section}'")
        module = import_module(f"benchmarks.{section}")
        print(f"\n### {module.__doc__.splitlines()[0]}\n")
        if hasattr(module, "table"):
            for row in module.table():
                print(row, flush=True)
            continue
        print("| Case | lmwidgets | Peer | Its figure | Ratio | Target |\n|---|--:|---|--:|--:|---|")
        for result in module.measure():
            print(line(result), flush=True)


if __name__ == "__main__":
    main()
