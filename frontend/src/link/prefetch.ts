// The browser's side of lmwidgets/explorer/prefetch.py.
import type { Action } from "../nodes";
import { keyOf } from "./link";
import { readMessage, type Screen } from "./wire";

export type PrefetchReply =
  { kind: "peek"; version: number; action: Action } | { kind: "enough" | "interrupted"; version: number };

// About as many checkboxes as a large monitor shows. The kernel bounds their time and their size.
const MOST_GUESSES = 24;
const MOST_SCREENS = 2 * MOST_GUESSES;

/** The screens that clicks would give from one state. The next state gets a new one, so that none is ever stale. */
export class Prefetched {
  /** Null where the kernel had none to give. */
  private screens = new Map<string, Screen | null>();
  private asked = new Set<string>();
  private guessesLeft = MOST_GUESSES;

  constructor(
    readonly version: number,
    private send: (message: object) => void,
  ) {}

  get(action: Action): Screen | undefined {
    return this.screens.get(keyOf(action)) ?? undefined;
  }

  /** Ask for these in place of any others, since the user is about to choose one. */
  fetch(actions: Action[]): void {
    const wanted = actions.filter((action) => !this.get(action));
    if (wanted.length) this.ask(wanted, false);
  }

  /** Ask for one more of these. One at a time, so that no click and no cell ever waits behind a queue of them. */
  guess(candidates: () => Action[]): void {
    if (this.asked.size || !this.guessesLeft) return;
    const action = candidates().find((each) => !this.screens.has(keyOf(each)));
    if (!action) return;
    this.guessesLeft--;
    this.ask([action], true);
  }

  /** No answer will come to what has been asked. */
  stopWaiting(): void {
    this.asked.clear();
  }

  receive(reply: PrefetchReply, [bytes]: DataView[]): void {
    if (reply.version !== this.version) return;
    if (reply.kind === "peek") {
      const [oldest] = this.screens.keys();
      if (this.screens.size >= MOST_SCREENS) this.screens.delete(oldest);
      this.screens.set(keyOf(reply.action), bytes ? readMessage<Screen>(bytes)[0] : null);
      this.asked.delete(keyOf(reply.action));
    } else {
      this.stopWaiting();
      // A guess that a cell interrupted does not count, or Run All would use them up.
      this.guessesLeft = reply.kind === "enough" ? 0 : this.guessesLeft + 1;
    }
  }

  private ask(actions: Action[], isGuess: boolean): void {
    this.asked = new Set(actions.map(keyOf));
    this.send({ kind: "peek", version: this.version, actions, isGuess });
  }
}
