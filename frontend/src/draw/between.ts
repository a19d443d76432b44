// The pictures between two plots. They only move marks in straight lines: every number comes from the kernel.
import type { Axis, Mark, Plot } from "./marks";

type Numbers = ArrayLike<number>;
type Convert = (value: number) => number;

/** Gives `to` with its marks a share of the way from where they were in `from`. A mark with no partner stays put. */
export function between(from: Plot, to: Plot): (share: number) => Plot {
  const [across, up] = [converter(from.x, to.x), converter(from.y, to.y)];
  const layer = (old: Mark[], marks: Mark[]) => {
    const free = [...old];
    const paths = marks.map((mark) => {
      const at = free.findIndex((other) => arePartners(other, mark));
      return at < 0 ? () => mark : path(free.splice(at, 1)[0], mark, across, up);
    });
    return (share: number) => paths.map((markAt) => markAt(share));
  };
  const [underlay, marks] = [layer(from.underlay, to.underlay), layer(from.marks, to.marks)];
  return (share) => ({ ...to, underlay: underlay(share), marks: marks(share) });
}

/** From a value on one axis to the value at the same place on another. */
function converter({ limits: [low, high] }: Axis, { limits: [newLow, newHigh] }: Axis): Convert {
  return (value) => newLow + ((value - low) / (high - low)) * (newHigh - newLow);
}

function arePartners(old: Mark, mark: Mark): boolean {
  if (old.kind === "Rule") return mark.kind === "Rule" && !old.vertical && !mark.vertical;
  if (old.kind === "Boxes") return mark.kind === "Boxes" && old.left.length === mark.left.length;
  if (old.kind === "Line") return mark.kind === "Line" && old.x.length === mark.x.length;
  if (old.kind !== "Dots" || mark.kind !== "Dots") return false;
  return old.x.length === mark.x.length && String(old.rows) === String(mark.rows);
}

function path(old: Mark, mark: Mark, across: Convert, up: Convert): (share: number) => Mark {
  if (old.kind === "Rule" && mark.kind === "Rule") {
    const slope = (up(old.at + old.slope) - up(old.at)) / (across(1) - across(0));
    const at = up(old.at) - slope * across(0);
    return (share) => ({ ...mark, at: mix(at, mark.at, share), slope: mix(slope, mark.slope, share) });
  }
  if (old.kind === "Boxes" && mark.kind === "Boxes") {
    const [left, right] = [glide(old.left.map(across), mark.left), glide(old.right.map(across), mark.right)];
    const [bottom, top] = [glide(old.bottom.map(up), mark.bottom), glide(old.top.map(up), mark.top)];
    return (share) => ({ ...mark, left: left(share), right: right(share), bottom: bottom(share), top: top(share) });
  }
  if (!("x" in old && "x" in mark)) return () => mark;
  if (mark.kind === "Dots" && mark.x instanceof Uint16Array) {
    const [x, y] = [glide(old.x, mark.x), glide(old.y, mark.y)];
    return (share) => ({ ...mark, x: Uint16Array.from(x(share)), y: Uint16Array.from(y(share)) });
  }
  const [x, y] = [glide(Float64Array.from(old.x, across), mark.x), glide(Float64Array.from(old.y, up), mark.y)];
  return (share) => ({ ...mark, x: x(share), y: y(share) });
}

const mix = (from: number, to: number, share: number) => from + (to - from) * share;

const glide = (from: Numbers, to: Numbers) => (share: number) =>
  Float64Array.from(to, (value, at) => mix(from[at], value, share));
