// What a click opens is brought into sight.
import { afterPaint, type Link } from "../link/link";

const MARGIN = 6; // pixels
const SCROLLERS = ".lmw-pane, .lmw-side";
const OPENED = ".lmw-cards > .lmw-card, .lmw-section:has(> [aria-expanded=true])";

/** As much of it as fits, from its top. Unlike scrollIntoView, this never moves the notebook. */
function reveal(element: Element, scroller: Element): void {
  const [inner, outer] = [element.getBoundingClientRect(), scroller.getBoundingClientRect()];
  scroller.scrollTop += Math.min(inner.top - outer.top - MARGIN, Math.max(0, inner.bottom - outer.bottom));
}

/** Returns the function that stops watching. */
export function revealWhatOpens(root: HTMLElement, link: Link): () => void {
  let click: { scroller: Element; before: Set<Element> } | null = null;
  const remember = ({ target }: Event) => {
    const scroller = (target as Element).closest("button")?.closest(SCROLLERS);
    click = scroller ? { scroller, before: new Set(scroller.querySelectorAll(OPENED)) } : null;
  };
  root.addEventListener("click", remember, { capture: true });
  root.addEventListener("wheel", () => (click = null), { passive: true });

  function look(): void {
    if (!click) return;
    const { scroller, before } = click;
    const opened = [...scroller.querySelectorAll(OPENED)].find((element) => !before.has(element));
    if (opened) reveal(opened, scroller);
    // Until the kernel is done, it may yet open or grow.
    if (!link.isBusy) click = null;
  }
  // The sidebar is drawn one paint after the rest.
  return link.changed.on(() => click && afterPaint(() => afterPaint(look)));
}
