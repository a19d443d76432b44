// The screen as Python describes it. lmwidgets/explorer/ui.py builds these.
import type { Color } from "./draw/marks";

export type Action = unknown[];
export type Option = [value: string, text: string, off?: string];
/** Names, from the narrowest to the widest: a coefficient, its term, and that term's predictors. */
export type About = string[];

interface Parent {
  children: Node[];
  style: string;
}
export interface Box extends Parent {
  type: "box";
}
export interface Card extends Parent {
  type: "card";
  title: string;
  controls: Node[];
  role: "coefficients" | "wide coefficients" | "ancova" | "panels" | "search" | null;
}
export interface Disclosure extends Parent {
  type: "disclosure";
  title: string;
  open: boolean;
  action: Action;
}
export interface Words {
  type: "text" | "paragraph";
  text: string;
  style: string;
  hint?: string;
}
export interface Awaited {
  type: "awaited";
  text: string | null;
  style: string;
  hint: string;
}
interface Control {
  label: string;
  text: string;
  action: Action;
  off?: string;
  about?: About;
}
export interface Checkbox extends Control {
  type: "checkbox";
  checked: boolean;
}
export interface Select extends Control {
  type: "select" | "switch";
  options: Option[];
  value: string;
}
export interface Button extends Control {
  type: "button";
  /** Whether a double click acts twice. */
  repeatable: boolean;
  style: string;
}
export interface Textbox extends Control {
  type: "textbox";
  value: string;
  placeholder: string;
  style: string;
  live: boolean;
}
export interface Code {
  type: "code";
  label: string;
  text: string;
}
export interface Copy {
  type: "copy";
  text: string;
  content: string;
}
export interface Download {
  type: "download";
  text: string;
  name: string;
  /** Asks for the file. `done` is sent once a screen has brought its blob as `content`, or a `failure`. */
  action: Action;
  done: Action;
  content: string | null;
  failure: string;
}
export interface Working {
  type: "working";
  text: string;
  cancel: Action | null;
}
export interface Titled {
  type: "titled";
  text: string;
  subtitle: string;
}
export interface Shaded {
  type: "shaded";
  text: string;
  strength: number;
}
export interface Interval {
  type: "interval";
  places: [number, number, number];
  ghost: number | null;
  label: string;
}
export type Cell = string | Node;
export interface Row {
  cells: Cell[];
  key: string;
  style: string;
  tag: string | null;
  about?: About;
}
export interface Table {
  type: "table";
  label: string;
  headings: string[];
  rows: Row[];
  words: number[];
}
export interface Drag {
  action: Action;
  value: number;
  low: number;
  high: number;
  /** Of an arrow key. */
  step: number;
}
export interface Choice {
  at: number;
  action: Action;
}
export interface Handle {
  number: number;
  x: number;
  y: number;
}
export interface Grips {
  /** The action that takes a handle's number and its new x and y. */
  drag: string;
  /** The action that makes a row a handle, if any row can be one. */
  choose: string | null;
  handles: Handle[];
  /** How far an arrow key must move a handle that snaps. */
  leastRise: number;
}
export interface Figure {
  key: string;
  id: string;
  label: string;
  title: string;
  /** The start of the title, which stays while the numbers after it change. */
  subject: string;
  about?: About;
  /** Of x and y, also where the plot leaves them to its neighbours. */
  axisLabels: [string, string];
  plot: string;
  overlays?: string;
  highlights?: string | null;
  shape: number;
  lines: number;
  linked: boolean;
  /** What a click on a point does, if not to select its one row. */
  pick?: Action;
  drag?: Drag;
  grips?: Grips;
  /** Marks over the plot that change without it. */
  moving?: string;
  /** When a screen brings a new one, the marks travel to their places. */
  pose?: string | null;
  /** A click on the plot takes the one whose place along x is nearest. */
  choices?: Choice[];
  button?: Button;
}
export interface LegendEntry {
  text: string;
  color: Color;
  action?: Action;
  hint?: string;
  marked?: boolean;
}
export interface Figures {
  type: "figures";
  size: string;
  columns: number | null;
  figures: Figure[];
  legend: LegendEntry[];
  legendTitle: string;
  caption: string;
  status: string;
  /** Buttons that sit in the plot's corners. */
  tools?: Button[];
  /** What replaces the caption while a table row with that tag is pointed at. */
  readings?: Record<string, string>;
}

export type Node = (
  | Box
  | Card
  | Disclosure
  | Words
  | Awaited
  | Checkbox
  | Select
  | Button
  | Textbox
  | Code
  | Copy
  | Download
  | Working
  | Titled
  | Shaded
  | Interval
  | Table
  | Figures
) & { key?: string | null };

export interface Root {
  header: Node | null;
  sidebar: Node | null;
  tabs: string[];
  tab: string;
  toolbar: Node | null;
  notice: string;
  cards: Node[];
  notes: Node | null;
  selection: Node | null;
  presentation: boolean;
  /** In pixels. Without it, the explorer fits the height that is in view. */
  height: number | null;
}
