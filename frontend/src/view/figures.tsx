import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { save } from "../draw/save";
import { paintOf } from "../draw/theme";
import type * as nodes from "../nodes";
import { Button, Press } from "./controls";
import { classes, useScope } from "./scope";
import { Surface } from "./surface";

export function Figures({ node }: { node: nodes.Figures }) {
  const style = node.columns
    ? { gridTemplateColumns: `repeat(${node.columns}, minmax(0, ${node.size === "matrix" ? "18em" : "1fr"}))` }
    : { "--across": Math.ceil(Math.sqrt(node.figures.length)) };
  return (
    <div class="lmw-figures">
      {node.legend.length > 0 && <Legend node={node} />}
      <div class={classes("grid", node.size, node.figures.length === 1 && "single")} style={style}>
        {node.figures.map((figure) => (
          <Figure key={figure.key} figure={figure} group={node} />
        ))}
        {node.tools?.map((tool) => (
          <Button key={String(tool.action[1])} node={tool} />
        ))}
      </div>
      {node.caption && <Caption node={node} />}
      <Sampled node={node} />
    </div>
  );
}

export function Sampled({ node }: { node: nodes.Figures }) {
  const { link } = useScope();
  if (!node.status) return null;
  return (
    <p class="lmw-rough">
      {node.status} {link.isBusy && <span>Drawing all of them…</span>}
    </p>
  );
}

function Caption({ node }: { node: nodes.Figures }) {
  const scope = useScope();
  const [tag, setTag] = useState(scope.tag);
  useEffect(() => scope.tagged.on(() => setTag(scope.tag)), []);
  const reading = node.readings?.[tag ?? ""];
  return (
    <p class={classes("caption", reading && "reading")}>
      <span>{reading ?? node.caption}</span>
    </p>
  );
}

function Legend({ node }: { node: nodes.Figures }) {
  const { theme } = useScope();
  return (
    <div class="lmw-legend">
      {node.legendTitle && <span class="lmw-muted">{node.legendTitle}</span>}
      {node.legend.map(({ text, color, action, hint, marked }) => {
        const content = (
          <>
            <i style={{ background: paintOf(theme, color) }} />
            {text}
          </>
        );
        return action ? (
          <Press
            key={text}
            action={action}
            isCurrent={marked}
            class="lmw-key"
            title={hint}
            aria-pressed={Boolean(marked)}
          >
            {content}
          </Press>
        ) : (
          <span key={text} class="lmw-key">
            {content}
          </span>
        );
      })}
    </div>
  );
}

function keysOf({ drag, grips }: nodes.Figure): string {
  if (drag) return "Arrow keys change the value.";
  if (!grips) return "Arrow keys move among the points; Enter selects one.";
  if (!grips.choose) return "Left and right arrows choose a handle; up and down move it.";
  return "Arrow keys move among the points; Enter picks one up, arrow keys move it, and Enter puts it down.";
}

export function Figure({ figure, group }: { figure: nodes.Figure; group: nodes.Figures }) {
  const scope = useScope();
  const host = useRef<HTMLDivElement>(null);
  const surface = useRef<Surface | null>(null);
  useLayoutEffect(() => {
    surface.current = new Surface(host.current as HTMLDivElement, scope);
    return () => surface.current?.close();
  }, []);
  // Drawing here, and not later, puts the plots in the same paint as the tables.
  useLayoutEffect(() => surface.current?.show(figure));
  const shape = figure.lines ? { "--lines": figure.lines } : { "--shape": 1 / figure.shape };
  const saveAs = (kind: "png" | "svg") => {
    const plot = surface.current?.currentPlot();
    if (plot) scope.say(save(kind, plot, figure, group));
  };
  const { subject } = figure;
  const handles =
    figure.drag || figure.grips || figure.linked
      ? { tabIndex: 0, role: "application" as const, "aria-label": `Plot. ${keysOf(figure)}` }
      : { tabIndex: 0, role: "img" as const, "aria-label": "Plot" };
  return (
    <figure aria-label={figure.label}>
      {(figure.title || group.size === "matrix" || !group.legend.length) && (
        <figcaption title={figure.title}>
          <span>{subject}</span>
          {figure.title.slice(subject.length)}
        </figcaption>
      )}
      <div
        ref={host}
        class={classes(
          "surface",
          figure.lines ? "listed" : "shaped",
          figure.drag ? "draggable" : figure.linked && "linked",
          figure.choices && "choosable",
        )}
        style={shape}
        {...handles}
      />
      {figure.button && (
        <div class="lmw-remedy">
          <Button node={figure.button} />
        </div>
      )}
      <div class="lmw-tools lmw-save">
        {(["png", "svg"] as const).map((kind) => (
          <button
            key={kind}
            type="button"
            class="lmw-button"
            aria-label={`Save as ${kind.toUpperCase()}`}
            onClick={() => saveAs(kind)}
          >
            {kind.toUpperCase()}
          </button>
        ))}
      </div>
      <div class="lmw-tools lmw-corner">
        <button
          type="button"
          class="lmw-icon lmw-enlarge"
          aria-label="Enlarge"
          title="Enlarge"
          onClick={(event) => scope.enlarge({ key: figure.key, subject }, event.currentTarget)}
        >
          <svg viewBox="0 0 16 16" aria-hidden="true">
            <path d="M9.5 2.5h4v4M13.5 2.5L9 7M6.5 13.5h-4v-4M2.5 13.5L7 9" />
          </svg>
        </button>
      </div>
    </figure>
  );
}
