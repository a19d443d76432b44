"""Nothing looks whole when it is cut, and what a click opens can be seen."""

from tests.browser.screen import control, expect, formula_in_use, in_sight, open_tab, press, type_formula

LONG = "mass ~ flipper + bill_depth + bill_length + species + sex + island + year + I(flipper^2) + I(bill_depth^2)"
IS_CUT = "box => box.scrollHeight > box.clientHeight + 2"


def test_a_formula_wraps_and_shows_whole_while_it_is_edited(notebook):
    page = notebook()
    box, header = control(page, "Formula"), page.locator(".lmw-top")
    height = header.bounding_box()["height"]
    type_formula(page, "log(mass) ~ log(flipper) + species + sex + island")
    assert not box.evaluate(IS_CUT)
    type_formula(page, LONG)
    assert "I(bill_depth" in formula_in_use(page)
    assert "\n" not in box.input_value()
    assert box.evaluate(IS_CUT)
    assert box.evaluate("box => getComputedStyle(box.parentElement, '::after').webkitLineClamp") == "2"
    box.click()
    assert not box.evaluate(IS_CUT)
    assert in_sight(box)
    assert header.bounding_box()["height"] == height


def test_what_a_click_opens_scrolls_into_sight(notebook):
    page = notebook()
    type_formula(page, "mass ~ flipper + species + sex + island")
    page.get_by_role("button", name="Weights and errors").evaluate("button => button.scrollIntoView({block: 'end'})")
    press(page, "Weights and errors")
    expect(page.locator(".lmw-section:has(> [aria-expanded=true]) select").last).to_be_in_viewport(ratio=0.9)
    open_tab(page, "Select")
    press(page, "Run the search")
    press(page, "Regression table")
    expect(page.locator(".lmw-published tbody tr").nth(5)).to_be_in_viewport(ratio=0.9)
