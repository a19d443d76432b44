import { createContext } from "preact";
import { useContext, useEffect, useRef } from "preact/hooks";
import { LIGHT, type Theme } from "../draw/theme";
import { keyOf, type Link, Signal } from "../link/link";
import type { Action } from "../nodes";
import { Darkroom } from "./darkroom";

export interface Pointed {
  row: number;
  /** Where the pointer is in the window, and what the plot's axes say there. */
  x: number;
  y: number;
  readings: [string, string][];
}

/** What the parts of one view share. Hovering goes through signals, so that it never renders the whole tree. */
export class Scope {
  theme: Theme = LIGHT;
  isPresenting = false;
  tag: string | null = null;
  readonly darkroom = new Darkroom(this);
  readonly pointed = new Signal<Pointed | null>();
  readonly tagged = new Signal<void>();

  constructor(readonly link: Link) {}

  setTag(tag: string | null): void {
    this.tag = tag;
    this.tagged.emit();
  }
}

export const ScopeContext = createContext<Scope>(undefined as never);
export const useScope = (): Scope => useContext(ScopeContext);

// A pointer that only crosses a control should not set the kernel to work.
const DWELL_MS = 25;

/** Handlers that have the frames for `actions` fetched while the pointer or the focus rests on a control. */
export function useFetchAhead(actions: Action[]) {
  const { link, darkroom } = useScope();
  const state = useRef({ timer: 0, isResting: false, actions }).current;
  state.actions = actions;
  useEffect(() => {
    if (!state.isResting) return;
    darkroom.discard();
    link.expect(state.actions);
  }, [keyOf(actions)]);
  const arrive = () => {
    clearTimeout(state.timer);
    state.timer = window.setTimeout(() => {
      state.isResting = true;
      darkroom.discard();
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
