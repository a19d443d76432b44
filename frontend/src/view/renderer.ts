import { Axes } from "../draw/axes";
import { CanvasPen } from "../draw/canvas";
import type { Mark, Plot } from "../draw/marks";
import { paint, paintOver, TEXT_SIZE } from "../draw/paint";
import { sheetOf } from "../draw/pen";
import type { Theme } from "../draw/theme";
import { type Blobs, readMarks, type Screen } from "../link/wire";
import type { Figure, Figures } from "../nodes";

const MOST_AHEAD = 60;

export type Size = [width: number, height: number];
export interface Picture {
  axes: Axes;
  bitmap: ImageBitmap;
}
export interface Look {
  theme: Theme;
  zoom: number;
}

/** Turns plots into pixels. Those of a screen that was fetched ahead are ready before the click. */
export class Renderer {
  /** By the name of a figure's group, whose panels are all alike. */
  private sizes = new Map<string, Size>();
  private ready = new Map<string, Picture>();
  private waiting: [Figure, Blobs, Size][] = [];
  private backdrop?: Picture & { key: string };
  private ratio = devicePixelRatio;

  constructor(private look: Look) {}

  /** Reading the ratio can force a layout, so it is done only where one has just happened. */
  measured(figureKey: string, size: Size): void {
    this.ratio = devicePixelRatio;
    this.sizes.set(groupOf(figureKey), size);
  }

  private sizeFor(figure: Figure): Size | undefined {
    return this.sizes.get(groupOf(figure.key));
  }

  keyOf({ plot, moving, highlights }: Figure, size: Size): string {
    return [plot, moving, highlights, ...size, this.look.theme.grid, this.look.zoom, this.ratio].join();
  }

  take(figure: Figure, blobs: Blobs, size: Size, overlay?: Mark[]): Picture {
    const key = this.keyOf(figure, size);
    const picture = overlay ? undefined : this.ready.get(key);
    if (picture) this.ready.delete(key);
    if (picture) return picture;
    return figure.grips ? this.overBackdrop(figure, blobs, size) : this.render(plotOf(figure, blobs), size, overlay);
  }

  /** A drag paints only what moves. The axes and the points are kept from the step before. */
  private overBackdrop(figure: Figure, blobs: Blobs, size: Size): Picture {
    const still = { ...figure, moving: undefined, highlights: undefined };
    const key = this.keyOf(still, size);
    if (this.backdrop?.key !== key) {
      this.backdrop?.bitmap.close();
      this.backdrop = { key, ...this.render(plotOf(still, blobs), size) };
    }
    const { axes: kept, bitmap } = this.backdrop;
    const [context, marks] = [sheetOf(bitmap.width, bitmap.height, "plot"), layersOf(figure, blobs)];
    const axes = new Axes({ ...kept.plot, marks: [...kept.plot.marks, ...marks] }, outerOf(size), kept.size);
    const pen = new CanvasPen(context, this.ratio, this.look.theme.roles.paper);
    context.drawImage(bitmap, 0, 0, bitmap.width / this.ratio, bitmap.height / this.ratio);
    paintOver(pen, axes, this.look.theme, marks);
    return { axes, bitmap: context.canvas.transferToImageBitmap() };
  }

  /** One plot to a task, so that a click never waits for more than one. */
  prepare(screen: Screen): void {
    const isIdle = !this.waiting.length;
    for (const figure of figuresIn(screen.root.cards).flatMap((group) => group.figures)) {
      const size = this.sizeFor(figure);
      if (size) this.waiting.push([figure, screen.blobs, size]);
    }
    const channel = new MessageChannel();
    channel.port1.onmessage = () => {
      const next = this.ready.size < MOST_AHEAD && this.waiting.shift();
      if (!next) return channel.port1.close();
      const key = this.keyOf(next[0], next[2]);
      if (!this.ready.has(key)) this.ready.set(key, this.take(...next));
      channel.port2.postMessage(0);
    };
    if (isIdle) channel.port2.postMessage(0);
  }

  discard(): void {
    for (const { bitmap } of this.ready.values()) bitmap.close();
    this.ready.clear();
    this.waiting = [];
  }

  render(plot: Plot, [width, height]: Size, overlay?: Mark[]): Picture {
    const { theme, zoom } = this.look;
    const [across, down] = [Math.ceil(width * this.ratio), Math.ceil(height * this.ratio)];
    const context = sheetOf(across, down, "plot");
    const textSize = zoom * (TEXT_SIZE + textStep(width / zoom, height / zoom));
    const axes = new Axes(plot, outerOf([width, height]), textSize);
    paint(new CanvasPen(context, this.ratio, theme.roles.paper), axes, theme, overlay);
    return { axes, bitmap: context.canvas.transferToImageBitmap() };
  }
}

/** Pixels by which a plot's text is larger than usual. */
function textStep(width: number, height: number): number {
  if (width > 600 && height > 300) return 2;
  if (width > 340) return 1;
  return width < 150 || height < 135 ? -1 : 0;
}

export function plotOf(figure: Figure, blobs: Blobs): Plot {
  const plot = readMarks<Plot>(blobs.get(figure.plot) as Uint8Array);
  return { ...plot, marks: [...plot.marks, ...layersOf(figure, blobs)] };
}

function layersOf({ moving, highlights }: Figure, blobs: Blobs): Mark[] {
  const layers = [moving, highlights].flatMap((digest) => blobs.get(digest ?? "") ?? []);
  return layers.flatMap((layer) => readMarks<Plot>(layer).marks);
}

const outerOf = ([width, height]: Size) => ({ left: 0, top: 0, width, height });

export const groupOf = (figureKey: string) => figureKey.split("/")[0];

export function figuresIn(nodes: Screen["root"]["cards"]): Figures[] {
  return nodes.flatMap((node) =>
    node.type === "figures" ? [node] : "children" in node ? figuresIn(node.children) : [],
  );
}
