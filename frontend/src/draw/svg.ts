import { type Discs, FONT, type Paint, type Pen, type Rect, type Type, trace } from "./pen";

const ANCHORS = { left: "start", center: "middle", right: "end" };
const rounded = (value: number) => Math.round(value * 100) / 100;

export class SvgPen implements Pen {
  private root = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  private parent: Element = this.root;
  private clips = 0;

  constructor(width: number, height: number) {
    set(this.root, {
      width,
      height,
      viewBox: `0 0 ${width} ${height}`,
      "font-family": FONT,
      "stroke-linejoin": "round",
    });
  }

  toString(): string {
    return new XMLSerializer().serializeToString(this.root);
  }

  private add(name: string, attributes: object, parent = this.parent): Element {
    return parent.appendChild(set(document.createElementNS(this.root.namespaceURI, name), attributes));
  }

  path(x: ArrayLike<number>, y: ArrayLike<number>, paint: Paint): void {
    let d = "";
    trace(x, y, (across, down, isNew) => {
      d += `${isNew ? "M" : "L"}${rounded(across)} ${rounded(down)}`;
    });
    this.add("path", { d, ...styleOf(paint) });
  }

  circle(x: number, y: number, r: number, paint: Paint): void {
    if (Number.isFinite(x + y)) this.add("circle", { cx: rounded(x), cy: rounded(y), r, ...styleOf(paint) });
  }

  discs({ x, y, radius, alpha, colors, which }: Discs): void {
    x.forEach((across, at) => {
      this.circle(across, y[at], radius, { color: colors[which ? which[at] % colors.length : 0], alpha });
    });
  }

  image(pixels: ImageData, { left, top, width, height }: Rect): void {
    const canvas = Object.assign(document.createElement("canvas"), { width: pixels.width, height: pixels.height });
    canvas.getContext("2d")?.putImageData(pixels, 0, 0);
    const href = canvas.toDataURL();
    this.add("image", {
      x: left,
      y: top,
      width,
      height,
      href,
      preserveAspectRatio: "none",
      "image-rendering": "pixelated",
    });
  }

  text(words: string, x: number, y: number, { color, size, align, strong, angle, halo }: Type): void {
    this.add("text", {
      x: rounded(x),
      y: rounded(y),
      dy: "0.35em",
      fill: color,
      "font-size": size,
      "font-weight": strong ? 600 : undefined,
      "text-anchor": ANCHORS[align],
      transform: angle ? `rotate(${angle} ${x} ${y})` : undefined,
      ...(halo && { stroke: halo, "stroke-width": 3.5, "paint-order": "stroke" }),
    }).textContent = words;
  }

  clipped({ left, top, width, height }: Rect, draw: () => void): void {
    const id = `clip${this.clips++}`;
    this.add("rect", { x: left, y: top, width, height }, this.add("clipPath", { id }));
    this.parent = this.add("g", { "clip-path": `url(#${id})` });
    draw();
    this.parent = this.root;
  }
}

function set(element: Element, attributes: object): Element {
  for (const [name, value] of Object.entries(attributes)) if (value !== undefined) element.setAttribute(name, value);
  return element;
}

function styleOf({ color, alpha, width, dashed }: Paint): object {
  const stroke = { fill: "none", stroke: color, "stroke-width": width, "stroke-dasharray": dashed ? "5 4" : undefined };
  return { opacity: alpha === 1 ? undefined : alpha, ...(width ? stroke : { fill: color }) };
}
