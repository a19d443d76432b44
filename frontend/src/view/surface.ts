import { Axes } from "../draw/axes";
import { CanvasPen } from "../draw/canvas";
import type { Mark, Plot } from "../draw/marks";
import { paint, TEXT_SIZE } from "../draw/paint";
import { readMarks } from "../link/wire";
import type { Figure } from "../nodes";
import { Gestures } from "./gestures";
import type { Scope } from "./scope";

const PRESENTING_TEXT_SIZE = 16;

/** The canvas of one figure. It redraws only when something that it shows has changed. */
export class Surface {
  figure?: Figure;
  plot?: Plot;
  axes?: Axes;
  private canvas = document.createElement("canvas");
  private size?: [number, number];
  private overlays?: Record<string, Mark[]>;
  private drawn: unknown[] = [];
  private cleanUps: (() => void)[];

  constructor(
    readonly host: HTMLElement,
    readonly scope: Scope,
  ) {
    host.append(this.canvas);
    // The observer reports before the paint, so a new figure needs no layout forced to learn its size.
    const observer = new ResizeObserver(([{ contentRect }]) => {
      this.size = [contentRect.width, contentRect.height];
      this.draw();
    });
    observer.observe(host);
    const gestures = new Gestures(this);
    this.cleanUps = [() => observer.disconnect(), scope.tagged.on(() => this.draw()), () => gestures.close()];
  }

  show(figure: Figure): void {
    const { blobs } = this.scope.link.frame;
    if (figure.plot !== this.figure?.plot) this.plot = readMarks(blobs.get(figure.plot) as Uint8Array);
    if (figure.overlays !== this.figure?.overlays) {
      this.overlays = figure.overlays ? readMarks(blobs.get(figure.overlays) as Uint8Array) : undefined;
    }
    this.figure = figure;
    this.draw();
  }

  private draw(): void {
    const { plot, size } = this;
    const { theme, tag, isPresenting } = this.scope;
    if (!plot || !size?.[0] || !size[1]) return;
    const overlay = tag === null ? undefined : this.overlays?.[tag];
    const wanted = [plot, ...size, theme, isPresenting, overlay, devicePixelRatio];
    if (wanted.every((part, at) => part === this.drawn[at])) return;
    this.drawn = wanted;
    const [width, height] = size;
    const textSize = (isPresenting ? PRESENTING_TEXT_SIZE : TEXT_SIZE) + (width > 340 ? 1 : width < 150 ? -1.5 : 0);
    this.axes = new Axes(plot, { left: 0, top: 0, width, height }, textSize);
    paint(new CanvasPen(this.canvas, width, height, devicePixelRatio), this.axes, theme, overlay);
  }

  close(): void {
    for (const cleanUp of this.cleanUps) cleanUp();
  }
}
