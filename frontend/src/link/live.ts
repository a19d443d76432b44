// The browser's side of lmwidgets/explorer/channel.py.
import type { Action } from "../nodes";
import { afterPaint, keyOf, Link, type RowFacts } from "./link";
import { readMessage, type Screen } from "./wire";

interface Kernel {
  status: string;
  statusChanged?: { connect(slot: () => void): void; disconnect(slot: () => void): void };
}

export interface WidgetModel {
  get(name: "_frame"): DataView;
  on(event: string, listener: (message: Reply, buffers: DataView[]) => void): void;
  send(message: object): void;
  widget_manager?: { kernel?: Kernel | null };
}

type Reply =
  | { kind: "hello" | "frame" }
  | { kind: "progress"; share: number | null }
  | { kind: "peek"; version: number; action: Action }
  | ({ kind: "row" } & RowFacts);

interface Published extends Screen {
  version: number;
  serial: number;
  acknowledged: Record<string, number>;
}

const PATIENCE_MS = 1500;
const POLL_MS = 120;
const GONE = ["dead", "restarting", "autorestarting", "terminating"];
const NO_KERNEL = "The controls need a running kernel. Run the cell again to use them.";

export class Live extends Link {
  screen: Screen;
  private published: Published;
  private readonly client = Math.random().toString(36).slice(2);
  private unanswered: Action[] = [];
  private inFlight = 0;
  private answered = 0;
  private fetched = new Map<string, Screen>();
  private expected: Action[] = [];
  private isAhead = false;
  private hasAnswered = false;
  private isGone = false;
  private watchdog = 0;
  private poller = 0;

  constructor(private model: WidgetModel) {
    super();
    this.screen = this.published = readMessage<Published>(model.get("_frame"))[0];
    model.on("change:_frame", () => this.receiveScreen(model.get("_frame")));
    model.on("msg:custom", (reply, buffers) => this.receive(reply, buffers));
    this.kernel?.statusChanged?.connect(this.watchKernel);
  }

  private get kernel(): Kernel | null | undefined {
    return this.model.widget_manager?.kernel;
  }

  get isBusy(): boolean {
    return !this.refusal() && (this.unanswered.length > 0 || Boolean(this.screen.pending));
  }

  /** Called when a view appears. A page with no kernel never gets the answer. */
  greet(): void {
    if (!this.hasAnswered) this.ask({ kind: "hello" });
  }

  close(): void {
    clearTimeout(this.watchdog);
    clearTimeout(this.poller);
    this.kernel?.statusChanged?.disconnect(this.watchKernel);
  }

  act(action: Action): void {
    const ahead = this.unanswered.length ? undefined : this.fetched.get(keyOf(action));
    const last = this.unanswered.length - 1;
    // Of a drag's many values, only the latest is worth sending.
    if (
      last >= this.inFlight &&
      (action[0] === "set" || action[0] === "hold") &&
      sameControl(this.unanswered[last], action.slice(0, -1))
    ) {
      this.unanswered.pop();
    }
    this.unanswered.push(action);
    clearTimeout(this.poller);
    if (ahead) {
      this.screen = ahead;
      this.isAhead = true;
      this.changed.emit();
      afterPaint(() => this.flush());
    } else {
      this.flush();
      this.sent.emit();
    }
  }

  refusal(): string {
    return this.status === NO_KERNEL ? "needs a kernel" : "";
  }

  intended(action: Action): unknown {
    return this.unanswered.findLast((sent) => sameControl(sent, action))?.at(-1);
  }

  isUnanswered(action: Action): boolean {
    return this.unanswered.some((sent) => keyOf(sent) === keyOf(action));
  }

  expect(actions: Action[]): void {
    this.expected = actions;
    for (const screen of actions.flatMap((action) => this.fetched.get(keyOf(action)) ?? []))
      this.fetchedAhead.emit(screen);
    const wanted = actions.filter((action) => !this.fetched.has(keyOf(action)));
    if (wanted.length && !this.unanswered.length && !this.status) {
      this.send({ kind: "peek", version: this.published.version, actions: wanted });
    }
  }

  describe(row: number): void {
    if (!this.status) this.send({ kind: "row", row });
  }

  /** Clicks made while others are on their way wait, and then travel together. */
  private flush(): void {
    if (this.inFlight || !this.unanswered.length) return;
    this.inFlight = this.unanswered.length;
    this.ask({ kind: "act", client: this.client, upTo: this.answered + this.inFlight, actions: [...this.unanswered] });
  }

  private send(message: object): void {
    try {
      this.model.send(message);
    } catch {
      // The host throws once the kernel's connection is closed.
      this.isGone = true;
      this.setStatus(NO_KERNEL);
    }
  }

  private ask(message: object): void {
    this.watchdog ||= window.setTimeout(() => this.worry(), PATIENCE_MS);
    this.send(message);
  }

  private worry(): void {
    const { kernel } = this;
    // Only Jupyter's own hosts tell the kernel's status. Elsewhere, silence may just as well be a busy kernel.
    const isMissing = kernel === null || (kernel?.status === "idle" && !this.hasAnswered);
    if (kernel?.status === "busy") this.setStatus("The kernel is busy. Your clicks are kept until it is free.");
    else if (isMissing) this.setStatus(NO_KERNEL);
    else this.setStatus("Waiting for the kernel. If it has stopped, run the cell again.");
  }

  private watchKernel = (): void => {
    this.isGone ||= GONE.includes(this.kernel?.status ?? "dead");
    if (this.isGone) this.setStatus(NO_KERNEL);
  };

  private setStatus(status: string): void {
    const next = this.isGone ? NO_KERNEL : status;
    if (next === this.status) return;
    this.status = next;
    this.changed.emit();
  }

  private heard(): void {
    this.hasAnswered = true;
    if (this.inFlight) return;
    clearTimeout(this.watchdog);
    this.watchdog = 0;
    this.setStatus("");
  }

  private receiveScreen(bytes: DataView): void {
    if (!bytes.byteLength) return;
    const [screen] = readMessage<Published>(bytes);
    if (screen.serial <= this.published.serial) return;
    const isNewState = screen.version !== this.published.version;
    if (isNewState) this.fetched.clear();
    this.published = screen;
    if (this.inFlight && screen.acknowledged[this.client] >= this.answered + this.inFlight) {
      this.unanswered.splice(0, this.inFlight);
      this.answered += this.inFlight;
      this.inFlight = 0;
      this.isAhead = false;
    }
    // A screen from before the click must not replace the one that was fetched ahead for it.
    if (!this.isAhead) this.screen = screen;
    this.progress = null;
    this.heard();
    this.flush();
    this.changed.emit();
    afterPaint(() => {
      this.poll();
      if (isNewState) this.expect(this.expected);
    });
  }

  private receive(reply: Reply, buffers: DataView[]): void {
    this.heard();
    if (reply.kind === "hello") this.poll();
    else if (reply.kind === "frame") this.receiveScreen(buffers[0]);
    else if (reply.kind === "row") this.described.emit(reply);
    else if (reply.kind === "peek" && reply.version === this.published.version) {
      const [screen] = readMessage<Screen>(buffers[0]);
      this.fetched.set(keyOf(reply.action), screen);
      this.fetchedAhead.emit(screen);
    } else if (reply.kind === "progress") {
      clearTimeout(this.poller);
      this.poller = window.setTimeout(() => this.poll(), POLL_MS);
      if (reply.share === this.progress) return;
      this.progress = reply.share;
      this.changed.emit();
    }
  }

  private poll(): void {
    clearTimeout(this.poller);
    if (this.published.pending && !this.unanswered.length) this.ask({ kind: "poll", serial: this.published.serial });
  }
}

function sameControl(sent: Action, control: Action): boolean {
  return sent.length === control.length + 1 && control.every((part, at) => part === sent[at]);
}
