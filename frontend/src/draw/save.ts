import type { Figure, Figures } from "../nodes";
import { Axes } from "./axes";
import { CanvasPen } from "./canvas";
import type { Color, Plot } from "./marks";
import { paint } from "./paint";
import { newContext, type Pen, shortened, textWidth, wrapped } from "./pen";
import { SvgPen } from "./svg";
import { LIGHT, paintOf } from "./theme";

const WIDTH = 640;
const SIZE = 14;
const LINE = 1.5 * SIZE;
const MARGIN = 12;

/** Break a sequence into lines, giving each item its place. */
function flow(widths: number[]): [number, number][] {
  let [across, line] = [MARGIN, 0];
  return widths.map((width) => {
    if (across > MARGIN && across + width > WIDTH - MARGIN) [across, line] = [MARGIN, line + 1];
    across += width;
    return [across - width, line];
  });
}

/** A browser that resists fingerprinting hands back other pixels than were drawn. */
function canReadPixels(): boolean {
  const context = newContext(4, 4);
  context.fillStyle = "#4080c0";
  context.fillRect(0, 0, 4, 4);
  const drawn = [0x40, 0x80, 0xc0, 0xff];
  return context.getImageData(0, 0, 4, 4).data.every((value, at) => Math.abs(value - drawn[at % 4]) < 8);
}

/** Among other panels, a plot may leave its axes' labels to those at the edge. */
function standingAlone(plot: Plot, { axisLabels: [x, y] }: Figure): Plot {
  return { ...plot, x: { ...plot.x, label: plot.x.label || x }, y: { ...plot.y, label: plot.y.label || y } };
}

/** Download a plot on white, with its title, legend and caption. Returns why it cannot, or an empty string. */
export function save(kind: "png" | "svg", plot: Plot, figure: Figure, group: Figures): string {
  const hasImage = [...plot.underlay, ...plot.marks].some((mark) => mark.kind === "Density");
  if ((kind === "png" || hasImage) && !canReadPixels()) {
    const remedy = hasImage ? "Draw it with model.plot instead." : "Save it as SVG instead.";
    return `This browser's privacy settings keep a page from saving pixels. ${remedy}`;
  }
  const keys: { text: string; color?: Color }[] = [...group.legend];
  if (keys.length && group.legendTitle) keys.unshift({ text: group.legendTitle });
  const legend = flow(keys.map(({ text, color }) => textWidth(text, SIZE) + (color === undefined ? 1.4 : 2.2) * SIZE));
  const caption = wrapped(group.caption, SIZE - 2, WIDTH - 2 * MARGIN);
  const lines = (places: [number, number][]) => (places.at(-1)?.[1] ?? -1) + 1;
  const top = MARGIN + LINE * (lines(legend) + (figure.title ? 1 : 0));
  const width = WIDTH - 2 * MARGIN;
  const area = {
    left: MARGIN,
    top,
    width,
    height: figure.lines ? (figure.lines + 2.5) * 1.7 * SIZE : width * Math.min(figure.shape, 0.75),
  };
  const height = Math.ceil(top + area.height + LINE * caption.length + MARGIN);

  const pen: Pen =
    kind === "png" ? new CanvasPen(newContext(3 * WIDTH, 3 * height), 3, LIGHT.roles.paper) : new SvgPen(WIDTH, height);
  const type = { color: LIGHT.roles.ink, size: SIZE, align: "left" as const };
  pen.path([0, WIDTH, WIDTH, 0], [0, 0, height, height], { color: LIGHT.roles.paper });
  pen.text(shortened(figure.title, 1.1 * SIZE, width), MARGIN, MARGIN + LINE / 2, { ...type, strong: true });
  legend.forEach(([across, line], at) => {
    const down = top - LINE * (lines(legend) - line - 0.5);
    const { text, color } = keys[at];
    if (color === undefined) pen.text(text, across, down, { ...type, strong: true });
    else {
      pen.circle(across + 5, down, 5, { color: paintOf(LIGHT, color) });
      pen.text(text, across + SIZE, down, type);
    }
  });
  paint(pen, new Axes(standingAlone(plot, figure), area, SIZE), LIGHT);
  for (const [line, text] of caption.entries()) {
    pen.text(text, MARGIN, top + area.height + LINE * (line + 0.6), {
      ...type,
      size: SIZE - 2,
      color: LIGHT.roles.muted,
    });
  }

  const name = `${figure.label.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 60)}.${kind}`;
  if (pen instanceof CanvasPen) pen.context.canvas.convertToBlob().then((blob) => download(blob, name));
  else download(new Blob([String(pen)], { type: "image/svg+xml" }), name);
  return "";
}

export function download(blob: Blob, name: string): void {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}
