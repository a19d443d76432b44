import gc
import threading
import weakref

import ipywidgets
import polars
import pytest
import statsmodels.formula.api as smf

import lmwidgets as lmw
from tests.explorer.driver import read


def test_every_kind_of_source(drive, penguins):
    formula = "mass ~ flipper + species"
    expected = drive(formula).table("Coefficients")
    assert drive(lmw.lm(formula, penguins)).table("Coefficients") == expected
    assert drive(smf.ols(formula, penguins).fit()).table("Coefficients") == expected
    assert drive(formula, polars.from_pandas(penguins)).table("Coefficients") == expected


@pytest.mark.parametrize(
    ("arguments", "options", "named"),
    [
        (["mass ~ flipper"], {}, "needs a frame"),
        ([42], {}, "pandas"),
        (["mass ~ flipper", ...], {"views": ["ancove"]}, "ancova"),
        (["mass ~ flipper", ...], {"views": "ancova"}, "takes a list"),
        (["mass ~ flipper", ...], {"controls": ["referenze"]}, "reference"),
        (["mass ~ flipper", ...], {"predictors": ["wings"]}, "wings"),
    ],
)
def test_mistakes_are_named(penguins, arguments, options, named):
    with pytest.raises(lmw.ModelError, match=named):
        lmw.explore(*(penguins if each is ... else each for each in arguments), **options)


def test_the_model_is_assigned_and_observed(drive):
    driver, seen = drive(), []
    driver.explorer.observe(lambda change: seen.append(change["new"].formula), "model")
    driver.click("sex").act("set", "tab", "Model")
    driver.explorer.model = driver.explorer.model.update(". ~ . - species")
    assert seen == ["mass ~ flipper + species + sex", "mass ~ flipper + sex"]
    assert not driver.one(type="checkbox", label="species")["checked"]
    assert driver.click("Undo").formula == "mass ~ flipper + species + sex"
    with pytest.raises(lmw.ModelError):
        driver.explorer.model = "mass ~ 1"


def test_a_model_on_other_data_can_be_assigned_and_undone(drive):
    driver = drive().act("pick", 300, False)
    driver.explorer.model = lmw.lm("height ~ left_leg", lmw.datasets.legs())
    assert driver.one(type="checkbox", label="right_leg")
    assert driver.explorer.selection.empty
    assert driver.click("Undo").formula == "mass ~ flipper + species"
    assert driver.click("Redo").formula == "height ~ left_leg"


def test_the_selection_is_assigned_and_observed(drive, penguins):
    driver, seen = drive(data=penguins.rename(index="bird {}".format)), []
    driver.explorer.observe(lambda change: seen.append(list(change["new"])), "selection")
    driver.explorer.selection = ["bird 7", "bird 2"]
    driver.act("pick", 9, True).act("pick", 2, True)
    assert seen == [["bird 2", "bird 7"], ["bird 2", "bird 7", "bird 9"], ["bird 7", "bird 9"]]
    assert driver.explorer.selected_rows["mass"].tolist() == penguins["mass"][[7, 9]].tolist()
    with pytest.raises(lmw.ModelError, match="bird 999"):
        driver.explorer.selection = ["bird 999"]


def test_kept_models(drive):
    driver = (
        drive().tab("Select").click("Keep this model").click("Name of Model 1", "parallel").click("flipper:species")
    )
    driver.explorer.keep("separate")
    table = lmw.compare(driver.explorer.models)
    assert list(table.index) == ["parallel", "separate"]
    assert ["AIC", *(f"{aic:.1f}" for aic in table["aic"])] in driver.settle().table("Comparison")


def test_small_widgets_share_one_state(drive):
    whole = drive()
    small = drive(whole.explorer, views=["ancova"], controls=["reference"])
    root = small.screen["root"]
    assert [card["title"] for card in root["cards"]] == ["ANCOVA"]
    assert not root["tabs"] and not root["header"] and not small.find(type="checkbox")
    small.click("Reference level of species", "Gentoo")
    assert whole.table("Coefficients")[2][0] == "species[T.Adelie]"
    assert ipywidgets.HBox([whole.explorer, small.explorer]).children[1].model.formula == whole.formula


def test_only_offered_columns_can_be_reached(drive):
    driver = drive(predictors=["sex"])
    assert {"sex", "flipper"} <= {node["label"] for node in driver.find(type="checkbox")}
    for tab in driver.screen["root"]["tabs"]:
        assert "island" not in str(driver.tab(tab).screen)
    assert "island" in driver.act("formula", "mass ~ island").error
    assert driver.formula == "mass ~ flipper + species"


def test_fetching_ahead_changes_nothing_and_equals_the_click(drive):
    driver, action = drive(), ["predictor", "year", True]
    before = driver.state
    driver.send(kind="peek", version=driver.screen["version"], actions=[action, ["formula", "y ~"]])
    driver.explorer._channel._prefetcher.executor.wait()
    [(reply, [frame]), (_, refused)] = driver.replies
    assert driver.state is before and not driver.error
    assert reply["action"] == action and not refused
    assert read(frame)["root"] == drive().act(*action).screen["root"] == driver.act(*action).screen["root"]


def test_a_stale_peek_is_ignored(drive):
    driver = drive()
    version = driver.screen["version"]
    driver.click("sex").send(kind="peek", version=version, actions=[["predictor", "year", True]])
    driver.explorer._channel._prefetcher.executor.wait()
    assert not driver.replies


def test_a_row_is_described(drive):
    driver = drive()
    driver.send(kind="row", row=2)
    [(reply, _)] = driver.replies
    assert reply["label"] == "2"
    assert reply["cells"][:3] == [("mass", "3250"), ("flipper", "195"), ("species", "Adelie")]


def test_clicks_from_several_threads_are_all_kept(drive):
    driver, names = drive("mass ~ 1"), ["flipper", "species", "sex", "year", "island", "bill_depth"]
    threads = [threading.Thread(target=driver.act, args=("predictor", name, True)) for name in names]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert set(driver.explorer.model.terms) == set(names)


def test_without_widgets_the_coefficients_show(drive, penguins):
    bundle, _ = drive("mass ~ `<b>`", penguins.rename(columns={"flipper": "<b>"})).explorer._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in bundle
    assert "49.69" in bundle["text/plain"]
    assert "49.69" in bundle["text/html"] and "&lt;b&gt;" in bundle["text/html"]


def test_closing_frees_the_data(drive):
    driver = drive().click("sex").settle().tab("Diagnostics")
    table = weakref.ref(driver.fit.table)
    driver.explorer.close()
    for thread in threading.enumerate():
        if thread.name == "lmwidgets":
            thread.join()
    gc.collect()
    assert table() is None
    with pytest.raises(lmw.ModelError, match="closed"):
        driver.explorer.to_html("never.html")


def test_a_fresh_model_of_the_same_frame_continues_the_history(drive, penguins):
    driver = drive().act("pick", 5, False)
    driver.explorer.model = lmw.lm("mass ~ flipper + species + year", penguins.copy())
    assert list(driver.explorer.selection) == [5]
    assert driver.find(type="interval")[1]["ghost"] is not None


def test_an_observer_may_assign_or_raise(drive):
    first = drive()
    second = drive(first.explorer)
    first.explorer.observe(lambda change: setattr(first.explorer, "model", change["new"].update(cov="HC3")), "model")
    assert first.click("sex").fit.spec.cov == "HC3"
    first.explorer.observe(lambda _: 1 / 0, "model")
    with pytest.raises(ZeroDivisionError):
        first.click("year")
    assert second.one(label="Formula")["value"] == second.formula == "mass ~ flipper + species + sex + year"
