import type { Axes } from "../draw/axes";
import type { Mark } from "../draw/marks";
import { afterPaint } from "../link/link";
import { readMarks } from "../link/wire";
import type { Figure } from "../nodes";
import type { Size } from "./darkroom";
import { Gestures } from "./gestures";
import type { Scope } from "./scope";

/** The canvas of one figure. It redraws only when something that it shows has changed. */
export class Surface {
  figure?: Figure;
  axes?: Axes;
  private canvas = document.createElement("canvas");
  private size?: Size;
  private drawn = "";
  private isInView = true;
  private cleanUps: (() => void)[];

  constructor(
    readonly host: HTMLElement,
    readonly scope: Scope,
  ) {
    host.append(this.canvas);
    // The observer reports before the paint, so a new figure needs no layout forced to learn its size.
    const observer = new ResizeObserver(([{ contentRect }]) => {
      if (contentRect.width < 1 || contentRect.height < 1 || !this.figure) return;
      this.size = [Math.floor(contentRect.width), Math.floor(contentRect.height)];
      scope.darkroom.measured(this.figure.key, this.size);
      this.draw();
    });
    observer.observe(host);
    const lookout = new IntersectionObserver((entries) => {
      this.isInView = entries.some((entry) => entry.isIntersecting);
    });
    lookout.observe(host);
    const gestures = new Gestures(this);
    this.cleanUps = [
      () => observer.disconnect(),
      () => lookout.disconnect(),
      scope.tagged.on(() => this.draw()),
      () => gestures.close(),
    ];
  }

  show(figure: Figure): void {
    this.figure = figure;
    // Starting at its neighbours' size spares a new figure a second layout.
    this.size ??= this.scope.darkroom.sizeFor(figure);
    if (this.isInView) this.draw();
    else afterPaint(() => this.draw());
  }

  private draw(): void {
    const { figure, size, canvas } = this;
    const { darkroom, link, tag } = this.scope;
    if (!figure || !size || !link.frame.blobs.has(figure.plot)) return;
    const overlays = tag !== null && figure.overlays ? link.frame.blobs.get(figure.overlays) : undefined;
    const key = darkroom.keyOf(figure, size) + (overlays ? `${figure.overlays} ${tag}` : "");
    if (key === this.drawn) return;
    this.drawn = key;
    const overlay = overlays && readMarks<Record<string, Mark[]>>(overlays)[tag ?? ""];
    const { axes, pixels } = darkroom.take(figure, link.frame.blobs, size, overlay);
    this.axes = axes;
    // Whole pixels, one for one: a stretched canvas would be blurred, and slower to composite.
    Object.assign(canvas.style, { width: `${size[0]}px`, height: `${size[1]}px` });
    if (canvas.width !== pixels.width || canvas.height !== pixels.height) {
      Object.assign(canvas, { width: pixels.width, height: pixels.height });
    }
    canvas.getContext("2d", { alpha: false, willReadFrequently: true })?.putImageData(pixels, 0, 0);
  }

  close(): void {
    this.figure = undefined;
    for (const cleanUp of this.cleanUps) cleanUp();
  }
}
