// The bar beneath every tab. Its place has one height, and what is longer opens over the content, so nothing moves.
import { useState } from "preact/hooks";
import type * as nodes from "../nodes";
import { classes, useScope, useSignal } from "./scope";
import { View, views } from "./tree";

function linesOf(node: nodes.Node | null): string[] {
  if (node?.type === "paragraph") return [node.text];
  return node && "children" in node ? node.children.flatMap(linesOf) : [];
}

export function MessageBar() {
  const scope = useScope();
  const { link } = scope;
  useSignal(scope.remarked);
  const { root, error } = link.screen;
  const [showsNotes, setShowsNotes] = useState(false);
  const notes = linesOf(root.notes);
  const selection = root.selection?.type === "card" ? root.selection : null;
  const drafts = [...scope.drafts.values()];
  const hasMessage = Boolean(error || link.status || root.notice || scope.remark || drafts.length);
  const isBare = !root.toolbar && !selection && !notes.length;
  return (
    <div
      class={classes(
        "bar",
        isBare && (hasMessage ? "passing" : "empty"),
        (hasMessage || notes.length > 0) && "speaking",
      )}
    >
      <div class="lmw-bar-line">
        {root.toolbar && <View node={root.toolbar} />}
        {selection && (
          <div class="lmw-toolbar">
            <button
              type="button"
              class="lmw-disclosure"
              aria-expanded={scope.showsRows}
              onClick={() => scope.showRows(!scope.showsRows)}
            >
              {selection.title}
            </button>
            {scope.showsRows && views(selection.controls)}
          </div>
        )}
        <div class="lmw-messages">
          {error && (
            <p class="lmw-error" role="alert">
              {error}
            </p>
          )}
          <div role="status">
            {link.status && <p class="lmw-refusal">{link.status}</p>}
            {root.notice && <p class="lmw-notice">{root.notice}</p>}
            {scope.remark && <p class="lmw-refusal">{scope.remark}</p>}
            {drafts.map(({ label, inUse, apply, discard }) => (
              <p key={label} class="lmw-refusal lmw-unapplied">
                <span title={inUse}>
                  {label} not applied. In use: {inUse || "none"}
                </span>
                <button type="button" class="lmw-button lmw-link" aria-label={`Apply ${label}`} onClick={apply}>
                  Apply
                </button>
                <button type="button" class="lmw-button lmw-link" aria-label={`Discard ${label}`} onClick={discard}>
                  Discard
                </button>
              </p>
            ))}
          </div>
          {notes.length > 0 && showsNotes && root.notes && <View node={root.notes} />}
        </div>
        {notes.length > 0 && (
          <button
            type="button"
            class={classes("disclosure notes-summary", !hasMessage && !showsNotes && "grow")}
            aria-expanded={showsNotes}
            onClick={() => setShowsNotes(!showsNotes)}
          >
            {!hasMessage && !showsNotes && <span>{notes.join(" ")}</span>}
            <b>{notes.length === 1 ? "1 note" : `${notes.length} notes`}</b>
          </button>
        )}
      </div>
    </div>
  );
}
