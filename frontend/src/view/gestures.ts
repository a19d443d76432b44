// Hovering, clicking, brushing and dragging on a figure, by pointer or keyboard.
import { type Axes, formatFor } from "../draw/axes";
import type { Axis, Dots } from "../draw/marks";
import type { RowFacts } from "../link/link";
import { Gripping, type Place, type Point } from "./grips";
import type { Surface } from "./surface";

const REACH = 9;
const LEAST_DRAG = 4;
const ARROWS: Record<string, [side: 0 | 1, step: number]> = {
  ArrowRight: [0, 1],
  ArrowLeft: [0, -1],
  ArrowUp: [1, -1],
  ArrowDown: [1, 1],
};

export class Gestures {
  private ring?: HTMLElement;
  private brush?: HTMLElement;
  private start?: Place;
  private current?: Point;
  private pointedRow?: number;
  private located?: { axes: Axes; points: Point[]; byRow: Map<number, Point> };
  private gripping: Gripping;
  private cleanUps: (() => void)[];

  constructor(private surface: Surface) {
    const { host, scope } = surface;
    this.gripping = new Gripping(surface, (place, reach) => this.nearest(place, reach));
    // A finger that has hold of something drags it. Anywhere else it scrolls the page.
    host.addEventListener("touchstart", (event) => this.gripping.isHeld && event.preventDefault(), { passive: false });
    host.onpointerdown = (event) => this.press(event);
    host.onpointermove = (event) => this.move(event);
    host.onpointerup = (event) => this.release(event);
    host.onclick = (event) => this.choose(event);
    host.onpointercancel = () => this.letGo();
    host.onpointerleave = host.onblur = () => this.pointAt(undefined);
    host.onkeydown = (event) => this.key(event);
    this.cleanUps = [
      scope.pointed.on((pointed) => {
        this.pointedRow = pointed?.row;
        this.circle(pointed ? this.points().byRow.get(pointed.row)?.place : this.gripping.place);
      }),
      scope.link.described.on((facts) => this.circleInDensity(facts)),
    ];
  }

  close(): void {
    this.pointAt(undefined);
    this.gripping.release();
    for (const cleanUp of this.cleanUps) cleanUp();
  }

  followHandle(): void {
    if (this.pointedRow === undefined) this.circle(this.gripping.place);
  }

  private points(): { points: Point[]; byRow: Map<number, Point> } {
    const { axes } = this.surface;
    if (!axes) return { points: [], byRow: new Map() };
    if (this.located?.axes !== axes) {
      const dots = axes.plot.marks.filter((mark): mark is Dots => mark.kind === "Dots" && mark.rows !== null);
      const byRow = new Map<number, Point>();
      for (const mark of dots) {
        const [x, y] = axes.placesOf(mark);
        x.forEach((across, at) => {
          const row = mark.rows instanceof Uint32Array ? mark.rows[at] : at;
          byRow.set(row, { row, place: [across, y[at]] });
        });
      }
      this.located = { axes, byRow, points: [...byRow.values()] };
    }
    return this.located;
  }

  private placeOf({ clientX, clientY }: MouseEvent): Place {
    const { left, top } = this.surface.host.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  private nearest([across, down]: Place, reach = REACH): Point | undefined {
    let [best, least]: [Point | undefined, number] = [undefined, reach ** 2];
    for (const point of this.points().points) {
      const distance = (point.place[0] - across) ** 2 + (point.place[1] - down) ** 2;
      if (distance < least) [best, least] = [point, distance];
    }
    return best;
  }

  private pointAt(point: Point | undefined): void {
    const { axes, host, scope } = this.surface;
    if (point?.row === this.current?.row) return;
    this.current = point;
    if (!point || !axes) {
      scope.pointed.emit(null);
      return;
    }
    const { left, top } = host.getBoundingClientRect();
    const values = axes.valuesAt(...point.place);
    const readings = [axes.plot.x, axes.plot.y].map((axis, side): [string, string] => [
      axis.label,
      reading(axis, values[side]),
    ]);
    scope.pointed.emit({ row: point.row, x: left + point.place[0], y: top + point.place[1], readings });
    scope.link.describe(point.row);
  }

  private circle(place: Place | undefined): void {
    if (!place && !this.ring) return;
    this.ring ??= this.add("lmw-ring");
    this.ring.hidden = !place;
    if (place) this.ring.style.translate = `${place[0]}px ${place[1]}px`;
  }

  private circleInDensity({ row, places }: RowFacts): void {
    const { axes, figure } = this.surface;
    const values = figure && places[figure.id];
    if (row === this.pointedRow && axes && values) this.circle([axes.across(values[0]), axes.down(values[1])]);
  }

  private add(name: string): HTMLElement {
    return this.surface.host.appendChild(Object.assign(document.createElement("i"), { className: name }));
  }

  private press(event: PointerEvent): void {
    const { figure, host, scope } = this.surface;
    if (event.button === 0 && this.gripping.press(this.placeOf(event), event.pointerType === "touch")) {
      this.pointAt(undefined);
      host.setPointerCapture(event.pointerId);
    }
    if (event.button !== 0 || !(figure?.linked || figure?.drag) || scope.link.refusal(["brush"])) return;
    this.start = this.placeOf(event);
    host.setPointerCapture(event.pointerId);
    this.move(event);
  }

  private move(event: PointerEvent): void {
    const { figure, axes } = this.surface;
    const place = this.placeOf(event);
    if (this.gripping.isHeld) {
      this.gripping.move(place);
      this.followHandle();
    } else if (!this.start) {
      this.pointAt(this.nearest(place));
      if (figure?.grips) this.surface.host.style.cursor = this.gripping.within(place) ? "grab" : "";
    } else if (figure?.drag && axes) {
      const { left, width } = axes.area;
      this.setValue(axes.valuesAt(Math.min(Math.max(place[0], left), left + width), 0)[0]);
    } else if (this.brush || Math.hypot(place[0] - this.start[0], place[1] - this.start[1]) > LEAST_DRAG) {
      this.pointAt(undefined);
      this.brush ??= this.add("lmw-brush");
      const [left, top] = [0, 1].map((side) => `${Math.min(place[side], this.start?.[side] ?? 0)}px`);
      const [width, height] = [0, 1].map((side) => `${Math.abs(place[side] - (this.start?.[side] ?? 0))}px`);
      Object.assign(this.brush.style, { left, top, width, height });
    }
  }

  private release(event: PointerEvent): void {
    const { figure, axes, scope } = this.surface;
    const place = this.placeOf(event);
    if (this.start && axes && figure?.linked) {
      const point = this.nearest(place);
      const [[x0, y0], [x1, y1]] = [axes.valuesAt(...this.start), axes.valuesAt(...place)];
      const box = [Math.min(x0, x1), Math.max(x0, x1), Math.min(y0, y1), Math.max(y0, y1)];
      if (this.brush || point) this.noteHeight();
      if (this.brush) scope.link.act(["brush", figure.id, ...box, event.shiftKey]);
      else if (point) scope.link.act([...(figure.pick ?? ["pick"]), point.row, event.shiftKey]);
      else if (scope.link.screen.root.selection && !event.shiftKey) scope.link.act(["deselect"]);
    }
    this.letGo();
  }

  private choose(event: MouseEvent): void {
    const { figure, axes, scope } = this.surface;
    if (!figure?.choices || !axes) return;
    const [x] = axes.valuesAt(...this.placeOf(event));
    const [{ action }] = figure.choices.toSorted((a, b) => Math.abs(a.at - x) - Math.abs(b.at - x));
    const refusal = scope.link.refusal(action);
    if (refusal) scope.say(refusal);
    else scope.link.act(action);
  }

  /** The selected rows open at the far end of the panel from the plot that is in use. */
  private noteHeight(): void {
    const { host, scope } = this.surface;
    const [plot, panel] = [host.getBoundingClientRect(), scope.root.getBoundingClientRect()];
    scope.selectedLow = plot.top - panel.top > panel.height / 2;
  }

  private letGo(): void {
    this.gripping.release();
    this.brush?.remove();
    this.brush = this.start = undefined;
  }

  private setValue(value: number): void {
    const { figure, scope } = this.surface;
    if (!figure?.drag) return;
    const { low, high, step } = figure.drag;
    // The kernel rounds it further. This only saves sending every pixel's move.
    const grain = step ? 10 ** Math.floor(Math.log10(step / 2.5)) : 1;
    const inside = Math.min(Math.max(Math.round(value / grain) * grain, low), high);
    const action = [...figure.drag.action, Number(inside.toPrecision(15))];
    if (!scope.link.refusal(action)) scope.link.act(action);
  }

  private key(event: KeyboardEvent): void {
    const { figure, axes, scope } = this.surface;
    const arrow = ARROWS[event.key];
    if (figure?.grips && this.gripping.key(event, arrow, this.current?.row)) {
      this.pointAt(undefined);
      this.followHandle();
    } else if (arrow && figure?.drag && axes) {
      const value = (scope.link.intended(figure.drag.action) as number | undefined) ?? figure.drag.value;
      this.setValue(value + (arrow[0] ? -arrow[1] : arrow[1]) * figure.drag.step);
    } else if (arrow) {
      // The first press finds the outermost point in that direction, which is the one that most often matters.
      const [side, step] = arrow;
      const sorted = this.points().points.toSorted((a, b) => step * (a.place[side] - b.place[side]));
      const at = sorted.findIndex((point) => point.row === this.current?.row);
      this.pointAt(at < 0 ? sorted.at(-1) : (sorted[at + 1] ?? sorted[at]));
    } else if ((event.key === "Enter" || event.key === " ") && this.current && !scope.link.refusal(["pick"])) {
      this.noteHeight();
      scope.link.act([...(figure?.pick ?? ["pick"]), this.current.row, true]);
    } else return;
    event.preventDefault();
  }
}

function reading({ limits: [low, high], ticks, continuous }: Axis, value: number): string {
  // Only the kernel can turn a place between such ticks into a value.
  if (ticks && continuous) return "";
  if (ticks) return ticks.find(([at]) => Math.abs(at - value) <= 0.5)?.[1] ?? "";
  return formatFor(Math.abs(high - low) / 300, Math.max(Math.abs(low), Math.abs(high)))(value);
}
