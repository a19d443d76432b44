import { Component } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { regainFocus } from "../host/keys";
import { afterPaint, type RowFacts } from "../link/link";
import type { Node } from "../nodes";
import { Press } from "./controls";
import { Enlarged, useEnlarged } from "./enlarged";
import { MessageBar } from "./messages";
import { Cards } from "./overview";
import { classes, type Pointed, useScope } from "./scope";
import { View, views } from "./tree";

export function App({ present }: { present: (on: boolean) => void }) {
  const { link, isPresenting, root: element } = useScope();
  const { root } = link.screen;
  const id = useId();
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
        {root.sidebar && <Sidebar node={root.sidebar} root={element} isPaused={link.isDragging} />}
        <div class="lmw-main">
          {root.tabs.length > 0 && <Tabs panel={id} />}
          <Content id={id} />
          <MessageBar />
        </div>
      </div>
      <Tooltip />
    </>
  );
}

function Content({ id }: { id: string }) {
  const scope = useScope();
  const { root } = scope.link.screen;
  const panel = root.tabs.length > 0 && { role: "tabpanel" as const, "aria-label": `${root.tab} tab` };
  const enlarged = useEnlarged(root.cards);
  const selected = scope.showsRows && root.selection?.type === "card" ? root.selection.children : null;
  const lines = selected?.find((child) => child.type === "table")?.rows.length ?? 1;
  return (
    <div
      class={classes("content", selected && (scope.selectedLow ? "rows-above" : "rows-below"))}
      style={{ "--selected-rows": lines }}
      id={id}
      {...panel}
    >
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll the content */}
      <div class="lmw-pane" key={root.tab} inert={Boolean(enlarged)} tabIndex={0}>
        <Cards cards={root.cards} />
      </div>
      {enlarged && <Enlarged node={enlarged} />}
      {selected && <div class="lmw-card lmw-selected-rows">{views(selected)}</div>}
    </div>
  );
}

/** The results of a click are painted first. The controls, which already show the click itself, follow. */
class Sidebar extends Component<{ node: Node; root: HTMLElement; isPaused: boolean }> {
  private isWaiting = false;

  shouldComponentUpdate({ isPaused }: { isPaused: boolean }): boolean {
    if (isPaused) return false;
    if (!this.isWaiting) {
      afterPaint(() => {
        this.isWaiting = false;
        const { root } = this.props;
        const hadFocus = root.matches(":focus-within");
        this.forceUpdate(() => hadFocus && regainFocus(root));
      });
    }
    this.isWaiting = true;
    return false;
  }

  render() {
    // When a click shortens the list, it must not slide down under the pointer.
    const hold = ({ currentTarget: side }: { currentTarget: HTMLElement }) =>
      side.style.setProperty("--held", side.scrollTop ? `${side.scrollTop + side.clientHeight}px` : null);
    return (
      <div
        class="lmw-side"
        onPointerDown={hold}
        onPointerLeave={(event) => event.currentTarget.style.removeProperty("--held")}
      >
        <View node={this.props.node} />
      </div>
    );
  }
}

function Tabs({ panel }: { panel: string }) {
  const { link } = useScope();
  const { tabs, tab: current } = link.screen.root;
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
          repeatable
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
