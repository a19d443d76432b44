import { tickStep, ticks } from "d3-array";
import { format, precisionFixed, precisionRound } from "d3-format";
import type { Axis, Dots, Plot } from "./marks";
import { type Pen, type Rect, shortened, textWidth } from "./pen";
import type { Theme } from "./theme";

type Tick = [value: number, label: string];
const STEPS = 65535;

/** Where a plot's data go within the space that it has, and the ticks that fit there. */
export class Axes {
  readonly area: Rect;
  private xTicks: Tick[];
  private yTicks: Tick[];
  private isSlanted = false;

  constructor(
    readonly plot: Plot,
    private outer: Rect,
    readonly size: number,
  ) {
    const { x, y } = plot;
    const widest = (marks: Tick[]) => Math.max(0, ...marks.map(([, label]) => textWidth(label, size)));
    this.yTicks = ticksOf(y, y.ticks ? outer.height / (1.15 * size) : outer.height / (4.6 * size));
    if (y.ticks && y.continuous) this.yTicks = spaced(y, outer.height - 3.5 * size, () => 1.3 * size);
    const yLabels = Math.min(Math.max(widest(this.yTicks), y.hidden ? 0 : 2.5 * size), 0.42 * outer.width);
    const left = Math.round((y.label ? 1.45 * size : 0) + yLabels + 0.6 * size);
    const width = Math.max(outer.width - left - 0.7 * size, 10);
    this.xTicks = ticksOf(x, x.ticks ? width / (1.9 * size) : width / (5.2 * size));
    const isCrowded = () => (widest(this.xTicks) + 0.5 * size) * this.xTicks.length > width;
    if (x.ticks && x.continuous) this.xTicks = spaced(x, width, (label) => textWidth(label, size) + 0.6 * size);
    else if (x.ticks) this.isSlanted = isCrowded();
    else if (isCrowded()) this.xTicks = this.xTicks.filter((_, at) => at % 2 === 0);
    const xLabels = x.hidden
      ? 0.2 * size
      : this.isSlanted
        ? Math.min(0.6 * widest(this.xTicks), 3.6 * size) + 1.2 * size
        : 1.6 * size;
    const height = Math.max(outer.height - xLabels - (x.label ? 1.4 * size : 0) - 0.5 * size, 10);
    this.area = {
      left: outer.left + left,
      top: outer.top + Math.round(0.5 * size),
      width: Math.round(width),
      height: Math.round(height),
    };
  }

  across = (value: number): number => this.area.left + share(this.plot.x, value) * this.area.width;
  down = (value: number): number => this.area.top + (1 - share(this.plot.y, value)) * this.area.height;

  /** The data values at a place on the screen. */
  valuesAt(across: number, down: number): [number, number] {
    const { left, top, width, height } = this.area;
    return [valueAt(this.plot.x, (across - left) / width), valueAt(this.plot.y, 1 - (down - top) / height)];
  }

  placesOf({ x, y }: Dots): [Float32Array, Float32Array] {
    if (x instanceof Float64Array) return [Float32Array.from(x, this.across), Float32Array.from(y, this.down)];
    const { left, top, width, height } = this.area;
    const [across, down] = [new Float32Array(x.length), new Float32Array(x.length)];
    for (let at = 0; at < x.length; at++) {
      across[at] = left + (x[at] * width) / STEPS;
      down[at] = top + height - (y[at] * height) / STEPS;
    }
    return [across, down];
  }

  draw(pen: Pen, theme: Theme): void {
    const { area, size, outer, plot } = this;
    const [right, bottom] = [area.left + area.width, area.top + area.height];
    const [x, y]: number[][] = [[], []];
    const type = { color: theme.roles.muted, size };
    for (const [value, label] of this.xTicks) {
      const at = Math.floor(this.across(value)) + 0.5;
      if (!namesPlaces(plot.x)) x.push(at, at, Number.NaN) && y.push(area.top, bottom, Number.NaN);
      if (this.isSlanted) {
        pen.text(shortened(label, size, 6.2 * size), at + 2, bottom + 0.7 * size, {
          ...type,
          align: "right",
          angle: -35,
        });
      } else {
        const place = Math.min(at, outer.left + outer.width - textWidth(label, size) / 2);
        pen.text(label, place, bottom + 0.95 * size, { ...type, align: "center" });
      }
    }
    for (const [value, label] of this.yTicks) {
      const at = Math.floor(this.down(value)) + 0.5;
      x.push(area.left, right, Number.NaN);
      y.push(at, at, Number.NaN);
      const color = namesPlaces(plot.y) ? theme.roles.ink : theme.roles.muted;
      pen.text(shortened(label, size, 0.42 * outer.width), area.left - 0.4 * size, at, { color, size, align: "right" });
    }
    pen.path(x, y, { color: theme.grid, width: 1 });
    if (!plot.x.hidden) pen.path([area.left, right], [bottom + 0.5, bottom + 0.5], { ...type, width: 1, alpha: 0.45 });
    const title = { ...type, color: theme.roles.ink, align: "center" as const };
    const xLabel = shortened(plot.x.label, size, outer.width - 4);
    const middle = Math.min(area.left + area.width / 2, outer.left + outer.width - textWidth(xLabel, size) / 2 - 2);
    pen.text(xLabel, middle, outer.top + outer.height - 0.7 * size, title);
    const yLabel = shortened(plot.y.label, size, area.height + size);
    pen.text(yLabel, outer.left + 0.7 * size, area.top + area.height / 2, { ...title, angle: -90 });
  }
}

const share = ({ limits: [low, high] }: Axis, value: number) => (value - low) / (high - low);
const valueAt = ({ limits: [low, high] }: Axis, part: number) => low + part * (high - low);

const namesPlaces = ({ ticks, continuous }: Axis) => ticks !== null && !continuous;

/** The given ticks, which may be unevenly spaced, without those whose labels would touch the one before. */
function spaced(axis: Axis, length: number, extent: (label: string) => number): Tick[] {
  let reached = Number.NEGATIVE_INFINITY;
  return (axis.hidden ? [] : (axis.ticks ?? [])).filter(([value, label]) => {
    const [middle, half] = [share(axis, value) * length, extent(label) / 2];
    if (middle - half < reached) return false;
    reached = middle + half;
    return true;
  });
}

function ticksOf({ limits: [low, high], ticks: named, hidden }: Axis, room: number): Tick[] {
  if (hidden) return [];
  if (named) return named.filter((_, at) => at % Math.ceil(named.length / Math.max(room, 1)) === 0);
  const count = Math.max(3, Math.round(room));
  const show = formatFor(Math.abs(tickStep(low, high, count)), Math.max(Math.abs(low), Math.abs(high)));
  return ticks(low, high, count).map((value) => [value, value === 0 ? "0" : show(value)]);
}

/** Just the digits that tell values `step` apart. */
export function formatFor(step: number, largest: number): (value: number) => string {
  if (largest >= 1e12 || largest < 1e-4) return format(`.${precisionRound(step, largest) - 1}~e`);
  if (step >= 1e4) return format(`.${precisionRound(step, largest)}~s`);
  return format(`${largest >= 1e4 ? "," : ""}.${precisionFixed(step)}f`);
}
