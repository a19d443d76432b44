import { Component } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { afterPaint, type RowFacts } from "../link/link";
import type { Node } from "../nodes";
import { Press } from "./controls";
import { classes, type Pointed, useScope } from "./scope";
import { View, views } from "./tree";

export function App({ present }: { present: (on: boolean) => void }) {
  const { link, isPresenting } = useScope();
  const { root, error } = link.frame;
  const id = useId();
  const panel = root.tabs.length > 0 && { role: "tabpanel" as const, "aria-label": `${root.tab} tab` };
  const label = isPresenting ? "Leave presentation mode" : "Presentation mode";
  return (
    <>
      <div class={classes("top", !root.header && "bare")}>
        {root.header && <View node={root.header} />}
        <button
          type="button"
          class="lmw-button lmw-icon"
          aria-label={label}
          title={label}
          onClick={() => present(!isPresenting)}
        >
          <svg viewBox="0 0 16 16" aria-hidden="true">
            <path d={isPresenting ? "M3 3l10 10M13 3L3 13" : "M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4"} />
          </svg>
        </button>
      </div>
      <div class="lmw-body">
        <Sidebar node={root.sidebar} />
        <div class="lmw-main">
          {root.tabs.length > 0 && <Tabs panel={id} />}
          {root.toolbar && <View node={root.toolbar} />}
          {error && (
            <p class="lmw-error" role="alert">
              {error}
            </p>
          )}
          <div role="status">
            {link.status && <p class="lmw-refusal">{link.status}</p>}
            {root.notice && <p class="lmw-notice">{root.notice}</p>}
          </div>
          <div class="lmw-cards" id={id} {...panel}>
            {views(root.cards)}
          </div>
          {root.selection && <View node={root.selection} />}
          {root.notes && <View node={root.notes} />}
        </div>
      </div>
      <Tooltip />
    </>
  );
}

/** The results of a click are painted first. The controls, which already show the click itself, follow. */
class Sidebar extends Component<{ node: Node | null }> {
  private isWaiting = false;

  shouldComponentUpdate(): boolean {
    if (!this.isWaiting) {
      afterPaint(() => {
        this.isWaiting = false;
        this.forceUpdate();
      });
    }
    this.isWaiting = true;
    return false;
  }

  render() {
    return this.props.node && <View node={this.props.node} />;
  }
}

function Tabs({ panel }: { panel: string }) {
  const { link } = useScope();
  const { tabs, tab: current } = link.frame.root;
  const moveFocus = (event: KeyboardEvent) => {
    const buttons = [...(event.currentTarget as HTMLElement).children] as HTMLElement[];
    const at = buttons.indexOf(event.target as HTMLElement);
    const next = { ArrowRight: (at + 1) % tabs.length, ArrowLeft: at - 1, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    buttons.at(next)?.focus();
    buttons.at(next)?.click();
  };
  return (
    <div class="lmw-tabs" role="tablist" aria-label="Views" onKeyDown={moveFocus}>
      {tabs.map((tab) => (
        <Press
          key={tab}
          action={["set", "tab", tab]}
          isCurrent={tab === current}
          role="tab"
          aria-selected={tab === current}
          aria-controls={panel}
          tabIndex={tab === current ? 0 : -1}
        >
          {tab}
        </Press>
      ))}
    </div>
  );
}

/** The plot's own readings show at once. The row's data replace them when they come. */
function Tooltip() {
  const scope = useScope();
  const anchor = useRef<HTMLDivElement>(null);
  const [pointed, setPointed] = useState<Pointed | null>(null);
  const [facts, setFacts] = useState<RowFacts | null>(null);
  useEffect(() => scope.pointed.on(setPointed), []);
  useEffect(() => scope.link.described.on(setFacts), []);
  const origin = pointed && anchor.current?.getBoundingClientRect();
  const known = facts?.row === pointed?.row ? facts : null;
  const cells = known?.cells.length ? known.cells : (pointed?.readings.filter(([name, value]) => name && value) ?? []);
  return (
    <div class="lmw-anchor" ref={anchor} aria-live="polite">
      {pointed && origin && (
        <div
          class={classes(
            "tooltip",
            pointed.x > origin.right - 260 && "leftwards",
            pointed.y > origin.top - 240 && "upwards",
          )}
          role="tooltip"
          style={{ left: `${pointed.x - origin.left}px`, top: `${pointed.y - origin.top}px` }}
        >
          <strong>{known ? `Row ${known.label}` : "Row"}</strong>
          {cells.map(([name, value]) => (
            <div key={name}>
              <span class="lmw-muted">{name}</span> <span>{value}</span>
            </div>
          ))}
        </div>
      )}
    </div>
  );
}
