import { render } from "preact";
import { DARK, LIGHT } from "../draw/theme";
import { followRoom } from "../host/height";
import { keepKeys, regainFocus } from "../host/keys";
import { Presentation } from "../host/presentation";
import { afterPaint, type Link } from "../link/link";
import { App } from "./app";
import { dropStrayClicks } from "./clicks";
import { fillsPanel } from "./overview";
import { explainRefusals } from "./refusals";
import { revealWhatOpens } from "./reveal";
import { Scope, ScopeContext } from "./scope";
import { watchCheckboxes } from "./sight";

const FONT_SIZE = 13;

/** Show the link's screens in `host`. Returns the function that takes the view down. */
export function mount(host: HTMLElement, link: Link, { ownsPage = false } = {}): () => void {
  const root = host.appendChild(document.createElement("div"));
  const probe = host.appendChild(Object.assign(document.createElement("i"), { className: "lmw-probe" }));
  root.className = "lmw tex2jax_ignore mathjax_ignore";
  const scope = new Scope(link, root, update);
  const presentation = new Presentation(root, () => {
    scope.isPresenting = presentation.isOn;
    root.classList.toggle("lmw-presenting", presentation.isOn);
    scope.zoom = Number.parseFloat(getComputedStyle(root).fontSize) / FONT_SIZE;
    update();
  });
  const present = (on: boolean) => (on ? presentation.enterFullScreen() : presentation.leave());

  keepKeys(root);
  dropStrayClicks(root);
  if (ownsPage) explainRefusals(root, scope);
  root.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.defaultPrevented) return;
    if (scope.enlarged) scope.enlarge(null);
    else presentation.leave();
  });

  // The view stays busy until its slower parts have caught up.
  let updates = 0;
  function showBusy(): void {
    const update = ++updates;
    root.setAttribute("aria-busy", "true");
    if (!link.isBusy) afterPaint(() => update === updates && root.setAttribute("aria-busy", "false"));
  }

  function update(): void {
    const { height } = link.screen.root;
    root.classList.toggle("lmw-filled", fillsPanel(link.screen.root));
    root.style.setProperty("--height", height ? `${height}px` : null);
    const hadFocus = root.matches(":focus-within");
    render(
      <ScopeContext.Provider value={scope}>
        <App present={present} />
      </ScopeContext.Provider>,
      root,
    );
    if (hadFocus) regainFocus(root);
    showBusy();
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

  let wantsPresentation = link.screen.root.presentation;
  const attached = new ResizeObserver(() => {
    if (!root.isConnected) return;
    followTheme();
    if (wantsPresentation) requestAnimationFrame(() => presentation.enter());
    wantsPresentation = false;
  });
  attached.observe(probe);

  const cleanUps = [
    link.changed.on(update),
    link.sent.on(showBusy),
    link.fetchedAhead.on((screen) => scope.renderer.prepare(screen)),
    watchCheckboxes(root, link),
    revealWhatOpens(root, link),
    followRoom(root, probe, ownsPage),
    () => scope.renderer.discard(),
    () => presentation.close(),
  ];
  update();
  return () => {
    for (const cleanUp of cleanUps) cleanUp();
    attached.disconnect();
    announced.disconnect();
    preference.removeEventListener("change", followTheme);
    render(null, root);
    root.remove();
    probe.remove();
  };
}
