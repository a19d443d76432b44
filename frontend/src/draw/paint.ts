import type { Axes } from "./axes";
import type { Boxes, Density, Dots, Line, Mark, Text } from "./marks";
import { type Pen, pixelOf, textWidth, wrapped } from "./pen";
import { paintOf, type Theme } from "./theme";

// Marks are sized for text of this many pixels, and grow with it.
export const TEXT_SIZE = 11;

export function paint(pen: Pen, axes: Axes, theme: Theme, overlay?: Mark[]): void {
  const painter = new Painter(pen, axes, theme);
  const { area, plot } = axes;
  const marks = [...plot.underlay, ...plot.marks];
  axes.draw(pen, theme);
  painter.all(marks);
  if (!overlay) return;
  const [right, bottom] = [area.left + area.width, area.top + area.height];
  pen.path([area.left, right, right, area.left], [area.top, area.top, bottom, bottom], {
    color: theme.roles.paper,
    alpha: 0.68,
  });
  painter.all(overlay, true);
}

/** More marks, on a plot that is already painted. */
export function paintOver(pen: Pen, axes: Axes, theme: Theme, marks: Mark[]): void {
  new Painter(pen, axes, theme).all(marks);
}

class Painter {
  private zoom: number;
  /** Where the last name of a key within the panel was written. */
  private lastKey = { across: Number.NaN, down: 0 };

  constructor(
    private pen: Pen,
    private axes: Axes,
    private theme: Theme,
  ) {
    this.zoom = axes.size / TEXT_SIZE;
  }

  all(marks: Mark[], hasHalo = false): void {
    const isFree = (mark: Mark) => mark.kind === "Text" || (mark.kind === "Dots" && mark.hollow);
    this.pen.clipped(this.axes.area, () => {
      for (const mark of marks) if (!isFree(mark)) this.mark(mark, hasHalo);
    });
    for (const mark of marks) if (isFree(mark)) this.mark(mark, hasHalo);
  }

  private mark(mark: Mark, hasHalo: boolean): void {
    const { pen, axes } = this;
    if (mark.kind === "Dots") this.dots(mark);
    else if (mark.kind === "Density") pen.image(this.density(mark), axes.area);
    else if (mark.kind === "Text") this.text(mark, hasHalo);
    else if (mark.kind === "Boxes") this.boxes(mark);
    else if (mark.kind === "Line") this.line(mark);
    else if (mark.kind === "Area") {
      pen.path(mark.x.map(axes.across), mark.y.map(axes.down), {
        color: paintOf(this.theme, mark.color),
        alpha: mark.alpha,
      });
    } else {
      const x = mark.vertical ? [mark.at, mark.at] : axes.plot.x.limits;
      const y = mark.vertical ? axes.plot.y.limits : x.map((value) => mark.at + mark.slope * value);
      const color = paintOf(this.theme, mark.color);
      pen.path(x.map(axes.across), y.map(axes.down), { color, width: mark.width * this.zoom, dashed: mark.dashed });
    }
  }

  private line({ x, y, color, width, alpha, dashed, arrow }: Line): void {
    const [across, down] = [x.map(this.axes.across), y.map(this.axes.down)];
    const style = { color: paintOf(this.theme, color), alpha };
    if (arrow) {
      const last = x.length - 1;
      const [run, rise] = [across[last] - across[0], down[last] - down[0]];
      const part = Math.min((8 * this.zoom) / Math.hypot(run, rise), 0.7);
      const [baseX, baseY] = [across[last] - run * part, down[last] - rise * part];
      const [sideX, sideY] = [0.55 * rise * part, -0.55 * run * part];
      this.pen.path([across[last], baseX + sideX, baseX - sideX], [down[last], baseY + sideY, baseY - sideY], style);
      [across[last], down[last]] = [baseX, baseY];
    }
    this.pen.path(across, down, { ...style, width: width * this.zoom, dashed });
  }

  private boxes({ left, right, bottom, top, color, alpha, outlined, is_square }: Boxes): void {
    const ink = paintOf(this.theme, color);
    left.forEach((_, at) => {
      const [x0, far] = [left[at], right[at]].map(this.axes.across);
      const [y0, y1] = [bottom[at], top[at]].map(this.axes.down);
      const x1 = is_square ? x0 + Math.sign(far - x0) * Math.abs(y1 - y0) : far;
      const corners = [
        [x0, x1, x1, x0, x0],
        [y0, y0, y1, y1, y0],
      ] as const;
      this.pen.path(...corners, { color: ink, alpha: typeof alpha === "number" ? alpha : alpha[at] });
      if (outlined) this.pen.path(...corners, { color: ink, width: this.zoom });
    });
  }

  private dots(mark: Dots): void {
    const [x, y] = this.axes.placesOf(mark);
    const { color, alpha } = mark;
    const roomy = mark.rows ? Math.min(Math.max(this.axes.area.width / (260 * this.zoom), 0.85), 1.25) : 1;
    const radius = mark.radius * this.zoom * roomy;
    const which = color instanceof Uint8Array ? color : undefined;
    const colors = color instanceof Uint8Array ? this.theme.palette : [paintOf(this.theme, color)];
    // A rim tells selected rows from a group of a similar colour.
    if (color === "selected") {
      this.pen.discs({ x, y, radius: radius + 0.7, alpha, colors: [this.theme.roles.ink] }, this.axes.area);
    }
    if (!mark.hollow) this.pen.discs({ x, y, radius, alpha, colors, which }, this.axes.area);
    else
      for (let at = 0; at < x.length; at++)
        this.pen.circle(x[at], y[at], radius, { color: colors[0], alpha, width: 1.3 });
  }

  private density({ opacity, color, columns }: Density): ImageData {
    const lines = opacity.length / columns;
    const image = new ImageData(columns, lines);
    const pixels = new Uint32Array(image.data.buffer);
    const which = color instanceof Uint8Array ? color : undefined;
    const inks = (color instanceof Uint8Array ? this.theme.palette : [paintOf(this.theme, color)]).map(pixelOf);
    for (let line = 0, at = 0; line < lines; line++) {
      for (let place = (lines - 1 - line) * columns, end = at + columns; at < end; at++, place++) {
        pixels[place] = (opacity[at] << 24) | inks[which ? which[at] : 0];
      }
    }
    return image;
  }

  private text({ x, y, texts, color, align, lift, strong, in_panel }: Text, hasHalo: boolean): void {
    const { area, size } = this.axes;
    const halo = hasHalo || in_panel || color === "muted" ? this.theme.roles.paper : undefined;
    const type = { color: paintOf(this.theme, color), size, align: "left" as const, strong, halo };
    texts.forEach((words, at) => {
      const across = in_panel ? area.left + x[at] * area.width : this.axes.across(x[at]);
      let down = in_panel ? area.top + (1 - y[at]) * area.height : this.axes.down(y[at]);
      if (!Number.isFinite(across + down)) return;
      if (in_panel && align === "left" && typeof color === "number") {
        // A key's names are placed by shares of the height, which in a small panel is less than a line apart.
        const isNext = across === this.lastKey.across;
        if (isNext) down = Math.max(down, this.lastKey.down + 1.1 * size);
        this.lastKey = { across, down };
      }
      const lines = in_panel && !strong ? wrapped(words, size, area.width - size) : [words];
      lines.forEach((line, below) => {
        const width = textWidth(line, size) * (strong ? 1.08 : 1);
        const start = { left: across + size / 2, center: across - width / 2, right: across - width - size / 2 }[align];
        const inside = Math.max(Math.min(start, area.left + area.width + 0.6 * size - width), area.left);
        this.pen.text(line, inside, down + (1.25 * below - lift) * size, type);
      });
    });
  }
}
