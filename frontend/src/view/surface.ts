import type { Axes } from "../draw/axes";
import type { Mark, Plot } from "../draw/marks";
import { readMarks } from "../link/wire";
import type { Figure } from "../nodes";
import { Gestures } from "./gestures";
import { type Picture, plotOf, type Size } from "./renderer";
import type { Scope } from "./scope";
import { Travel } from "./travel";

// A plot this near to the edge is drawn, so that it is ready when it scrolls in.
const MARGIN = 40;

function overlap(element: Element, pane: Element): boolean {
  const [inner, outer] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
  return inner.top <= outer.bottom + MARGIN && inner.bottom >= outer.top - MARGIN;
}

/** The canvas of one figure. It redraws only when it is in sight and something that it shows has changed. */
export class Surface {
  figure?: Figure;
  axes?: Axes;
  private canvas = document.createElement("canvas");
  private size?: Size;
  private drawn = "";
  private pose?: string | null;
  private isInView = false;
  private gestures: Gestures;
  private travel: Travel;
  private cleanUps: (() => void)[];

  constructor(
    readonly host: HTMLElement,
    readonly scope: Scope,
  ) {
    host.append(this.canvas);
    const pane = host.closest(".lmw-pane");
    // The observer reports before the paint, so a new figure needs no layout forced to learn its size.
    const observer = new ResizeObserver(([{ contentRect }]) => {
      if (contentRect.width < 1 || contentRect.height < 1 || !this.figure) return;
      this.size = [Math.floor(contentRect.width), Math.floor(contentRect.height)];
      this.isInView = !pane || overlap(host, pane);
      scope.renderer.measured(this.figure.key, this.size);
      this.draw();
    });
    observer.observe(host);
    const lookout = new IntersectionObserver(
      (entries) => {
        this.isInView = entries[entries.length - 1].isIntersecting;
        this.draw();
      },
      { root: pane, rootMargin: `${MARGIN}px` },
    );
    lookout.observe(host);
    this.gestures = new Gestures(this);
    this.travel = new Travel(host, (plot) => this.size && this.put(scope.renderer.render(plot, this.size), this.size));
    this.cleanUps = [
      () => observer.disconnect(),
      () => lookout.disconnect(),
      scope.tagged.on(() => this.draw()),
      () => this.gestures.close(),
      () => this.travel.stop(),
    ];
  }

  show(figure: Figure): void {
    this.figure = figure;
    this.draw();
  }

  currentPlot(): Plot | undefined {
    return this.figure && plotOf(this.figure, this.scope.link.screen.blobs);
  }

  private draw(): void {
    const { figure, size } = this;
    const { renderer, link, tag } = this.scope;
    if (!this.isInView || !figure || !size || !link.screen.blobs.has(figure.plot)) return;
    const overlays = tag !== null && figure.overlays ? link.screen.blobs.get(figure.overlays) : undefined;
    const key = renderer.keyOf(figure, size) + (overlays ? `${figure.overlays} ${tag}` : "");
    if (key === this.drawn) return;
    this.drawn = key;
    if (this.setsOut(figure)) return;
    const overlay = overlays && readMarks<Record<string, Mark[]>>(overlays)[tag ?? ""];
    this.put(renderer.take(figure, link.screen.blobs, size, overlay), size);
  }

  /** Whether the marks are on their way to a new pose. A change of size, as a caption's can cause, does not stop them. */
  private setsOut(figure: Figure): boolean {
    const isNewPose = figure.pose !== this.pose;
    this.pose = figure.pose;
    if (!figure.pose) this.travel.stop();
    if (!isNewPose || !figure.pose || !this.axes) return this.travel.isUnderWay;
    return this.travel.start(this.axes.plot, plotOf(figure, this.scope.link.screen.blobs), () => {
      this.drawn = "";
      this.draw();
    });
  }

  private put({ axes, bitmap }: Picture, size: Size): void {
    const { canvas } = this;
    this.axes = axes;
    // Whole pixels, one for one: a stretched canvas would be blurred, and slower to composite.
    Object.assign(canvas.style, { width: `${size[0]}px`, height: `${size[1]}px` });
    if (canvas.width !== bitmap.width || canvas.height !== bitmap.height) {
      Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
    }
    canvas.getContext("2d", { alpha: false, willReadFrequently: true })?.drawImage(bitmap, 0, 0);
    bitmap.close();
    this.gestures.followHandle();
  }

  close(): void {
    this.figure = undefined;
    for (const cleanUp of this.cleanUps) cleanUp();
  }
}
