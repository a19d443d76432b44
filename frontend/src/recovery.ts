// The browser's side of lmwidgets/explorer/store/recovery.py: a copy of each run's work, in localStorage.

export interface RecoveryModel {
  get(name: "_recovery_key"): string | undefined;
  on(event: "msg:custom", listener: (message: Work | { kind: "" }) => void): void;
  send(message: object): void;
}

interface Work {
  kind: "work";
  run: string;
  text: string;
  replaces: string[];
}

interface Copy {
  name: string;
  key: string;
  run: string;
  time: number;
  text: string;
}

const PREFIX = "lmwidgets work";
// Browsers give a site about five million characters, and the notebook's host needs some too.
const ROOM = 2_000_000;
const MOST_COPIES = 200;
const MOST_RUNS = 10;

/** Latest first. */
function copies(): Copy[] {
  return Object.keys(localStorage)
    .filter((name) => name.startsWith(`${PREFIX}/`))
    .map((name) => {
      const [, key, run, time] = name.split("/");
      return { name, key, run, time: Number(time), text: localStorage.getItem(name) ?? "" };
    })
    .sort((a, b) => b.time - a.time);
}

/** Nothing is removed until the new copy is in, so a full storage loses nothing that it had. */
function store(key: string, { run, text, replaces }: Work): void {
  const others = copies();
  const own = others.find((copy) => copy.key === key && copy.run === run);
  // The clock may be coarse, or have been set back.
  const time = Math.max(Date.now(), (others[0]?.time || 0) + 1);
  localStorage.setItem(`${PREFIX}/${key}/${run}/${time}`, text);
  let [size, count, runs] = [text.length, 1, 1];
  for (const copy of others) {
    const isOfThisCell = copy.key === key;
    const isSuperseded = copy === own || (isOfThisCell && (replaces.includes(copy.run) || copy.text === text));
    const hasRoom = size + copy.text.length <= ROOM && count < MOST_COPIES && !(isOfThisCell && runs >= MOST_RUNS);
    if (isSuperseded || !hasRoom) {
      localStorage.removeItem(copy.name);
      continue;
    }
    size += copy.text.length;
    count++;
    if (isOfThisCell) runs++;
  }
}

export class Recovery {
  private hasGreeted = false;
  private canStore = true;

  constructor(private model: RecoveryModel) {
    model.on("msg:custom", (message) => message.kind === "work" && this.keep(message));
  }

  /** Called when a view appears: tells the kernel what earlier runs of this cell left. */
  greet(): void {
    const key = this.model.get("_recovery_key");
    if (!key || this.hasGreeted) return;
    this.hasGreeted = true;
    let earlier: Copy[] = [];
    try {
      earlier = copies().filter((copy) => copy.key === key);
    } catch {
      // The storage is blocked. That is said once there is work to lose.
    }
    this.send({ kind: "earlier work", runs: Object.fromEntries(earlier.map(({ run, text }) => [run, text])) });
  }

  private keep(work: Work): void {
    const key = this.model.get("_recovery_key");
    if (!key) return;
    const couldStore = this.canStore;
    try {
      store(key, work);
      this.canStore = true;
    } catch {
      this.canStore = false;
    }
    if (this.canStore !== couldStore) this.send({ kind: this.canStore ? "can store" : "cannot store" });
  }

  private send(message: object): void {
    try {
      this.model.send(message);
    } catch {
      // There is no kernel, as the link will say.
    }
  }
}
