import { createContext } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { LIGHT, type Theme } from "../draw/theme";
import { keyOf, type Link, Signal } from "../link/link";
import type { About, Action, Node } from "../nodes";
import { figuresIn, Renderer } from "./renderer";

export interface Pointed {
  row: number;
  /** Where the pointer is in the window, and what the plot's axes say there. */
  x: number;
  y: number;
  readings: [string, string][];
}

/** Typed text that the model does not use. */
export interface Draft {
  label: string;
  inUse: string;
  apply(): void;
  discard(): void;
}

export interface Enlargement {
  key: string;
  subject: string;
}

const REMARK_MS = 8000;

/** What the parts of one view share. Hovering goes through signals, so that it never renders the whole tree. */
export class Scope {
  theme: Theme = LIGHT;
  isPresenting = false;
  /** How much larger than usual the text is. */
  zoom = 1;
  tag: string | null = null;
  /** The predictor or coefficient that was last clicked or pointed at, and how often that has been set. */
  subject: About = [];
  subjectSerial = 0;
  enlarged: Enlargement | null = null;
  showsRows = true;
  /** Whether the last selection was made low in the panel, where the selected rows would cover it. */
  selectedLow = false;
  remark = "";
  readonly drafts = new Map<object, Draft>();
  readonly renderer = new Renderer(this);
  readonly pointed = new Signal<Pointed | null>();
  readonly tagged = new Signal<void>();
  readonly followed = new Signal<void>();
  readonly remarked = new Signal<void>();
  private opener: HTMLElement | null = null;
  private remarkTimer = 0;

  constructor(
    readonly link: Link,
    readonly root: HTMLElement,
    private update: () => void,
  ) {}

  setTag(tag: string | null): void {
    this.tag = tag;
    this.tagged.emit();
  }

  /** For a click: the panels follow along with the screen that answers it. */
  setSubject(subject: About): void {
    this.subject = subject;
    this.subjectSerial++;
  }

  follow(subject: About): void {
    if (subject[0] !== this.subject[0] && this.lacksPanelOf(subject)) this.link.act(["follow", subject[0]]);
    this.setSubject(subject);
    this.followed.emit();
  }

  /** The kernel sends a long list of small panels a page at a time. */
  lacksPanelOf([name]: About): boolean {
    const lacks = (card: Node) =>
      card.type === "card" &&
      card.role === "panels" &&
      card.controls.some((control) => control.type === "box" && control.style === "pager") &&
      !figuresIn([card]).some(({ figures }) => figures.some(({ about }) => about?.includes(name)));
    return !this.link.refusal(["follow", name]) && this.link.screen.root.cards.some(lacks);
  }

  enlarge(enlarged: Enlargement | null, opener: HTMLElement | null = null): void {
    this.enlarged = enlarged;
    this.update();
    if (!enlarged) this.opener?.focus({ preventScroll: true });
    this.opener = opener;
  }

  showRows(on: boolean): void {
    this.showsRows = on;
    this.update();
  }

  setDraft(owner: object, draft: Draft | null): void {
    if (draft?.inUse === this.drafts.get(owner)?.inUse) return;
    if (draft) this.drafts.set(owner, draft);
    else this.drafts.delete(owner);
    this.remarked.emit();
  }

  /** Say something in the message bar for a while. */
  say(remark: string): void {
    this.remark = remark;
    this.remarked.emit();
    clearTimeout(this.remarkTimer);
    if (remark) this.remarkTimer = window.setTimeout(() => this.say(""), REMARK_MS);
  }
}

export const ScopeContext = createContext<Scope>(undefined as never);
export const useScope = (): Scope => useContext(ScopeContext);

/** Render again whenever `signal` is emitted. */
export function useSignal(signal: Signal<void>): void {
  const [, setCount] = useState(0);
  useLayoutEffect(() => signal.on(() => setCount((count) => count + 1)), []);
}

// Long enough that a pointer on its way to the small panels does not change them.
const FOLLOW_MS = 180;

/** Makes the handlers by which the small panels follow an element that the pointer rests on. */
export function useFollowing() {
  const scope = useScope();
  const timer = useRef(0);
  const cancel = () => clearTimeout(timer.current);
  useEffect(() => cancel, []);
  return (subject: About) => ({
    onMouseEnter: () => {
      cancel();
      timer.current = window.setTimeout(() => scope.follow(subject), FOLLOW_MS);
    },
    onMouseLeave: cancel,
  });
}

// A pointer that only crosses a control should not set the kernel to work.
const DWELL_MS = 25;

/** Handlers that have the screens for `actions` fetched while the pointer or the focus rests on a control. */
export function useFetchAhead(actions: Action[]) {
  const { link, renderer } = useScope();
  const state = useRef({ timer: 0, isResting: false, actions }).current;
  state.actions = actions;
  useEffect(() => {
    if (!state.isResting) return;
    renderer.discard();
    link.expect(state.actions);
  }, [keyOf(actions)]);
  const arrive = () => {
    clearTimeout(state.timer);
    state.timer = window.setTimeout(() => {
      state.isResting = true;
      renderer.discard();
      link.expect(state.actions);
    }, DWELL_MS);
  };
  const leave = () => {
    clearTimeout(state.timer);
    if (state.isResting) link.expect([]);
    state.isResting = false;
  };
  const onFocusIn = (event: FocusEvent) => (event.target as Element).matches(":focus-visible") && arrive();
  return { onPointerEnter: arrive, onPointerLeave: leave, onFocusIn, onFocusOut: leave };
}

export const classes = (...names: (string | false | null | undefined)[]): string =>
  names
    .flatMap((name) => (name ? name.split(" ") : []))
    .map((name) => `lmw-${name}`)
    .join(" ");
