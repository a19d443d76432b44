// Screens from the archive that lmwidgets/explorer/page.py writes.
import type { Action, Node, Root, Select } from "../nodes";
import { keyOf, Link } from "./link";
import { Pruner } from "./prune";
import { type Blobs, readMessage, type Screen } from "./wire";

/** A screen whose larger parts are given by their numbers. */
type Stored = Omit<Root, "header" | "sidebar" | "notes" | "cards"> & {
  header: number;
  sidebar: number;
  notes: number;
  cards: number[];
};

/** The parts of screen `to` that show what has changed since the model `from`. */
interface Ghost {
  from: number;
  to: number;
  header: number;
  cards: Record<number, number>;
}

interface Index {
  /** Of each screen. */
  models: number[];
  actions: string[];
  links: [source: number, action: number, target: number, notice: string][];
  visited: [title: string, screen: number][];
}

interface Entry {
  parts: (Node | null)[];
  labels?: Record<number, string>;
  screen?: Stored;
  index?: Index;
  ghost?: Ghost;
}

interface Place {
  screen: number;
  notice?: string;
}

const VISIT = "visit listed";

const isTab = ([name, key]: Action) => name === "set" && key === "tab";

export class Saved extends Link {
  screen!: Screen;
  private labels: Record<number, string> = {};
  private parts: (Node | null)[] = [];
  private screens: Stored[] = [];
  private index!: Index;
  private links = new Map<string, Place>();
  private ghosts = new Map<string, Ghost>();
  private blobs: Blobs = new Map();
  private pruner: Pruner;
  private past: number[] = [];
  private future: number[] = [];
  private current = 0;
  private previousModel: number | undefined;

  constructor(archive: Uint8Array) {
    super();
    for (let rest = archive; rest.length; ) {
      const [entry, following] = readMessage<Entry>(rest);
      rest = following;
      Object.assign(this.labels, entry.labels);
      this.parts.push(...entry.parts);
      for (const [digest, blob] of entry.blobs) this.blobs.set(digest, blob);
      if (entry.screen) this.screens.push(entry.screen);
      if (entry.index) this.index = entry.index;
      if (entry.ghost) this.ghosts.set(`${entry.ghost.from} ${entry.ghost.to}`, entry.ghost);
    }
    const listed = this.index.actions.map((text) => JSON.parse(text) as Action);
    const keys = listed.map(keyOf);
    const leading = new Set<Action>();
    for (const [source, action, screen, notice] of this.index.links) {
      this.links.set(source + keys[action], { screen, notice });
      if (screen !== source) leading.add(listed[action]);
    }
    const actions = [...leading];
    // Undo takes back any click but a tab's, since a button such as "Reveal" may have no other way back.
    const hasHistory = this.index.visited.length > 1 || !actions.every(isTab);
    this.pruner = new Pruner(hasHistory ? [...actions, ["undo"], ["redo"]] : actions);
    this.show("");
  }

  act(action: Action): void {
    const place = this.destination(action);
    if (!place || (place.screen === this.current && action[0] !== "undo" && action[0] !== "redo")) return;
    const [from, { models }] = [this.current, this.index];
    const changesModel = models[place.screen] !== models[from];
    if (action[0] === "undo") {
      this.past.pop();
      this.future.push(from);
    } else if (action[0] === "redo") {
      this.future.pop();
      this.past.push(from);
    } else if (!isTab(action)) {
      this.past.push(from);
      this.future = [];
    }
    if (changesModel) this.previousModel = models[from];
    this.current = place.screen;
    const [wanted, shown] = [this.screens[from].tab, this.screens[place.screen].tab];
    const lacksTab = !isTab(action) && wanted !== shown;
    this.show(lacksTab ? `This saved page does not have the ${wanted} tab of this model.` : (place.notice ?? ""));
  }

  refusal(action: Action): string {
    if (this.destination(action)) return "";
    return action[0] === "undo" || action[0] === "redo" ? `nothing to ${action[0]}` : "not in this saved page";
  }

  describe(row: number): void {
    this.described.emit({ row, label: this.labels[row] ?? `at position ${row}`, cells: [], places: {} });
  }

  private destination(action: Action): Place | undefined {
    if (action[0] === "undo") return this.onThisTab(this.past.at(-1));
    if (action[0] === "redo") return this.onThisTab(this.future.at(-1));
    if (action[0] === VISIT) return action[1] === "" ? undefined : this.onThisTab(Number(action[1]));
    return this.links.get(this.current + keyOf(action));
  }

  private onThisTab(screen: number | undefined): Place | undefined {
    if (screen === undefined) return undefined;
    return this.links.get(screen + keyOf(["set", "tab", this.screens[this.current].tab])) ?? { screen };
  }

  private show(notice: string): void {
    const stored = this.screens[this.current];
    const ghost = this.ghosts.get(`${this.previousModel} ${this.current}`);
    const part = (number: number) => this.pruner.prune(this.parts[number]);
    const tabs = stored.tabs.filter((tab) => tab === stored.tab || this.pruner.leads(["set", "tab", tab]));
    const root: Root = {
      ...stored,
      notice,
      tabs: tabs.length > 1 ? tabs : [],
      header: this.withVisited(part(ghost?.header ?? stored.header)),
      sidebar: part(stored.sidebar),
      notes: part(stored.notes),
      cards: stored.cards.flatMap((card, at) => part(ghost?.cards[at] ?? card) ?? []),
    };
    this.screen = { root, blobs: this.blobs };
    this.changed.emit();
  }

  /** A menu leads to the models that the author visited, since some were typed. */
  private withVisited(header: Node | null): Node | null {
    const { models, visited } = this.index;
    if (header?.type !== "box" || visited.length < 2) return header;
    const others = visited.filter(([, screen]) => models[screen] !== models[this.current]);
    const menu: Select = {
      type: "select",
      label: "Saved models",
      text: "",
      action: [VISIT],
      value: "",
      options: [["", "Saved models"], ...others.map(([title, screen]): [string, string] => [String(screen), title])],
    };
    const box: Node = { type: "box", style: "saved-models", children: [menu], key: "saved models" };
    const children = header.children.map((child) =>
      child.type === "box" && child.style === "history" ? { ...child, children: [box, ...child.children] } : child,
    );
    return { ...header, children };
  }
}
