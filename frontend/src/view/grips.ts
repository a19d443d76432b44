// Dragging a handle, or a row's point, by pointer, finger or keyboard. The kernel says where it then is.
import type { Action, Handle } from "../nodes";
import type { Surface } from "./surface";

export type Place = [across: number, down: number];
export interface Point {
  row: number;
  place: Place;
}

const REACH = { mouse: 14, finger: 26 };
const LEAST_DRAG = 3;
// An arrow key's step, as a share of the axis; and with Shift.
const [STEP, FINE_STEP] = [1 / 40, 1 / 400];

export class Gripping {
  /** The number of the handle that the arrow keys move. */
  private carried?: number;
  private held?: { start: Place; offset: Place; hasMoved: boolean };
  private sent?: { action: Action; handle: Handle };

  constructor(
    private surface: Surface,
    private nearestRow: (place: Place, reach: number) => Point | undefined,
  ) {}

  get isHeld(): boolean {
    return this.held !== undefined;
  }

  /** Where the ring goes. On a point it keeps up with the pointer, ahead of the kernel's answer. */
  get place(): Place | undefined {
    const isFree = this.held && this.surface.figure?.grips?.choose;
    const handle = isFree ? this.intended() : this.handles.find(({ number }) => number === this.carried);
    return handle && this.placeOf(handle);
  }

  private get handles(): Handle[] {
    return this.surface.figure?.grips?.handles ?? [];
  }

  /** A handle that is off the plot can be caught at its edge. */
  private placeOf({ x, y }: Handle): Place | undefined {
    const { axes } = this.surface;
    return axes && this.inside([axes.across(x), axes.down(y)]);
  }

  private inside([across, down]: Place): Place {
    const { left, top, width, height } = this.surface.axes?.area ?? { left: 0, top: 0, width: 0, height: 0 };
    return [Math.min(Math.max(across, left), left + width), Math.min(Math.max(down, top), top + height)];
  }

  /** What a press here would take hold of. Handles come before rows. */
  within(place: Place, isFinger = false): Point | undefined {
    const reach = isFinger ? REACH.finger : REACH.mouse;
    for (const handle of this.handles) {
      const own = this.placeOf(handle);
      if (own && Math.hypot(own[0] - place[0], own[1] - place[1]) < reach) return { row: handle.number, place: own };
    }
    return this.surface.figure?.grips?.choose ? this.nearestRow(place, reach) : undefined;
  }

  press(place: Place, isFinger: boolean): boolean {
    const point = this.within(place, isFinger);
    if (!point || !this.pickUp(point.row)) return false;
    this.held = { start: place, offset: [point.place[0] - place[0], point.place[1] - place[1]], hasMoved: false };
    this.surface.scope.link.isDragging = true;
    return true;
  }

  move([across, down]: Place): void {
    const { held } = this;
    if (!held) return;
    held.hasMoved ||= Math.hypot(across - held.start[0], down - held.start[1]) > LEAST_DRAG;
    const values = this.surface.axes?.valuesAt(...this.inside([across + held.offset[0], down + held.offset[1]]));
    if (held.hasMoved && values) this.send(...values);
  }

  release(): void {
    if (!this.held) return;
    const { link } = this.surface.scope;
    this.held = undefined;
    link.isDragging = false;
    queueMicrotask(() => link.changed.emit()); // for what has waited
  }

  /** Whether the key was for a handle. If not, the arrows move among the rows, of which `row` is the current one. */
  key({ key, shiftKey }: KeyboardEvent, arrow: [side: 0 | 1, step: number] | undefined, row?: number): boolean {
    const hasRows = Boolean(this.surface.figure?.grips?.choose);
    const handle = this.intended();
    if (hasRows && (key === "Enter" || key === " ")) {
      this.carried = undefined;
      if (!handle && row !== undefined) this.pickUp(row);
      return true;
    }
    if (!arrow) return false;
    if (hasRows && !handle) return this.carried !== undefined && this.surface.scope.link.isBusy;
    const [side, step] = arrow;
    if (!hasRows && side === 0) this.carried = this.handles.at(step < 0 ? 0 : -1)?.number;
    else {
      this.carried ??= this.handles.at(-1)?.number;
      this.nudge(side, step * (shiftKey ? FINE_STEP : STEP));
    }
    return true;
  }

  private nudge(side: 0 | 1, share: number): void {
    const { axes, figure } = this.surface;
    const handle = this.intended();
    if (!axes || !handle) return;
    const [low, high] = (side ? axes.plot.y : axes.plot.x).limits;
    const size = Math.max(Math.abs(share) * (high - low), side ? (figure?.grips?.leastRise ?? 0) : 0);
    const inRange = (value: number) => Math.min(Math.max(value, low), high);
    if (side) this.send(handle.x, inRange(handle.y - Math.sign(share) * size));
    else this.send(inRange(handle.x + Math.sign(share) * size), handle.y);
  }

  /** The carried handle, where it will be once the kernel has answered. */
  private intended(): Handle | undefined {
    const { sent, carried } = this;
    if (sent && sent.handle.number === carried && this.surface.scope.link.isUnanswered(sent.action)) return sent.handle;
    return this.handles.find(({ number }) => number === carried);
  }

  private pickUp(number: number): boolean {
    const { figure, scope } = this.surface;
    if (!figure?.grips) return false;
    const refusal = scope.link.refusal([figure.grips.drag]);
    if (refusal) {
      scope.say(`Dragging: ${refusal}.`);
      return false;
    }
    this.carried = number;
    const isHandle = this.handles.some((handle) => handle.number === number);
    if (figure.grips.choose && !isHandle) scope.link.act([figure.grips.choose, number]);
    return true;
  }

  private send(x: number, y: number): void {
    const { figure, scope } = this.surface;
    if (!figure?.grips || this.carried === undefined) return;
    const action = [figure.grips.drag, this.carried, x, y];
    this.sent = { action, handle: { number: this.carried, x, y } };
    if (!scope.link.refusal(action)) scope.link.drag(action);
  }
}
