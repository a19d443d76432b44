"""Reopened code runs a model's searches again."""

import pytest

import lmwidgets as lmw
from tests.export.cases import ROWS, make_frame
from tests.export.running import check_python

DATA = make_frame()
FULL = lmw.lm("y ~ x + z + total + g * h + gappy", DATA, reference={"g": "b"}, exclude=[3], weights="large")
SMALL = lmw.lm("y ~ x + z + g + gappy", DATA, merge={"g": {"ab": ["a", "b"]}}, contrasts={"g": "sum"}, cluster="many")
SEARCHES = {
    "step": lambda: SMALL.step(criterion="bic"),
    "scope": lambda: lmw.lm("y ~ 1", DATA).step("forward", "~ x * z + holes", "p", keep=["holes"], p_enter=0.01),
    "screened": lambda: FULL.screen_vif(5).step(),
    "stopped": lambda: FULL.screen_vif().step(criterion="bic").at_step(1),
    "edited between": lambda: FULL.screen_vif().update(". ~ . + flag", cov="HC3").step().update("log(y) ~ . + four"),
    "edited away": lambda: SMALL.step().update(". ~ . + four").update("y ~ four"),
    "cleared": lambda: FULL.screen_vif().update(reference={"g": None}, exclude=None, weights=None, subset="x > 2"),
    "unmerged": lambda: SMALL.step(keep=["g"]).update(merge={"g": None}, levels={"g": ["c"]}, cluster=None),
    "masked": lambda: SMALL.step().update(subset=[at % 9 > 0 for at in range(ROWS)], cluster="four", cov="HC1"),
    "subsets": lambda: SMALL.submodel(SMALL.subsets("bic", 12).iloc[11]),
    "by size": lambda: SMALL.submodel(SMALL.best_by_size(keep=["z"]).iloc[1]).step(),
    "by hand": lambda: SMALL.submodel(["x", "g"]),
}


@pytest.mark.parametrize("name", SEARCHES)
def test_the_reopened_model_has_the_same_history(name):
    model = SEARCHES[name]()
    again = eval(model.code("lmwidgets"), {"lmw": lmw, "data": DATA}).model
    assert again._fit.spec == model._fit.spec
    assert (again.notes, again.report().to_markdown()) == (model.notes, model.report().to_markdown())
    assert again.path is None if model.path is None else again.path.equals(model.path)


def test_a_simple_search_has_simple_code():
    code = lmw.lm("y ~ x + g", DATA).step(criterion="bic").code("lmwidgets")
    assert code == 'lmw.explore(lmw.lm("y ~ x + g", data).step(criterion="bic"))'


def test_scripts_say_that_the_terms_were_searched():
    data = DATA[["y", "x", "z"]].assign(**{"a\nraise SystemExit": DATA["x"] + DATA["gappy"].fillna(0) / 100})
    model = lmw.lm("y ~ .", data).screen_vif()
    for language in ("python", "r"):
        comments = " ".join(line[2:] for line in model.code(language).splitlines() if line.startswith("# "))
        assert "dropped a raise SystemExit" in comments and "optimistic" in comments
    check_python(model, data)
