import { Axes } from "../draw/axes";
import { CanvasPen } from "../draw/canvas";
import type { Mark, Plot } from "../draw/marks";
import { paint, TEXT_SIZE } from "../draw/paint";
import { sheetOf } from "../draw/pen";
import type { Theme } from "../draw/theme";
import { type Blobs, type Frame, readMarks } from "../link/wire";
import type { Figure, Figures } from "../nodes";

const PRESENTING_TEXT_SIZE = 15;
const MOST_AHEAD = 60;

export type Size = [width: number, height: number];
export interface Picture {
  axes: Axes;
  pixels: ImageData;
}
export interface Look {
  theme: Theme;
  isPresenting: boolean;
}

/** Turns plots into pixels. Those of a frame that was fetched ahead are ready before the click. */
export class Darkroom {
  /** By the name of a figure's group, whose panels are all alike. */
  private sizes = new Map<string, Size>();
  private ready = new Map<string, Picture>();
  private waiting: [Figure, Blobs, Size][] = [];
  private ratio = devicePixelRatio;

  constructor(private look: Look) {}

  /** Reading the ratio can force a layout, so it is done only where one has just happened. */
  measured(figureKey: string, size: Size): void {
    this.ratio = devicePixelRatio;
    this.sizes.set(groupOf(figureKey), size);
  }

  sizeFor(figure: Figure): Size | undefined {
    return this.sizes.get(groupOf(figure.key));
  }

  keyOf({ plot, highlights }: Figure, size: Size): string {
    return [plot, highlights, ...size, this.look.theme.grid, this.look.isPresenting, this.ratio].join();
  }

  take(figure: Figure, blobs: Blobs, size: Size, overlay?: Mark[]): Picture {
    const key = this.keyOf(figure, size);
    const picture = overlay ? undefined : this.ready.get(key);
    if (picture) this.ready.delete(key);
    return picture ?? this.develop(plotOf(figure, blobs), size, overlay);
  }

  /** One plot to a task, so that a click never waits for more than one. */
  prepare(frame: Frame): void {
    const isIdle = !this.waiting.length;
    for (const figure of figuresIn(frame.root.cards).flatMap((group) => group.figures)) {
      const size = this.sizeFor(figure);
      if (size) this.waiting.push([figure, frame.blobs, size]);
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
    this.ready.clear();
    this.waiting = [];
  }

  private develop(plot: Plot, [width, height]: Size, overlay?: Mark[]): Picture {
    const { theme, isPresenting } = this.look;
    const [across, down] = [Math.ceil(width * this.ratio), Math.ceil(height * this.ratio)];
    const context = sheetOf(across, down, "plot");
    const textSize = (isPresenting ? PRESENTING_TEXT_SIZE : TEXT_SIZE) + (width > 340 ? 1 : width < 150 ? -1.5 : 0);
    const axes = new Axes(plot, { left: 0, top: 0, width, height }, textSize);
    paint(new CanvasPen(context, this.ratio, theme.roles.paper), axes, theme, overlay);
    return { axes, pixels: context.getImageData(0, 0, across, down) };
  }
}

function plotOf(figure: Figure, blobs: Blobs): Plot {
  const plot = readMarks<Plot>(blobs.get(figure.plot) as Uint8Array);
  const selected = blobs.get(figure.highlights ?? "");
  return selected ? { ...plot, marks: [...plot.marks, ...readMarks<Plot>(selected).marks] } : plot;
}

const groupOf = (figureKey: string) => figureKey.split("/")[0];

function figuresIn(nodes: Frame["root"]["cards"]): Figures[] {
  return nodes.flatMap((node) =>
    node.type === "figures" ? [node] : "children" in node ? figuresIn(node.children) : [],
  );
}
