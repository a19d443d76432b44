// A table that is too wide is first set more tightly, and then continued beneath itself, as R prints one.
import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Table } from "../nodes";

/** 0 if the table fits as it is, and otherwise the number of blocks into which its columns are set tightly. */
export function useBlockCount(scroller: RefObject<HTMLElement | null>, { headings, rows }: Table): number {
  const [, redraw] = useState(0);
  const state = useRef({ count: 0, most: 0, content: "", width: 0, mustCheck: false }).current;
  const content = [...headings, ...rows.map((row) => row.key)].join();
  if (content !== state.content) {
    Object.assign(state, { content, count: 0, most: headings.length - 1, mustCheck: state.count > 0 });
  }
  const tryCount = (count: number) => {
    Object.assign(state, { count, mustCheck: true });
    redraw((turn) => turn + 1);
  };
  const check = () => {
    const element = scroller.current;
    state.mustCheck = false;
    if (element && element.scrollWidth > element.clientWidth + 1 && state.count < state.most) tryCount(state.count + 1);
  };
  // Checking forces a layout, so a table that fits is left to the observer.
  useLayoutEffect(() => {
    if (state.mustCheck) check();
  });
  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    const card = element.closest(".lmw-card") ?? element;
    let request = 0;
    const observer = new ResizeObserver(() => {
      cancelAnimationFrame(request);
      request = requestAnimationFrame(() => {
        const hasGrown = card.clientWidth > state.width;
        state.width = card.clientWidth;
        if (hasGrown && state.count) tryCount(0);
        else check();
      });
    });
    for (const watched of [card, element.firstElementChild as Element]) observer.observe(watched);
    return () => {
      observer.disconnect();
      cancelAnimationFrame(request);
    };
  }, []);
  return state.count;
}

/** "Type II F" and "Type II p" belong together. */
const familyOf = (heading: string) => heading.split(" ").slice(0, -1).join(" ");

/** The positions of each block's columns. Every block starts with the rows' names. */
export function blocksOf({ headings, words }: Table, count: number): number[][] {
  const positions = headings.map((_, at) => at);
  if (count < 2) return [positions];
  const width = Math.ceil((headings.length - 1) / count);
  const continuesFamily = (at: number) =>
    at < headings.length && familyOf(headings[at]) !== "" && familyOf(headings[at]) === familyOf(headings[at - 1]);
  const blocks: number[][] = [];
  for (let start = 1; start < headings.length; ) {
    let end = start + width;
    while (end > start && continuesFamily(end)) end--;
    if (end === start || (end === start + 1 && words.includes(start))) end = start + width;
    blocks.push([0, ...positions.slice(start, end)]);
    start = end;
  }
  return blocks;
}
