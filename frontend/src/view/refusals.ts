// A saved page says why a tap or a drag did nothing. A tooltip would not do: a phone has none.
import type { Scope } from "./scope";

const REFUSING = "[aria-disabled=true], label:has(:disabled), [readonly]";
const LEAST_DRAG = 12;

export function explainRefusals(root: HTMLElement, scope: Scope): void {
  root.classList.add("lmw-saved");
  // Before the control's own handler, after which it may be on another screen.
  root.addEventListener(
    "click",
    (event) => {
      const control = (event.target as Element).closest<HTMLElement>(REFUSING);
      if (!control) return;
      const name = (control.querySelector("[aria-label]") ?? control).getAttribute("aria-label") ?? control.textContent;
      scope.say(`${name}: ${control.title[0].toLowerCase()}${control.title.slice(1).replace(/\.$/, "")}.`);
    },
    { capture: true },
  );
  scope.link.changed.on(() => scope.say(""));

  let start: PointerEvent | null = null;
  const moved = (across: number, down: number) => {
    if (Math.hypot(across, down) < LEAST_DRAG) return;
    start = null;
    scope.say("Dragging needs a running kernel, which this saved page does not have.");
  };
  root.addEventListener(
    "pointerdown",
    (event) => {
      start = (event.target as Element).closest("figure") ? event : null;
    },
    { capture: true },
  );
  root.addEventListener("pointermove", (event) => {
    if (start && event.buttons && event.pointerType !== "touch") moved(event.x - start.x, event.y - start.y);
  });
  // A finger that goes up or down is scrolling.
  root.addEventListener(
    "touchmove",
    ({ touches: [finger] }) => {
      if (start && Math.abs(finger.clientY - start.y) < LEAST_DRAG) moved(finger.clientX - start.x, 0);
    },
    { passive: true },
  );
}
