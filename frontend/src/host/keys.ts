// Keys pressed in the explorer must not reach the notebook, where "x" cuts the cell. Only saving may.

const KEY_EVENTS = ["keydown", "keypress", "keyup"] as const;
const isSave = (event: KeyboardEvent) => event.key === "s" && (event.ctrlKey || event.metaKey);

export function keepKeys(root: HTMLElement): void {
  // A click on text or on a gap would otherwise give the focus to the cell.
  root.tabIndex = -1;
  // JupyterLab may listen before we do. It looks at the focused element first, so that needs the attribute too.
  const suppress = (event: Event, on: boolean) => {
    for (const element of [root, event.target as Element]) element.toggleAttribute("data-lm-suppress-shortcuts", on);
  };
  root.dataset.lmSuppressShortcuts = "true";
  root.addEventListener("focusin", (event) => suppress(event, true));
  for (const kind of KEY_EVENTS) {
    root.addEventListener(kind, (event) => {
      suppress(event, !(kind === "keydown" && isSave(event)));
      if (!isSave(event)) event.stopPropagation();
    });
  }
}

/** After a change that may have removed the control that had the focus. */
export function regainFocus(root: HTMLElement): void {
  if (!root.matches(":focus-within")) root.focus({ preventScroll: true });
}

/** While `root` covers the page, nothing behind it gets the focus or a key. Returns the function that ends this. */
export function trapFocus(root: HTMLElement, onEscape: () => void): () => void {
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  const isInside = (event: Event) => event.composedPath().includes(root);
  const takeFocus = () => root.focus({ preventScroll: true });

  function wrapAround(event: KeyboardEvent): void {
    const stops = [...root.querySelectorAll<HTMLElement>("button, input, textarea, select, [tabindex]")].filter(
      (element) => element.tabIndex >= 0 && element.offsetParent && !element.matches(":disabled, [inert] *"),
    );
    const [from, to] = event.shiftKey ? [stops[0], stops.at(-1)] : [stops.at(-1), stops[0]];
    if (!from?.matches(":focus") && !root.matches(":focus")) return;
    event.preventDefault();
    to?.focus();
  }

  function intercept(event: KeyboardEvent): void {
    if (isInside(event)) {
      if (event.type === "keydown" && event.key === "Tab") wrapAround(event);
      return;
    }
    event.stopImmediatePropagation();
    takeFocus();
    if (event.type === "keydown" && event.key === "Escape") onEscape();
  }

  for (const kind of KEY_EVENTS) addEventListener(kind, intercept, options);
  addEventListener("focusin", (event) => isInside(event) || takeFocus(), options);
  if (!root.matches(":focus-within")) takeFocus();
  return () => listening.abort();
}
