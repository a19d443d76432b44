"""A stand-in for Colab and VS Code: a frame that is sized to its content, may not go full screen, and has no kernel."""

import json
from importlib.resources import files

import pytest

import lmwidgets as lmw
from tests.browser.screen import control, estimate, expect, in_sight

START = """async ([script, screen]) => {
  const widget = (await import(URL.createObjectURL(new Blob([script], {type: "text/javascript"})))).default();
  window.sent = [];
  const model = {get: () => new DataView(Uint8Array.from(screen).buffer), on() {}, send: message => sent.push(message)};
  widget.initialize({model});
  widget.render({el: document.body.appendChild(document.createElement("div"))});
  new ResizeObserver(() => { frameElement.style.height = `${document.body.offsetHeight}px`; }).observe(document.body);
}"""


@pytest.fixture
def framed(page, penguins):
    def show(height=None):
        static = files("lmwidgets.explorer") / "static"
        message = bytes(lmw.explore("mass ~ flipper + species", penguins).get_state()["_frame"])
        end = 4 + int.from_bytes(message[:4], "little")
        head = json.loads(message[4:end])
        head["root"]["height"] = height
        text = json.dumps(head).encode()
        page.set_content(
            """<iframe allow="fullscreen 'none'" srcdoc="<!doctype html><body style='margin:0'>"
            style="width:1000px;height:1px;border:0"></iframe>"""
        )
        frame = page.frames[1]
        frame.add_style_tag(content=(static / "widget.css").read_text("utf-8"))
        screen = len(text).to_bytes(4, "little") + text + message[end:]
        frame.evaluate(START, [(static / "widget.js").read_text("utf-8"), list(screen)])
        expect(estimate(frame, "flipper")).to_have_text("40.71")
        return frame

    return show


def test_presentation_mode_enlarges_in_place(framed):
    frame = framed()
    before = frame.locator(".lmw").bounding_box()["height"]
    assert 420 <= before <= 680
    control(frame, "Presentation mode").click()
    expect(frame.locator(".lmw")).to_have_css("font-size", "14px")
    frame.wait_for_function("before => innerHeight > before", arg=before)
    assert in_sight(control(frame, "Leave presentation mode"))
    frame.page.keyboard.press("Escape")
    expect(frame.locator(".lmw")).to_have_css("font-size", "13px")
    assert frame.locator(".lmw").bounding_box()["height"] == before


def test_a_height_from_the_kernel_is_kept(framed):
    assert framed(height=900).locator(".lmw").bounding_box()["height"] == 900


def test_a_silent_kernel_is_not_called_missing(framed):
    frame = framed()
    expect(frame.get_by_role("status")).to_contain_text("Waiting for the kernel")
    control(frame, "sex").check()
    assert frame.evaluate("sent.at(-1).actions") == [["predictor", "sex", True]]


def test_the_dark_theme_of_vs_code_is_followed(framed):
    frame = framed()
    # It defines Jupyter's variables too, with their light values.
    for text, paper in (("#d4d4d4", "rgb(25, 29, 35)"), ("#3b3b3b", "rgb(255, 255, 255)")):
        style = f"--jp-ui-font-color1: rgba(0, 0, 0, 0.87); --vscode-editor-foreground: {text}"
        frame.evaluate("style => document.documentElement.style = style", style)
        expect(frame.locator(".lmw")).to_have_css("background-color", paper)
