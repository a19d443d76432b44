// The browser's side of lmwidgets/explorer/channel.py, which describes the conversation.
import type { Action, Working } from "../nodes";
import { afterPaint, keyOf, Link, type RowFacts } from "./link";
import { Prefetched, type PrefetchReply } from "./prefetch";
import { nodesIn, readMessage, type Screen } from "./wire";

interface HostSignal {
  connect(slot: () => void): void;
  disconnect(slot: () => void): void;
}

interface Kernel {
  status: string;
  statusChanged?: HostSignal;
  connectionStatus?: "connected" | "connecting" | "disconnected";
  connectionStatusChanged?: HostSignal;
  reconnect?(): Promise<void>;
}

export interface WidgetModel {
  get(name: "_frame"): DataView;
  on(event: string, listener: (message: Reply, buffers: DataView[]) => void): void;
  send(message: object): void;
  widget_manager?: { kernel?: Kernel | null };
}

type Reply =
  | { kind: "hello"; request: number; serial: number }
  | { kind: "frame" }
  | { kind: "progress"; share: number | null }
  | ({ kind: "row" } & RowFacts)
  | PrefetchReply;

interface Published extends Screen {
  version: number;
  serial: number;
  acknowledged: Record<string, number>;
}

interface Click {
  number: number;
  action: Action;
}

const PATIENCE_MS = 1500;
const LONGEST_PATIENCE_MS = 10_000;
const POLL_MS = 120;
const DRAG_MS = 100;
const GONE = ["dead", "restarting", "autorestarting", "terminating"];
const NO_KERNEL = "The controls need a running kernel. Run the cell again to use them.";
const NO_CONNECTION = "The connection to the kernel is lost. Your clicks are kept until it is back.";

export class Live extends Link {
  screen: Screen;
  private published: Published;
  private prefetched: Prefetched;
  private readonly client = Math.random().toString(36).slice(2);
  private unanswered: Click[] = [];
  private clicks = 0;
  /** The number of the click whose screen is on its way, or 0. */
  private awaited = 0;
  /** The number of the click whose prefetched screen is showing, or 0. */
  private ahead = 0;
  /** How many messages that need an answer have been sent. */
  private requests = 0;
  private expected: Action[] = [];
  private hasAnswered = false;
  private isGone = false;
  private watchdog = 0;
  private poller = 0;
  private dragTimer = 0;

  constructor(private model: WidgetModel) {
    super();
    this.screen = this.published = readMessage<Published>(model.get("_frame"))[0];
    this.prefetched = new Prefetched(this.published.version, this.send);
    model.on("change:_frame", () => this.receiveScreen(model.get("_frame")));
    model.on("msg:custom", (reply, buffers) => this.receive(reply, buffers));
    this.kernel?.statusChanged?.connect(this.watchKernel);
    this.kernel?.connectionStatusChanged?.connect(this.watchConnection);
  }

  private get kernel(): Kernel | null | undefined {
    return this.model.widget_manager?.kernel;
  }

  private get isConnected(): boolean {
    return (this.kernel?.connectionStatus ?? "connected") === "connected";
  }

  get isBusy(): boolean {
    return !this.refusal() && (this.unanswered.length > 0 || Boolean(this.screen.pending));
  }

  /** Called when a view appears. A page with no kernel never gets the answer. */
  greet(): void {
    if (!this.hasAnswered) this.sayHello();
  }

  close(): void {
    this.isGone = true;
    for (const timer of [this.watchdog, this.poller, this.dragTimer]) clearTimeout(timer);
    this.kernel?.statusChanged?.disconnect(this.watchKernel);
    this.kernel?.connectionStatusChanged?.disconnect(this.watchConnection);
  }

  act(action: Action): void {
    const ready = this.unanswered.length ? undefined : this.prefetched.get(action);
    const last = this.unanswered.at(-1)?.action;
    // Of a control's many values, only the latest is worth sending again.
    const supersedes = last && (action[0] === "set" || action[0] === "hold") && sameControl(last, action.slice(0, -1));
    if (supersedes) this.unanswered.pop();
    this.unanswered.push({ number: ++this.clicks, action });
    clearTimeout(this.poller);
    if (ready) {
      this.showAhead(ready);
      return;
    }
    if (!this.awaited) this.sendClicks({ draw: true });
    else if (supersedes && action[0] === "hold") this.dragTimer ||= window.setTimeout(() => this.sendClicks(), DRAG_MS);
    else this.sendClicks();
    this.sent.emit();
  }

  /** One place is on its way at a time, and the newest goes when it is answered, so a drag never queues up. */
  drag(action: Action): void {
    const last = this.unanswered.at(-1)?.action;
    if (last && keyOf(last.slice(0, -2)) === keyOf(action.slice(0, -2))) this.unanswered.pop();
    this.unanswered.push({ number: ++this.clicks, action });
    clearTimeout(this.poller);
    if (!this.awaited) this.sendClicks({ draw: true });
    this.sent.emit();
  }

  /** The kernel hears of the click at once, but draws only when the browser no longer needs the processor. */
  private showAhead(screen: Screen): void {
    this.ahead = this.awaited = this.clicks;
    this.screen = screen;
    afterPaint(() => this.sendClicks({ draw: true }));
    this.changed.emit();
    this.sendClicks();
  }

  refusal(): string {
    return this.status === NO_KERNEL ? "needs a kernel" : "";
  }

  intended(action: Action): unknown {
    return this.unanswered.findLast((click) => sameControl(click.action, action))?.action.at(-1);
  }

  isUnanswered(action: Action): boolean {
    return this.unanswered.some((click) => keyOf(click.action) === keyOf(action));
  }

  expect(actions: Action[]): void {
    this.expected = actions;
    for (const screen of actions.flatMap((action) => this.prefetched.get(action) ?? [])) this.fetchedAhead.emit(screen);
    if (!this.unanswered.length && !this.status) this.prefetched.fetch(actions);
  }

  /** Guesses come last: after clicks, and after whatever the screen still lacks. */
  lookAround(): void {
    if (!this.hasAnswered || this.isBusy || this.isDragging || this.status || document.hidden) return;
    this.prefetched.guess(() => [...this.lookouts].flatMap((actionsInSight) => actionsInSight()));
  }

  describe(row: number): void {
    if (!this.status) this.send({ kind: "row", row });
  }

  private sendClicks({ draw } = { draw: false }): void {
    clearTimeout(this.dragTimer);
    this.dragTimer = 0;
    if (!this.unanswered.length) return;
    if (draw) this.awaited = this.clicks;
    const numbers = this.unanswered.map((click) => click.number);
    const actions = this.unanswered.map((click) => click.action);
    this.ask({ kind: "act", client: this.client, numbers, actions, draw });
  }

  private send = (message: object): void => {
    try {
      this.model.send(message);
    } catch {
      // The host throws once the kernel is shut down.
      this.isGone = true;
      this.setStatus(NO_KERNEL);
    }
  };

  private ask(message: object): void {
    this.watchdog ||= window.setTimeout(() => this.worry(PATIENCE_MS), PATIENCE_MS);
    this.send({ ...message, request: ++this.requests });
  }

  private sayHello(): void {
    this.ask({ kind: "hello" });
  }

  /** Say why there is no answer, and keep asking: a busy kernel cannot be told from a message that was lost. */
  private worry(waited: number): void {
    if (this.isGone) return;
    this.setStatus(this.reasonForSilence());
    const patience = Math.min(2 * waited, LONGEST_PATIENCE_MS);
    this.watchdog = window.setTimeout(() => this.worry(patience), patience);
    if (this.isConnected) this.sayHello();
    // Jupyter gives up after about two minutes, which is less than a laptop sleeps.
    else if (this.kernel?.connectionStatus === "disconnected" && this.unanswered.length) {
      this.kernel.reconnect?.().catch(() => {});
    }
  }

  private reasonForSilence(): string {
    const { kernel } = this;
    if (!this.isConnected) return NO_CONNECTION;
    if (kernel?.status === "busy") return "The kernel is busy. Your clicks are kept until it is free.";
    // Only Jupyter's own hosts tell the kernel's status. Elsewhere, silence may just as well be a busy kernel.
    const isMissing = kernel === null || (kernel?.status === "idle" && !this.hasAnswered);
    return isMissing ? NO_KERNEL : "Waiting for the kernel. If it has stopped, run the cell again.";
  }

  private watchKernel = (): void => {
    this.isGone ||= GONE.includes(this.kernel?.status ?? "dead");
    if (this.isGone) this.setStatus(NO_KERNEL);
  };

  /** Jupyter holds what is sent while it reconnects, so clicks that may be lost get in line before any later cell. */
  private watchConnection = (): void => {
    if (this.isGone) return;
    this.sendClicks();
    if (this.isConnected) this.sayHello();
  };

  private setStatus(status: string): void {
    const next = this.isGone ? NO_KERNEL : status;
    if (next === this.status) return;
    this.status = next;
    this.changed.emit();
  }

  private heard(): void {
    this.hasAnswered = true;
    if (this.awaited) return;
    clearTimeout(this.watchdog);
    this.watchdog = 0;
    this.setStatus("");
  }

  private receiveScreen(bytes: DataView): void {
    if (!bytes.byteLength) return;
    const [screen] = readMessage<Published>(bytes);
    if (screen.serial <= this.published.serial) return;
    const isNewState = screen.version !== this.published.version;
    if (isNewState) this.prefetched = new Prefetched(screen.version, this.send);
    else if (this.unanswered.length) this.prefetched.stopWaiting();
    this.published = screen;
    const answered = screen.acknowledged[this.client] ?? 0;
    this.unanswered = this.unanswered.filter((click) => click.number > answered);
    if (answered >= this.awaited) this.awaited = 0;
    // A fuller screen of the state before the click must not replace the one that was fetched for it.
    if (answered >= this.ahead || isNewState) this.ahead = 0;
    if (!this.ahead) this.screen = screen;
    this.progress = null;
    this.heard();
    if (!this.awaited) this.sendClicks({ draw: true });
    this.changed.emit();
    afterPaint(() => {
      if (isNewState) this.expect(this.expected);
      this.carryOn();
    });
  }

  private receive(reply: Reply, buffers: DataView[]): void {
    if (reply.kind === "hello") this.receiveHello(reply.request, reply.serial);
    else if (reply.kind === "frame") {
      this.heard();
      this.receiveScreen(buffers[0]);
    } else if (reply.kind === "progress") this.receiveProgress(reply.share);
    else if (reply.kind === "row") this.described.emit(reply);
    else if (reply.kind === "peek" || reply.kind === "enough" || reply.kind === "interrupted") {
      this.prefetched.receive(reply, buffers);
      const isExpected = reply.kind === "peek" && this.expected.some((each) => keyOf(each) === keyOf(reply.action));
      const screen = isExpected && this.prefetched.get(reply.action);
      if (screen) this.fetchedAhead.emit(screen);
      this.lookAround();
    }
  }

  /** The kernel answers in order, so what was asked before the last hello and is still unanswered has been lost. */
  private receiveHello(request: number, serial: number): void {
    if (request !== this.requests) return;
    this.heard();
    this.prefetched.stopWaiting();
    if (this.unanswered.length) this.sendClicks({ draw: true });
    else if (serial > this.published.serial) this.ask({ kind: "poll", serial: this.published.serial });
    else this.carryOn();
  }

  private receiveProgress(share: number | null): void {
    this.heard();
    clearTimeout(this.poller);
    this.poller = window.setTimeout(() => this.poll(), POLL_MS);
    if (share === this.progress) return;
    this.progress = share;
    this.changed.emit();
  }

  /** Once a screen is painted, complete it or prepare for the next. */
  private carryOn(): void {
    if (this.unanswered.length) return;
    // A kernel with no threads hears nothing while it searches. With this in hand, Cancel shows at once all the same.
    const cancels = nodesIn<Working>(this.published.root, "working").flatMap(({ cancel }) => (cancel ? [cancel] : []));
    this.prefetched.fetch(cancels);
    this.poll();
    this.lookAround();
  }

  private poll(): void {
    clearTimeout(this.poller);
    if (this.published.pending && !this.unanswered.length) this.ask({ kind: "poll", serial: this.published.serial });
  }
}

function sameControl(sent: Action, control: Action): boolean {
  return sent.length === control.length + 1 && control.every((part, at) => part === sent[at]);
}
