import { render } from "preact";
import { DARK, LIGHT } from "../draw/theme";
import { afterPaint, type Link } from "../link/link";
import { App } from "./app";
import { Scope, ScopeContext } from "./scope";

/** Show the link's frames in `host`. Returns the function that takes the view down. */
export function mount(host: HTMLElement, link: Link): () => void {
  const scope = new Scope(link);
  const root = host.appendChild(document.createElement("div"));
  const probe = host.appendChild(Object.assign(document.createElement("i"), { className: "lmw-probe" }));
  root.className = "lmw tex2jax_ignore mathjax_ignore";
  // Keys pressed on a control must not reach the notebook, where "d d" deletes the cell. Only saving may.
  // JupyterLab looks at the focused element before its ancestors, so that needs the attribute too.
  const shield = (event: Event, on: boolean) => {
    for (const element of [root, event.target as Element]) element.toggleAttribute("data-lm-suppress-shortcuts", on);
  };
  root.dataset.lmSuppressShortcuts = "true";
  root.addEventListener("focusin", (event) => shield(event, true));
  root.onkeydown = (event) => {
    shield(event, !(event.key === "s" && (event.ctrlKey || event.metaKey)));
    if (event.key === "Escape" && scope.isPresenting) present(false);
  };

  // The view stays busy until its slower parts have caught up.
  let updates = 0;
  function showBusy(): void {
    const update = ++updates;
    root.setAttribute("aria-busy", "true");
    if (!link.isBusy) afterPaint(() => update === updates && root.setAttribute("aria-busy", "false"));
  }

  function update(): void {
    render(
      <ScopeContext.Provider value={scope}>
        <App present={presentOnScreen} />
      </ScopeContext.Provider>,
      root,
    );
    showBusy();
  }

  // A popover lies in the top layer, so it fills the window whatever the host puts around its outputs.
  function present(on: boolean): void {
    scope.isPresenting = on;
    root.popover = on ? "manual" : null;
    if (on) root.showPopover();
    else if (document.fullscreenElement) document.exitFullscreen();
    update();
  }

  async function presentOnScreen(on: boolean): Promise<void> {
    if (on) await document.documentElement.requestFullscreen?.().catch(() => {});
    present(on);
  }

  // Every host sets a text colour, so that tells its theme. Hosts announce a change on the page's root elements.
  function followTheme(): void {
    const [red, green, blue] = (getComputedStyle(probe).color.match(/[\d.]+/g) ?? []).map(Number);
    const theme = red + green + blue > 420 ? DARK : LIGHT;
    if (theme === scope.theme) return;
    scope.theme = theme;
    root.classList.toggle("lmw-dark", theme === DARK);
    update();
  }
  const announced = new MutationObserver(followTheme);
  for (const element of [document.documentElement, document.body]) announced.observe(element, { attributes: true });
  const preference = matchMedia("(prefers-color-scheme: dark)");
  preference.addEventListener("change", followTheme);

  let wantsPresentation = link.frame.root.presentation;
  const attached = new ResizeObserver(() => {
    if (!root.isConnected) return;
    followTheme();
    if (wantsPresentation) requestAnimationFrame(() => present(true));
    wantsPresentation = false;
  });
  attached.observe(probe);

  const subscriptions = [
    link.changed.on(update),
    link.sent.on(showBusy),
    link.fetchedAhead.on((frame) => scope.darkroom.prepare(frame)),
    () => scope.darkroom.discard(),
  ];
  update();
  return () => {
    for (const unsubscribe of subscriptions) unsubscribe();
    attached.disconnect();
    announced.disconnect();
    preference.removeEventListener("change", followTheme);
    render(null, root);
    root.remove();
    probe.remove();
  };
}
