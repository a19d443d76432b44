import base64
import re
import zlib

import pytest

import lmwidgets as lmw


def archive(path):
    return zlib.decompress(base64.b64decode(re.search(r'octet-stream">(.*?)<', path.read_text(encoding="utf-8"))[1]))


def test_the_page_keeps_to_its_budget(drive, tmp_path):
    driver = drive()
    before = driver.state
    path = driver.explorer.to_html(tmp_path / "page.html", max_mb=0.25)
    assert 200_000 < path.stat().st_size <= 250_000
    assert driver.state is before
    with pytest.raises(lmw.ModelError, match="max_mb"):
        driver.explorer.to_html(path, max_mb=0.01)


def test_the_page_holds_no_column_that_it_does_not_offer(drive, penguins, tmp_path):
    frame = penguins.assign(patient=["Secret A", "Secret B"] * 172)
    stored = archive(drive(data=frame, predictors=["sex"]).explorer.to_html(tmp_path / "page.html", max_states=40))
    assert b"female" in stored
    assert not re.search(rb"patient|Secret|island|Biscoe|bill_depth", stored)


def test_without_predictor_controls_only_the_model_is_in_the_page(drive, tmp_path):
    explorer = drive(views=["ancova", "pairs"], controls=["reference"]).explorer
    assert not re.search(rb"island|bill_depth|female", archive(explorer.to_html(tmp_path / "page.html")))


def test_the_page_holds_nothing_of_other_widgets_or_other_rows(drive, penguins, tmp_path):
    frame = penguins.set_axis(penguins["island"] + " bird " + penguins.index.astype(str))
    whole = drive(data=frame, subset="year < 2008 and bill_length < 46").click("bill_depth").click("Undo")
    small = drive(whole.explorer, views=["ancova", "pairs"], controls=["options"], predictors=["island"])
    stored = archive(small.explorer.to_html(tmp_path / "page.html", max_states=20, labels=True))
    assert b"Torgersen bird 0" in stored
    assert not re.search(rb"bill_depth|bird 100", stored)


@pytest.fixture
def patients(penguins):
    ward = ["Secret A", "Secret A", "Secret B", "Secret B"] * 86
    frame = penguins.assign(salary=penguins["year"].mask(penguins.index % 50 == 7), ward=ward)
    return frame.rename(index="Patient {}".format)


def test_by_default_the_page_holds_the_visited_columns_and_no_labels(drive, patients, tmp_path, capsys):
    options = {"exclude": ["Patient 5"], "complete": ["salary"], "reference": {"ward": "Secret B"}}
    driver = drive(data=patients, **options).click("sex").click("Undo").act("set", "pairs by", "ward")
    path = driver.explorer.to_html(tmp_path / "page.html", max_states=60)
    assert path == tmp_path / "page.html"
    stored = archive(path)
    assert all(part in stored for part in (b"female", b"Design matrix", b"lmw.explore"))
    assert driver.table("Coefficients")[1][1].encode() in stored
    assert not re.search(rb"Patient|salary|\bward\b|Secret|island|bill_depth", stored)
    assert "columns species, flipper, mass, sex, and no row labels" in capsys.readouterr().out


@pytest.mark.parametrize(
    "search",
    [
        lambda model: model.step(criterion="p", p_enter=1e-5, p_remove=1e-4),
        lambda model: model.submodel(["flipper", "species"]),
        lambda model: (
            model.screen_vif(1.2).update("mass ~ flipper").step(scope="~ . + species + ward", criterion="bic")
        ),
    ],
)
def test_the_page_tells_of_a_search_without_the_columns_that_it_rejected(drive, patients, tmp_path, search):
    searched = search(lmw.lm("mass ~ flipper + species + ward + salary", patients))
    assert not re.search("ward|salary", searched.formula)
    stored = archive(drive(searched).tab("Report").explorer.to_html(tmp_path / "page.html", max_states=12))
    assert b"optimistic" in stored and b"lmw.explore" in stored
    assert not re.search(rb"salary|\bward\b", stored)


def test_labels_go_in_on_request(drive, patients, tmp_path, capsys):
    stored = archive(drive(data=patients).explorer.to_html(tmp_path / "page.html", labels=True, max_states=3))
    assert b"Patient 17" in stored and b"salary" not in stored
    assert "and the row labels" in capsys.readouterr().out
