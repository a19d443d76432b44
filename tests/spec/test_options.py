import contextlib

import numpy as np
import pandas as pd
import pytest

import lmwidgets as lmw
from lmwidgets.spec.options import Options


def rows(frame, **options):
    return lmw.lm("mass ~ flipper", frame, **options).design_matrix().index.tolist()


@pytest.mark.parametrize(
    ("subset", "query"),
    [
        ("year > 2007 & island == 'Dream'", "year > 2007 and island == 'Dream'"),
        ("!(year == 2008) || mass >= 5000", "year != 2008 or mass >= 5000"),
        ("190 < flipper <= 200", "190 < flipper <= 200"),
        ("species %in% c('Adelie', 'Gentoo')", "species != 'Chinstrap'"),
        ("year.isin([2007, 2009])", "year != 2008"),
        ("sex != 'male'", "sex == 'female'"),
        ("sex not in ['male']", "sex != 'male'"),
        ("!is.na(sex)", "sex == sex"),
        ("sex.notna()", "sex == sex"),
    ],
)
def test_subsets(penguins, subset, query):
    assert rows(penguins, subset=subset) == penguins.dropna(subset="mass").query(query).index.tolist()


def test_a_mask_is_matched_by_its_index(penguins):
    mask = penguins["year"] == 2008
    assert (
        rows(penguins, subset=mask[::-1]) == rows(penguins, subset=list(mask)) == rows(penguins, subset="year == 2008")
    )


@pytest.mark.parametrize(
    ("index", "exclude", "left"),
    [
        (list("abcdef"), "b", 5),
        ([0, 1, 2] * 2, [1], 4),
        (pd.date_range("2024-01-01", periods=6), ["2024-01-02"], 5),
        (pd.MultiIndex.from_product([[0, 1], [0, 1, 2]]), (1, 0), 5),
        (pd.MultiIndex.from_product([[0, 1], [0, 1, 2]]), [0], 3),
        ([True, False, False] * 2, [True], 4),
    ],
)
def test_exclude_takes_index_labels(penguins, index, exclude, left):
    assert len(rows(penguins.dropna().head(6).set_axis(index), exclude=exclude)) == left


def test_settings_merge_and_wait_for_their_column(penguins):
    model = lmw.lm("mass ~ sex", penguins, reference={"species": "Gentoo", "year": 2008})
    model = model.update(". ~ . + species + factor(year)", reference={"sex": "male"})
    assert list(model.coefficients().index[1:]) == [
        "sex[T.female]", "species[T.Adelie]", "species[T.Chinstrap]", "factor(year)[T.2007]", "factor(year)[T.2009]",
    ]  # fmt: skip


def test_merged_levels_equal_a_recoded_column(penguins):
    merged = lmw.lm("mass ~ island * sex", penguins, merge={"island": {"south": ["Dream", "Torgersen"]}})
    recoded = lmw.lm("mass ~ island * sex", penguins.replace(["Dream", "Torgersen"], "south"))
    pd.testing.assert_frame_equal(merged.coefficients(), recoded.coefficients())


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"refrence": {}}, "Did you mean 'reference'"),
        ({"reference": {"species": "gentoo"}}, "Did you mean 'Gentoo'"),
        ({"reference": {"species": "Gentoo"}, "subset": "species != 'Gentoo'"}, "no rows"),
        ({"levels": {"species": ["Adelie", "Adelie"]}}, "repeat"),
        ({"subset": "island == 'Drem'"}, "Did you mean 'Dream'"),
        ({"subset": "year = 2008"}, "=="),
        ({"subset": "year"}, "not a condition"),
        ({"subset": [True]}, "344 rows"),
        ({"exclude": [999]}, "999"),
        ({"weights": "sex"}, "labels"),
        ({"cov": "HC4"}, "HC4"),
        ({"cov": "HC3", "cluster": "year"}, "HC0 or HC1"),
    ],
)
def test_mistakes_are_named(penguins, options, named):
    with pytest.raises(lmw.ModelError, match=named):
        lmw.lm("mass ~ species", penguins, **options)


ODD = [1.5, True, "", b"a", [], [None], [[1], [1, 2]], {}, pd.NA, np.array(1), np.arange(2), object(), 10**400, [1j]]


@pytest.mark.parametrize("option", Options.__annotations__)
def test_odd_values_raise_only_model_errors(penguins, option):
    model = lmw.lm("mass ~ species", penguins)
    for odd in ODD:
        for value in (odd, {"species": odd}, {"species": {"c": odd}}, {"species": {"c": {"Adelie": odd}}}):
            with contextlib.suppress(lmw.ModelError):
                assert model.update(**{option: value}).terms == ["species"]
