// Screens from the archive that lmwidgets/explorer/page.py writes.
import type { Action, Root } from "../nodes";
import { keyOf, Link } from "./link";
import { type Blobs, readMessage, type Screen } from "./wire";

interface Entry {
  labels?: Record<number, string>;
  parts?: unknown[];
  state?: unknown;
  link?: [source: number, action: string, target: number, withGhost: unknown];
}

interface Place {
  state: number;
  tree: unknown;
}

export class Saved extends Link {
  screen!: Screen;
  private labels: Record<number, string> = {};
  private parts: unknown[] = [];
  private states: unknown[] = [];
  private links = new Map<string, Place>();
  private blobs: Blobs = new Map();
  private past: Place[] = [];
  private future: Place[] = [];
  private place!: Place;

  constructor(archive: Uint8Array) {
    super();
    for (let rest = archive; rest.length; ) {
      const [entry, following] = readMessage<Entry>(rest);
      rest = following;
      Object.assign(this.labels, entry.labels);
      this.parts.push(...(entry.parts ?? []));
      if (entry.state) this.states.push(entry.state);
      for (const [digest, blob] of entry.blobs) this.blobs.set(digest, blob);
      if (entry.link) {
        const [source, action, state, tree] = entry.link;
        this.links.set(source + keyOf(JSON.parse(action)), { state, tree: tree ?? this.states[state] });
      }
    }
    this.goTo({ state: 0, tree: this.states[0] });
  }

  act(action: Action): void {
    const place = this.destination(action);
    if (!place) return;
    if (action[0] === "undo") this.future.push(this.place) && this.past.pop();
    else if (action[0] === "redo") this.past.push(this.place) && this.future.pop();
    else if (action[0] !== "set") {
      this.past.push(this.place);
      this.future = [];
    }
    this.goTo(place);
  }

  refusal(action: Action): string {
    if (this.destination(action)) return "";
    return action[0] === "undo" || action[0] === "redo" ? `nothing to ${action[0]}` : "not in this saved page";
  }

  describe(row: number): void {
    this.described.emit({ row, label: this.labels[row] ?? `at position ${row}`, cells: [], places: {} });
  }

  private destination(action: Action): Place | undefined {
    if (action[0] === "undo") return this.past.at(-1);
    return action[0] === "redo" ? this.future.at(-1) : this.links.get(this.place.state + keyOf(action));
  }

  private goTo(place: Place): void {
    this.place = place;
    this.screen = { root: this.expand(place.tree) as Root, blobs: this.blobs };
    this.changed.emit();
  }

  private expand(value: unknown): unknown {
    if (Array.isArray(value)) return value.map((item) => this.expand(item));
    if (value === null || typeof value !== "object") return value;
    if ("$" in value) return this.expand(this.parts[value.$ as number]);
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.expand(item)]));
  }
}
