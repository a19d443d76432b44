// The Model tab on one screen: the coefficients, the ANCOVA plot, and as many small panels as there is room for.
import { useEffect, useRef, useState } from "preact/hooks";
import { afterPaint } from "../link/link";
import type * as nodes from "../nodes";
import { Figure, Sampled } from "./figures";
import { classes, useScope, useSignal } from "./scope";
import { useSize } from "./size";
import { closest } from "./subject";
import { View, views } from "./tree";

const MOST_PANELS = 3;
// Sizes in em.
const PANEL_WIDTH = 13;
const ROW = 1.85;
const LINE_OF_MEANING = 1.25;
const CHARACTER_OF_MEANING = 0.43;
const TABLE_HEADINGS = 4.2;
const BRIEF_ROW = 1.6;
const LINE_OF_BRIEF_MEANING = 1.15;

interface Parts {
  coefficients: nodes.Card;
  ancova: nodes.Card;
  panels: nodes.Card[];
  search?: nodes.Card;
  others: nodes.Node[];
}

const cardsAs = (cards: nodes.Node[], ...roles: nodes.Card["role"][]) =>
  cards.filter((card): card is nodes.Card => card.type === "card" && roles.includes(card.role));

function partsOf(cards: nodes.Node[]): Parts | null {
  const [coefficients] = cardsAs(cards, "coefficients", "wide coefficients");
  const [[ancova], [search], panels] = [cardsAs(cards, "ancova"), cardsAs(cards, "search"), cardsAs(cards, "panels")];
  if (!coefficients || !ancova || !(panels.length || search)) return null;
  const placed: nodes.Node[] = [coefficients, ancova, search, ...panels];
  return { coefficients, ancova, panels, search, others: cards.filter((card) => !placed.includes(card)) };
}

const isDemonstration = (card: nodes.Node) => card.type === "card" && card.style.split(" ").includes("demo");

/** A whole explorer keeps one height on every tab. A few chosen views are only as tall as they need. */
export const fillsPanel = (root: nodes.Root): boolean =>
  Boolean(root.height) || root.tabs.length > 3 || partsOf(root.cards) !== null || root.cards.some(isDemonstration);

export function Cards({ cards }: { cards: nodes.Node[] }) {
  const parts = partsOf(cards);
  if (!parts) return <div class="lmw-cards">{views(cards)}</div>;
  const table = parts.coefficients.children.find((child) => child.type === "table");
  if (parts.search) {
    return (
      <div class="lmw-stepping">
        <div class="lmw-cards">{views([parts.search, ...parts.others])}</div>
        <div class="lmw-follower">
          <View node={{ ...parts.ancova, style: "ancova" }} />
          <Coefficients card={parts.coefficients} table={table} />
        </div>
      </div>
    );
  }
  const isWide = parts.coefficients.role === "wide coefficients";
  return (
    <>
      <div class={classes("overview", isWide && "wide-table", parts.others.length > 0 && "continued")}>
        <Coefficients card={parts.coefficients} table={table} />
        <View node={{ ...parts.ancova, style: "ancova" }} />
        <div class="lmw-panels">
          {parts.panels.map((card) => (
            <Panels key={card.title} card={card} />
          ))}
        </div>
      </div>
      {parts.others.length > 0 && <div class="lmw-cards">{views(parts.others)}</div>}
    </>
  );
}

/** An estimate, since measuring would force a layout. */
function heightWithMeanings(rows: nodes.Row[], width: number): number {
  let height = TABLE_HEADINGS;
  for (const { cells } of rows) {
    const length = typeof cells[0] === "object" && cells[0].type === "titled" ? cells[0].subtitle.length : 0;
    height += ROW + LINE_OF_MEANING * Math.max(1, Math.ceil((length * CHARACTER_OF_MEANING) / Math.max(width, 1)));
  }
  return height;
}

const MOST_LINES_OF_MEANING = 4; // any further room is left for names that wrap

/** Where every row's meaning does not fit, one line gives that of the row in question. */
function Coefficients({ card, table }: { card: nodes.Card; table?: nodes.Table }) {
  const scope = useScope();
  const element = useRef<HTMLDivElement>(null);
  const rows = table?.rows ?? [];
  const { width, height } = useSize(element);
  const isBrief = height < heightWithMeanings(rows, width);
  const lines = rows.length + rows.filter((row) => row.key?.includes(":")).length; // an interaction's name may wrap
  const freeLines = Math.floor((height - TABLE_HEADINGS - BRIEF_ROW * lines) / LINE_OF_BRIEF_MEANING);
  const names = rows.map((row) => row.key);
  const at = closest(rows, scope.subject);
  useEffect(() => {
    afterPaint(() => {
      const scroller = element.current?.querySelector(".lmw-scroll");
      const row = scroller?.querySelectorAll("tbody tr")[at];
      if (!scroller || !row || scroller.matches(":hover")) return;
      const [outer, inner] = [scroller.getBoundingClientRect(), row.getBoundingClientRect()];
      const isHidden = inner.bottom > outer.bottom || inner.top < outer.top + inner.height;
      if (isHidden) scroller.scrollTop += inner.top - (outer.top + outer.bottom) / 2;
    });
  }, [names.join()]);
  return (
    <div ref={element} class={classes("card coefficients", isBrief && "brief")}>
      <div class="lmw-card-head">
        <h3>{card.title}</h3>
        {views(card.controls)}
      </div>
      {views(card.children)}
      {isBrief && <Meaning rows={rows} lines={Math.min(Math.max(2, freeLines), MOST_LINES_OF_MEANING)} />}
    </div>
  );
}

function Meaning({ rows, lines }: { rows: nodes.Row[]; lines: number }) {
  const scope = useScope();
  useSignal(scope.followed);
  useSignal(scope.tagged);
  const row = rows.find(({ tag }) => tag === scope.tag) ?? rows[closest(rows, scope.subject)] ?? rows[1] ?? rows[0];
  const cell = row?.cells[0];
  if (typeof cell !== "object" || cell.type !== "titled") return null;
  const words = `${cell.text}: ${cell.subtitle}`;
  return (
    <p class="lmw-meaning" style={{ "--clamp": lines }} aria-hidden="true">
      <span>{words}</span>
    </p>
  );
}

function Panels({ card }: { card: nodes.Card }) {
  const scope = useScope();
  useSignal(scope.followed);
  const element = useRef<HTMLDivElement>(null);
  const room = Math.min(Math.max(1, Math.floor(useSize(element).width / PANEL_WIDTH)), MOST_PANELS);
  const group = card.children.find((child) => child.type === "figures");
  const figures = group?.figures ?? [];
  const [first, turnTo] = useFirstShown(figures, room);
  const about = card.controls.find((control) => control.type === "text");
  // The kernel sends a long list a page at a time. One pair of buttons goes through both.
  const pager = card.controls.find((control) => control.type === "box");
  const [earlier, later] = pager?.children.filter((child) => child.type === "button") ?? [];

  const arrow = (text: string, way: string, hasMore: boolean, step: number, page?: nodes.Button) => {
    const canTurnPage = page && !page.off && !scope.link.refusal(page.action);
    const turn = () => {
      if (hasMore) turnTo(Math.max(first + step, 0));
      else if (canTurnPage) turnTo(step, page.action);
    };
    const label = `${way} ${card.title.toLowerCase()} plot`;
    return (
      <button type="button" aria-label={label} title={label} aria-disabled={!hasMore && !canTurnPage} onClick={turn}>
        {text}
      </button>
    );
  };

  return (
    <div class="lmw-card" ref={element}>
      <div class="lmw-card-head">
        <h3 title={about?.type === "text" ? about.text : undefined}>{card.title}</h3>
        {about && <View node={about} />}
        {(figures.length > room || pager) && (
          <div class="lmw-arrows">
            {arrow("‹", "Previous", first > 0, -room, earlier)}
            {arrow("›", "Next", first + room < figures.length, room, later)}
          </div>
        )}
      </div>
      {group ? (
        <div class="lmw-strip" style={{ "--room-for": room }}>
          {figures.slice(first, first + room).map((figure, slot) => (
            <Figure key={slot} figure={figure} group={group} />
          ))}
          <Sampled node={group} />
        </div>
      ) : (
        views(card.children)
      )}
    </div>
  );
}

/**
 * The first panel in sight. It moves only as far as it must to show a new subject, or when the user turns.
 * Turning takes a position; or, with the action that fetches another page, the direction.
 */
function useFirstShown(figures: nodes.Figure[], room: number): [number, (to: number, page?: nodes.Action) => void] {
  const scope = useScope();
  const [, redraw] = useState(0);
  const state = useRef({ first: 0, turnedAt: -1, figures: [] as nodes.Figure[], direction: 0 }).current;
  const [names, before] = [figures, state.figures].map((list) => list.map(({ subject }) => subject));
  if (names.join() !== before.join()) {
    // Pages may overlap.
    const isNew = (name: string) => !before.includes(name);
    if (state.direction > 0) state.first = names.findIndex(isNew);
    else if (state.direction < 0) state.first = names.findLastIndex(isNew) - room + 1;
    else state.first = closest(figures, state.figures[state.first]?.about ?? []);
    Object.assign(state, { figures, direction: 0 });
  }
  const at = state.turnedAt === scope.subjectSerial ? -1 : closest(figures, scope.subject);
  if (at >= 0) state.first = Math.min(Math.max(state.first, at - room + 1), at);
  state.first = Math.max(0, Math.min(state.first, figures.length - room));
  const turnTo = (to: number, page?: nodes.Action) => {
    state.turnedAt = scope.subjectSerial;
    if (page) {
      state.direction = to;
      scope.link.act(page);
    } else {
      state.first = to;
      redraw((count) => count + 1);
    }
  };
  return [state.first, turnTo];
}
