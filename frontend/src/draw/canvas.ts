import {
  type Context,
  type Discs,
  FONT,
  type Paint,
  type Pen,
  pixelOf,
  type Rect,
  sheetOf,
  type Type,
  trace,
} from "./pen";

const MANY_DISCS = 60;
const SUBPIXELS = 3;

function canvasOf(pixels: ImageData): OffscreenCanvas {
  const scratch = sheetOf(pixels.width, pixels.height, "image");
  scratch.putImageData(pixels, 0, 0);
  return scratch.canvas;
}

export class CanvasPen implements Pen {
  private font = "";

  /** Starts from a sheet of `paper`, with `ratio` of its pixels to each unit of length. */
  constructor(
    readonly context: Context,
    private ratio: number,
    paper: string,
  ) {
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    context.fillStyle = paper;
    context.fillRect(0, 0, context.canvas.width / ratio + 1, context.canvas.height / ratio + 1);
    context.lineJoin = "round";
    context.textBaseline = "middle";
  }

  path(x: ArrayLike<number>, y: ArrayLike<number>, paint: Paint): void {
    const context = this.context;
    context.beginPath();
    trace(x, y, (across, down, isNew) => (isNew ? context.moveTo(across, down) : context.lineTo(across, down)));
    this.finish(paint);
  }

  circle(x: number, y: number, radius: number, paint: Paint): void {
    this.context.beginPath();
    this.context.arc(x, y, radius, 0, 2 * Math.PI);
    this.finish(paint);
  }

  private finish({ color, alpha = 1, width, dashed }: Paint): void {
    const context = this.context;
    context.globalAlpha = alpha;
    if (width) {
      context.strokeStyle = color;
      context.lineWidth = width;
      if (dashed) context.setLineDash([5, 4]);
      context.stroke();
      if (dashed) context.setLineDash([]);
    } else {
      context.fillStyle = color;
      context.fill();
    }
    context.globalAlpha = 1;
  }

  discs(discs: Discs, within: Rect): void {
    const { x, y, radius, alpha, colors, which } = discs;
    if (x.length < MANY_DISCS) {
      for (let at = 0; at < x.length; at++) {
        this.circle(x[at], y[at], radius, { color: colors[which ? which[at] % colors.length : 0], alpha });
      }
      return;
    }
    // A margin keeps every stamp inside the pixels, so that none has to be clipped.
    const margin = reachOf(radius * this.ratio) + Math.ceil(this.ratio) + 1;
    const [left, top] = [within.left, within.top].map((edge) => Math.floor(edge * this.ratio) - margin);
    const [width, height] = [within.width, within.height].map((size) => Math.ceil(size * this.ratio) + 2 * margin);
    // The discs get a clear layer of their own, since a browser that resists fingerprinting reads a canvas as noise.
    const layer = new ImageData(width, height);
    stamp(layer, left, top, discs, this.ratio, within);
    this.context.save();
    this.context.resetTransform();
    this.context.drawImage(canvasOf(layer), left, top);
    this.context.restore();
  }

  image(pixels: ImageData, into: Rect): void {
    this.context.imageSmoothingEnabled = false;
    this.context.drawImage(canvasOf(pixels), into.left, into.top, into.width, into.height);
  }

  text(words: string, x: number, y: number, { color, size, align, strong, angle, halo }: Type): void {
    const context = this.context;
    const font = `${strong ? 600 : 400} ${size}px ${FONT}`;
    if (font !== this.font) context.font = this.font = font;
    context.textAlign = align;
    if (angle) {
      context.save();
      context.translate(x, y);
      context.rotate((angle * Math.PI) / 180);
      context.translate(-x, -y);
    }
    if (halo) {
      context.strokeStyle = halo;
      context.lineWidth = 3.5;
      context.strokeText(words, x, y);
    }
    context.fillStyle = color;
    context.fillText(words, x, y);
    if (angle) context.restore();
  }

  clipped(to: Rect, draw: () => void): void {
    this.context.save();
    this.context.beginPath();
    this.context.rect(to.left, to.top, to.width, to.height);
    this.context.clip();
    draw();
    this.context.restore();
    this.font = "";
  }
}

const reachOf = (radius: number) => Math.ceil(radius + 0.5);

/** For each position within a pixel: where a disc's pixels are, and how much of each it covers, out of 256. */
function stampsOf(radius: number, alpha: number, stride: number): Int32Array[] {
  const reach = reachOf(radius);
  return Array.from({ length: SUBPIXELS * SUBPIXELS }, (_, position) => {
    const centreX = ((position % SUBPIXELS) + 0.5) / SUBPIXELS;
    const centreY = (Math.floor(position / SUBPIXELS) + 0.5) / SUBPIXELS;
    const pairs: number[] = [];
    for (let down = -reach; down <= reach; down++) {
      for (let across = -reach; across <= reach; across++) {
        const cover = Math.min(1, radius + 0.5 - Math.hypot(across + 0.5 - centreX, down + 0.5 - centreY));
        if (cover > 0.04) pairs.push(down * stride + across, Math.round(256 * cover * alpha));
      }
    }
    return Int32Array.from(pairs);
  });
}

const knownStamps = new Map<string, Int32Array[]>();

/** Thousands of smooth discs are several times quicker to write as pixels than to draw as arcs. */
function stamp(image: ImageData, left: number, top: number, discs: Discs, ratio: number, within: Rect): void {
  const { x, y, radius, alpha, colors, which } = discs;
  const { width } = image;
  const pixels = new Int32Array(image.data.buffer);
  const key = `${radius * ratio} ${alpha} ${width}`;
  if (knownStamps.size > 40) knownStamps.clear();
  const stamps = knownStamps.get(key) ?? stampsOf(radius * ratio, alpha, width);
  knownStamps.set(key, stamps);
  const inks = colors.map(pixelOf);
  const [right, bottom] = [within.left + within.width + 1, within.top + within.height + 1];
  for (let at = 0; at < x.length; at++) {
    if (!(x[at] >= within.left - 1 && x[at] <= right && y[at] >= within.top - 1 && y[at] <= bottom)) continue;
    const across = x[at] * ratio - left;
    const down = y[at] * ratio - top;
    const parts = stamps[(((down % 1) * SUBPIXELS) | 0) * SUBPIXELS + (((across % 1) * SUBPIXELS) | 0)];
    const origin = (down | 0) * width + (across | 0);
    const ink = inks[which ? which[at] % inks.length : 0];
    for (let part = 0; part < parts.length; part += 2) {
      const place = origin + parts[part];
      pixels[place] = mixed(pixels[place], ink, parts[part + 1]);
    }
  }
}

/** A pixel with `cover` out of 256 of the ink laid over it: Porter and Duff's "over", on unmultiplied colours. */
function mixed(old: number, ink: number, cover: number): number {
  const below = old >>> 24;
  const alpha = below + (((255 - below) * cover + 128) >> 8);
  const colour = old & 0xffffff;
  if (below === 0 || colour === ink) return (alpha << 24) | ink;
  const share = Math.min(256, ((cover * 255) / alpha) | 0);
  const redAndBlue = (Math.imul(old & 0xff00ff, 256 - share) + Math.imul(ink & 0xff00ff, share) + 0x800080) >>> 8;
  const green = ((old & 0xff00) * (256 - share) + (ink & 0xff00) * share + 0x8000) >>> 8;
  return (alpha << 24) | (redAndBlue & 0xff00ff) | (green & 0xff00);
}
