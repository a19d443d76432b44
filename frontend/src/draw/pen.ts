import type { Align } from "./marks";

export const FONT = '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, "Liberation Sans", Arial, sans-serif';

export interface Rect {
  left: number;
  top: number;
  width: number;
  height: number;
}
export interface Paint {
  color: string;
  alpha?: number;
  /** A path with a width is stroked; any other is filled. */
  width?: number;
  dashed?: boolean;
}
export interface Type {
  color: string;
  size: number;
  align: Align;
  strong?: boolean;
  angle?: number;
  halo?: string;
}
export interface Discs {
  x: Float32Array;
  y: Float32Array;
  radius: number;
  alpha: number;
  /** The colours, and which of them each disc has; without `which`, all have the first. */
  colors: string[];
  which?: Uint8Array;
}

/** What a plot is drawn with: a canvas for the screen and PNG files, or an SVG document. */
export interface Pen {
  /** NaN starts a new piece. */
  path(x: ArrayLike<number>, y: ArrayLike<number>, paint: Paint): void;
  circle(x: number, y: number, radius: number, paint: Paint): void;
  discs(discs: Discs, within: Rect): void;
  image(pixels: ImageData, into: Rect): void;
  text(words: string, x: number, y: number, type: Type): void;
  clipped(to: Rect, draw: () => void): void;
}

export function trace(
  x: ArrayLike<number>,
  y: ArrayLike<number>,
  step: (x: number, y: number, isNew: boolean) => void,
) {
  let isNew = true;
  for (let at = 0; at < x.length; at++) {
    const isKnown = Number.isFinite(x[at] + y[at]);
    if (isKnown) step(x[at], y[at], isNew);
    isNew = !isKnown;
  }
}

export type Context = OffscreenCanvasRenderingContext2D;

/**
 * Off the page, setting a font forces no layout. The hint keeps the pixels in main memory, where writing them is cheap.
 */
export function newContext(width = 1, height = 1): Context {
  return new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true }) as Context;
}

const sheets = new Map<string, Context>();

/** A context to use and hand back at once. A screen has few sizes of plot, and making a context is slow. */
export function sheetOf(width: number, height: number, purpose: string): Context {
  const key = `${width} ${height} ${purpose}`;
  if (sheets.size > 24) sheets.clear();
  const sheet = sheets.get(key) ?? newContext(width, height);
  sheets.set(key, sheet);
  return sheet;
}

let ruler: Context | undefined;
const widths = new Map<string, number>();

export function textWidth(words: string, size: number): number {
  let width = widths.get(words);
  if (width === undefined) {
    if (widths.size > 2000) widths.clear();
    ruler ??= Object.assign(newContext(), { font: `12px ${FONT}` });
    width = ruler.measureText(words).width / 12;
    widths.set(words, width);
  }
  return width * size;
}

/** Loses its middle, because long labels often begin alike. */
export function shortened(words: string, size: number, room: number): string {
  let text = words;
  let kept = Math.min(words.length, Math.ceil((words.length * room) / (textWidth(words, size) || 1)));
  while (kept > 2 && textWidth(text, size) > room) {
    kept--;
    text = `${words.slice(0, Math.ceil(kept / 2))}…${words.slice(-Math.floor(kept / 2))}`;
  }
  return text;
}

export function wrapped(words: string, size: number, room: number): string[] {
  if (textWidth(words, size) <= room) return words ? [words] : [];
  const lines: string[] = [];
  for (const word of words.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && textWidth(longer, size) <= room) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

/** A colour as the low three bytes of a pixel. */
export function pixelOf(color: string): number {
  const rgb = Number.parseInt(color.slice(1), 16);
  return (rgb >> 16) | (rgb & 0xff00) | ((rgb & 0xff) << 16);
}
