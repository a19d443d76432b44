import pytest

import lmwidgets as lmw


@pytest.mark.parametrize(
    ("formula", "options", "note"),
    [
        ("mass ~ sex", {}, "11 rows dropped for missing values in mass (2) and sex (11)."),
        ("mass ~ year + flipper + I(2 * flipper)", {}, "it is a combination of flipper."),
        ("mass ~ year", {"subset": "year == 2008"}, "it is constant"),
        ("mass ~ species * island", {}, "it is zero in every row"),
        ("mass ~ year + I(year^2)", {}, "I(year^2) is nearly a combination"),
        ("mass ~ I(mass / 7)", {}, "The fit is perfect"),
        ("mass ~ year", {"reference": {"year": 2008}}, "factor(year)"),
        ("mass ~ flipper", {"cluster": "year"}, "clustered by year (CR2, 3 clusters)"),
        ("mass ~ flipper", {"cluster": "year", "cov": "HC1"}, "With so few clusters"),
    ],
)
def test_notes(penguins, formula, options, note):
    assert note in " ".join(lmw.lm(formula, penguins, **options).notes)


@pytest.mark.parametrize(
    ("label", "note"),
    [
        ("ADELIE", "only in case"),
        ("Adelie.", "look like one"),
        ("Ａdelie", "look like one"),
        ("?", "stands for missing"),
    ],
)
def test_a_stray_spelling_is_pointed_out(penguins, label, note):
    penguins.loc[:1, "species"] = label
    assert note in " ".join(lmw.lm("mass ~ species", penguins).notes)


def test_a_clean_fit_has_no_notes(penguins):
    assert lmw.lm("mass ~ flipper * species", penguins.dropna()).notes == []


def test_tables_repeat_what_changes_how_they_read(penguins):
    searched = lmw.lm("I(1 / mass) ~ flipper + species + year", penguins).step()
    for table in (searched.coefficients(), searched.pairwise("species"), searched.anova()):
        assert any("p-values are optimistic" in note for note in table.attrs["notes"])
    for table in (searched.coefficients(), searched.pairwise("species")):
        assert any("every sign is the opposite" in note for note in table.attrs["notes"])
    assert searched.anova().attrs["notes"] == searched.anova().attrs["notes"][:1]
    searched.coefficients().to_string().encode("cp1252")


def test_very_few_clusters_are_named(penguins):
    assert any("With only 3 clusters" in note for note in lmw.lm("mass ~ flipper", penguins, cluster="year").notes)
