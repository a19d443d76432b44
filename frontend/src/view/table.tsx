import { useRef } from "preact/hooks";
import type * as nodes from "../nodes";
import { blocksOf, useBlockCount } from "./columns";
import { CopyButton } from "./controls";
import { classes, useFollowing, useScope } from "./scope";
import { View } from "./tree";

function textOf(cell: nodes.Cell): string {
  if (typeof cell === "string") return cell;
  if (cell.type === "interval") return cell.label.split(";")[0];
  if (cell.type === "textbox") return cell.value;
  return cell.type === "box" ? "" : ("text" in cell && cell.text) || "";
}

/** Tab-separated, with plain minus signs, and with no label that a spreadsheet would take for a formula. */
function asText({ headings, rows }: nodes.Table): string {
  const field = (text: string) => {
    const plain = text.replace(/−(?=\d)/g, "-").replace(/\s+/g, " ");
    if (/^[-+]?[\d,.]+(e-?\d+)?$/.test(plain)) return plain.replaceAll(",", "");
    return /^([=@"]|[-+](?![\d.]+ to [-\d.,e]+$))/.test(plain) ? `'${plain}` : plain;
  };
  return [headings, ...rows.map(({ cells }) => cells.map(textOf))].map((line) => line.map(field).join("\t")).join("\n");
}

export function Table({ node }: { node: nodes.Table }) {
  const scope = useScope();
  const kind = (at: number) => (node.words.includes(at) ? "lmw-words" : undefined);
  const following = useFollowing();
  const pointing = (tag: string, about: nodes.About) => {
    const [show, hide] = [() => scope.setTag(tag), () => scope.setTag(null)];
    const onFocus = () => {
      show();
      scope.follow(about);
    };
    return { tabIndex: 0, onPointerEnter: show, onPointerLeave: hide, onFocus, onBlur: hide, ...following(about) };
  };
  const scroller = useRef<HTMLDivElement>(null);
  const count = useBlockCount(scroller, node);
  const [firstBlock, ...laterBlocks] = blocksOf(node, count);
  const headings = (columns: number[]) => (
    <tr class="lmw-headings">
      {columns.map((at) => (
        <th key={at} scope="col" class={kind(at)}>
          {node.headings[at]}
        </th>
      ))}
    </tr>
  );
  const rows = (columns: number[]) =>
    node.rows.map(({ cells, key, style, tag, about }, line) => (
      <tr
        key={key || line}
        class={classes(style, typeof cells[0] !== "string" && cells[0].type === "titled" && "has-subtitle")}
        {...(tag !== null && pointing(tag, about ?? [key]))}
      >
        {columns.map((at) => {
          const Tag = at ? "td" : "th";
          const cell = cells[at] ?? "";
          return (
            <Tag key={at} scope={at ? undefined : "row"} class={kind(at)}>
              {typeof cell === "string" ? cell : <View node={cell} />}
            </Tag>
          );
        })}
      </tr>
    ));
  return (
    <div class={classes("table", count > 0 && "tight")}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll a long table */}
      <div class="lmw-scroll" tabIndex={0} ref={scroller}>
        <table aria-label={node.label}>
          <thead>{headings(firstBlock)}</thead>
          <tbody>{rows(firstBlock)}</tbody>
          {laterBlocks.map((columns) => (
            <tbody key={columns[1]}>
              {headings(columns)}
              {rows(columns)}
            </tbody>
          ))}
        </table>
      </div>
      <div class="lmw-tools">
        <CopyButton text="Copy" label={`Copy ${node.label}`} content={() => asText(node)} />
      </div>
    </div>
  );
}

export function Interval({ node: { places, ghost, label } }: { node: nodes.Interval }) {
  const at = (place: number) => `${50 + 46 * place}%`;
  const [low, estimate, high] = places;
  return (
    <span class={classes("interval", low * high <= 0 && "unsure")} role="img" aria-label={label} title={label}>
      <i class="lmw-range" style={{ left: at(low), width: `${46 * (high - low)}%` }} />
      {ghost !== null && <i class="lmw-ghost" style={{ left: at(ghost) }} />}
      <i class="lmw-estimate" style={{ left: at(estimate) }} />
    </span>
  );
}
