// How tall the explorer may be, so that all of it is in view at once.

const LEAST = 420;
// A notebook's margins, and one line of the cell above the output.
const NOTEBOOK_MARGIN = 54;
const PAGE_MARGIN = 26;
// What a browser's or an editor's own bars take from the monitor.
const WINDOW_BARS = 220;
// On a tall monitor, more height than this would only stretch the plots.
const mostFor = (width: number) => Math.max(760, 0.8 * width);

export const isFramed = (): boolean => window.self !== window.top;

/** Keep the CSS variable `--room` of `root` up to date. Returns the function that stops. */
export function followRoom(root: HTMLElement, probe: HTMLElement, ownsPage: boolean): () => void {
  let request = 0;
  let pane: Element | null = null;

  function heightInView(): number {
    if (pane) return pane.clientHeight - NOTEBOOK_MARGIN;
    if (ownsPage) return innerHeight - PAGE_MARGIN;
    // Colab and VS Code size an output's frame to its content, so its height says nothing of the window's.
    return isFramed() ? screen.availHeight - WINDOW_BARS : innerHeight - NOTEBOOK_MARGIN;
  }

  function measure(): void {
    if (!probe.clientWidth) return;
    const around = root.closest(".jp-WindowedPanel-outer, .jp-MainAreaWidget");
    if (around !== pane) {
      if (pane) observer.unobserve(pane);
      if (around) observer.observe(around);
      pane = around;
    }
    const room = Math.max(LEAST, Math.min(heightInView(), mostFor(probe.clientWidth)));
    root.style.setProperty("--room", `${Math.floor(room)}px`);
  }

  function measureSoon(): void {
    cancelAnimationFrame(request);
    request = requestAnimationFrame(measure);
  }

  const observer = new ResizeObserver(measureSoon);
  observer.observe(probe);
  addEventListener("resize", measureSoon);
  measure();
  return () => {
    observer.disconnect();
    cancelAnimationFrame(request);
    removeEventListener("resize", measureSoon);
  };
}
