import { useLayoutEffect, useRef } from "preact/hooks";
import type * as nodes from "../nodes";
import { Figures } from "./figures";
import { figuresIn, groupOf } from "./renderer";
import { type Enlargement, useScope } from "./scope";

/** The plot as the current model has it, or null if it has gone. The facets of one plot stay together. */
function enlargedIn(cards: nodes.Node[], { key, subject }: Enlargement): nodes.Figures | null {
  const group = figuresIn(cards).find(({ figures }) => figures.some((each) => groupOf(each.key) === groupOf(key)));
  if (!group) return null;
  const chosen = group.figures.filter(
    (figure) => group.size === "large" || (figure.about ? figure.subject === subject : figure.key === key),
  );
  if (!chosen.length) return null;
  const figures = chosen.map((figure) => ({ ...figure, key: `enlarged ${figure.key}` }));
  return { ...group, figures, size: "large", columns: null };
}

/** The enlarged plot, if any. Where a click has turned the small panels to another page, its own is asked for again. */
export function useEnlarged(cards: nodes.Node[]): nodes.Figures | null {
  const scope = useScope();
  const state = useRef({ shown: null as nodes.Figures | null, hasAsked: false }).current;
  const current = scope.enlarged && enlargedIn(cards, scope.enlarged);
  const about = scope.enlarged && state.shown?.figures[0].about;
  if (!current && about && scope.lacksPanelOf(about)) {
    const action = ["follow", about[0]];
    const isComing = !state.hasAsked || scope.link.isUnanswered(action);
    if (!state.hasAsked) queueMicrotask(() => scope.link.act(action));
    state.hasAsked = true;
    if (isComing) return state.shown;
  }
  Object.assign(state, { shown: current, hasAsked: false });
  if (!current) scope.enlarged = null;
  return current;
}

/** Takes the place of the tab's content, so the controls go on working. */
export function Enlarged({ node }: { node: nodes.Figures }) {
  const scope = useScope();
  const back = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => back.current?.focus({ preventScroll: true }), []);
  return (
    <div class="lmw-enlarged lmw-card">
      <div class="lmw-card-head">
        <h3>{node.figures[0].label.split(": ")[0]}</h3>
        <button ref={back} type="button" class="lmw-button" onClick={() => scope.enlarge(null)}>
          Back to all plots
        </button>
      </div>
      <Figures node={node} />
    </div>
  );
}
