import type { Action } from "../nodes";
import type { Screen } from "./wire";

export interface RowFacts {
  row: number;
  label: string;
  cells: [string, string][];
  places: Record<string, [number, number]>;
}

export class Signal<T> {
  private listeners = new Set<(value: T) => void>();

  on(listener: (value: T) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  emit(value: T): void {
    for (const listener of this.listeners) listener(value);
  }
}

/** Where screens come from: a kernel, or a saved page. */
export abstract class Link {
  abstract screen: Screen;
  /** What the user should know about the kernel, if anything. */
  status = "";
  progress: number | null = null;
  /** While a handle is held, nothing is fetched on a guess, and the sidebar waits. */
  isDragging = false;
  readonly changed = new Signal<void>();
  readonly sent = new Signal<void>();
  readonly fetchedAhead = new Signal<Screen>();
  readonly described = new Signal<RowFacts>();
  /** For each view, what lists the actions of the checkboxes that it has in sight. */
  readonly lookouts = new Set<() => Action[]>();

  abstract act(action: Action): void;
  /** Why an action cannot be carried out, or an empty string. */
  abstract refusal(action: Action): string;
  abstract describe(row: number): void;

  /** An action that ends with a handle's new x and y. Only its latest place matters. */
  drag(action: Action): void {
    this.act(action);
  }

  /** Whether more is to come without anything being clicked. */
  get isBusy(): boolean {
    return false;
  }

  /** The pointer or the focus rests on a control that can send these. */
  expect(_actions: Action[]): void {}

  /** Other controls may have come into sight. */
  lookAround(): void {}

  /** The value that a control has sent and that no screen reflects yet. */
  intended(_action: Action): unknown {
    return undefined;
  }

  /** Whether this very action has been sent, and no screen reflects it yet. */
  isUnanswered(_action: Action): boolean {
    return false;
  }
}

export const keyOf = (action: Action): string => JSON.stringify(action);

/** The compositor is still at work for a few frames after the page has painted, and other work would slow it down. */
export function afterPaint(task: () => void): void {
  const painted = new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 50)));
  // A page that is out of sight does not paint.
  const overdue = new Promise((resolve) => setTimeout(resolve, 300));
  Promise.race([painted, overdue]).then(task);
}
