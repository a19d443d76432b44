import { useLayoutEffect, useRef } from "preact/hooks";
import type * as nodes from "../nodes";
import { Figures } from "./figures";
import { figuresIn, groupOf } from "./renderer";
import { type Enlargement, useScope } from "./scope";

/** The plot as the current model has it, or null if it has gone. The facets of one plot stay together. */
export function enlargedIn(cards: nodes.Node[], { key, subject }: Enlargement): nodes.Figures | null {
  const group = figuresIn(cards).find(({ figures }) => figures.some((each) => groupOf(each.key) === groupOf(key)));
  if (!group) return null;
  const chosen = group.figures.filter(
    (figure) => group.size === "large" || (figure.about ? figure.subject === subject : figure.key === key),
  );
  if (!chosen.length) return null;
  const figures = chosen.map((figure) => ({ ...figure, key: `enlarged ${figure.key}` }));
  return { ...group, figures, size: "large", columns: null };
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
