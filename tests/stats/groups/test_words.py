import pytest

import lmwidgets as lmw
from lmwidgets.plots.scenes import groups as scenes
from lmwidgets.stats.groups.means import means
from lmwidgets.stats.groups.pairwise import pairwise


def test_a_notebook_shows_how_a_comparison_was_made(birds):
    shown = lmw.lm("log(mass) ~ species + flipper", birds).pairwise("species", back_transform=True)._repr_html_()
    assert "ratios" in shown and "Tukey" in shown and "flipper = 200.97 (its mean)" in shown


@pytest.mark.parametrize(("back_transform", "words"), [(False, "lines parallel."), (True, "on the log scale")])
def test_lines_are_called_parallel_only_where_they_are(birds, back_transform, words):
    fit = lmw.lm("log(mass) ~ species + sex", birds)._fit
    assert words in scenes.interaction(fit, means(fit, "species", "sex", back_transform=back_transform), 0.95).caption


def test_a_merged_level_does_not_read_as_arithmetic(birds):
    model = lmw.lm("mass ~ species", birds, merge={"species": {"A + C": ["Adelie", "Chinstrap"]}})
    assert scenes.pair_name(pairwise(model._fit, "species"), 0) == "Gentoo − (A + C)"
    assert model.group_tests().comparison["Welch t"] == "(A + C) − Gentoo"


def test_an_untestable_hypothesis_says_why(birds):
    model = lmw.lm("mass ~ species", birds, cluster="species")
    assert "single cluster" in repr(model.test("species[T.Gentoo] = 0"))
    assert "single cluster" in repr(model.group_tests())


@pytest.mark.parametrize("term", ["log(flipper)", "scale(flipper)"])
def test_at_refuses_a_transformed_name_whose_units_would_be_misread(penguins, term):
    model = lmw.lm(f"mass ~ {term} * species + factor(year)", penguins)
    for call in (model.means, model.pairwise, model.letters):
        with pytest.raises(lmw.ModelError, match="Give a value of 'flipper', in its own units"):
            call("species", at={term: 1})
    by_term = model.means("species", by="flipper", at={"factor(year)": 2008, "flipper": [200]})
    assert by_term.equals(model.means("species", by="flipper", at={"year": 2008, "flipper": [200]}))


def test_means_beyond_the_data_say_so(penguins):
    model = lmw.lm("mass ~ flipper + species", penguins)
    notes = model.means("species", at={"flipper": 1e9}).attrs["notes"]
    assert "Means are at flipper = 1e9." in notes
    assert "This is extrapolation: in the data, flipper goes only from 172 to 231." in notes
    assert not any("extrapolation" in note for note in model.means("species", at={"flipper": 231}).attrs["notes"])
