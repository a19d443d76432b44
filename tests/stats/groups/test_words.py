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
