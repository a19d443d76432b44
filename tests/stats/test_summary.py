import lmwidgets as lmw


def test_the_text_has_the_formula_meanings_statistics_and_notes(penguins):
    text = repr(lmw.lm("mass ~ flipper + species", penguins).summary(0.9))
    for part in ("mass ~ flipper + species", "90% interval", "Gentoo - Adelie, at equal flipper", "n = 342", "2 rows"):
        assert part in text


def test_labels_stay_text_in_html(penguins):
    frame = penguins.replace("Gentoo", "<img src=x>").rename(columns={"mass": "<i>"})
    html = lmw.lm("`<i>` ~ species", frame)._repr_html_()
    assert "&lt;img src=x&gt;" in html
    assert "<img" not in html
    assert "<i>" not in html
