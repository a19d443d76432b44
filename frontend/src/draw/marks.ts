// The marks of lmwidgets/plots/scene.py.
export type Role = "ink" | "muted" | "point" | "fit" | "smooth" | "alert" | "selected" | "paper";
export type Color = number | Role;
export type Align = "left" | "center" | "right";

interface Placed {
  x: Float64Array;
  y: Float64Array;
  color: Color;
}
export interface Line extends Placed {
  kind: "Line";
  width: number;
  alpha: number;
  dashed: boolean;
  arrow: boolean;
}
export interface Area extends Placed {
  kind: "Area";
  alpha: number;
}
export interface Boxes {
  kind: "Boxes";
  left: Float64Array;
  right: Float64Array;
  bottom: Float64Array;
  top: Float64Array;
  color: Color;
  alpha: number | Float64Array;
  outlined: boolean;
  /** As wide on the screen as it is high, from `left` towards `right`. */
  is_square: boolean;
}
/** Dots that stand for rows come as 16-bit steps across the panel. "all" means rows 0, 1, 2 and so on. */
export interface Dots {
  kind: "Dots";
  x: Float64Array | Uint16Array;
  y: Float64Array | Uint16Array;
  color: Color | Uint8Array;
  radius: number;
  alpha: number;
  hollow: boolean;
  rows: Uint32Array | "all" | null;
}
export interface Text extends Placed {
  kind: "Text";
  texts: string[];
  align: Align;
  lift: number;
  strong: boolean;
  in_panel: boolean;
}
export interface Rule {
  kind: "Rule";
  at: number;
  vertical: boolean;
  slope: number;
  color: Color;
  width: number;
  dashed: boolean;
}
export interface Density {
  kind: "Density";
  opacity: Uint8Array;
  color: Color | Uint8Array;
  columns: number;
}
export type Mark = Line | Area | Boxes | Dots | Text | Rule | Density;

export interface Axis {
  label: string;
  limits: [number, number];
  ticks: [number, string][] | null;
  /** Whether the ticks mark values along a scale, such as a logarithmic one or a calendar, and do not name places. */
  continuous: boolean;
  hidden: boolean;
}

export interface Plot {
  x: Axis;
  y: Axis;
  underlay: Mark[];
  marks: Mark[];
}
