"""Variation partitioning: how to run it, and how its result looks."""

from __future__ import annotations

from lmwidgets import wording
from lmwidgets.explorer import ui
from lmwidgets.explorer.context import Context
from lmwidgets.explorer.figures import still
from lmwidgets.explorer.state import SearchRequest
from lmwidgets.fit.fit import Fit
from lmwidgets.least_squares import partition as partitioning
from lmwidgets.least_squares.fit import as_least_squares
from lmwidgets.least_squares.partition import Partition as Partition
from lmwidgets.plots.scenes import least_squares as scenes
from lmwidgets.spec.terms import term_label
from lmwidgets.wording import fixed, listing, number


def run(request: SearchRequest, start: Fit) -> Partition:
    return partitioning.partition(as_least_squares(start, "Partitioning"), dict(request.groups))


def show(context: Context, request: SearchRequest, partition: Partition) -> list[ui.Node | None]:
    members = dict(request.groups)
    rows: list[list[ui.Cell]] = []
    for region, share in partition.regions.items():
        names = [partition.names[group] for group in region]
        if len(region) == 1:
            test, terms = partition.tests[region[0]], listing(map(term_label, members[names[0]]))
            tests = [number(test.f, 3), wording.p_value(test.p_value), fixed(test.p_permutation, 3)]
            rows.append([ui.titled(f"Only {names[0]}", terms), fixed(share, 3), *tests])
        else:
            rows.append([f"Shared by {listing(names)}", fixed(share, 3), "", "", ""])
    rows.append(["Unexplained", fixed(partition.residual, 3), "", "", ""])
    table = ui.table("Variation partitioning", ["Share", "Adj. R²", "F", "p", "Permutation p"], rows)
    plot = still(context, ("venn", request), lambda: scenes.venn(partition))
    return [ui.box("split", table, plot), ui.notes(partition.notes)]
