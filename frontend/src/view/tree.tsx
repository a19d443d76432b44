// Draws any node. It knows nothing of models.
import { useRef } from "preact/hooks";
import type * as nodes from "../nodes";
import { Button, breakable, Checkbox, CopyButton, Press, Select, Switch } from "./controls";
import { Download } from "./download";
import { Figures } from "./figures";
import { classes, useScope } from "./scope";
import { Interval, Table } from "./table";
import { Textbox } from "./textbox";

export const views = (children: nodes.Node[]) =>
  children.map((child, at) => (
    <View key={child.key ?? ("label" in child ? child.label : `${child.type} ${at}`)} node={child} />
  ));

export function View({ node }: { node: nodes.Node }) {
  switch (node.type) {
    case "box":
      return <div class={classes(node.style)}>{views(node.children)}</div>;
    case "card":
      return (
        <div class={classes("card", node.style)}>
          <div class="lmw-card-head">
            <h3>{node.title}</h3>
            {views(node.controls)}
          </div>
          {views(node.children)}
        </div>
      );
    case "disclosure":
      return (
        <div class="lmw-section">
          <Press action={[...node.action, !node.open]} repeatable class="lmw-disclosure" aria-expanded={node.open}>
            {node.title}
          </Press>
          {views(node.children)}
        </div>
      );
    case "text":
      return (
        <span class={classes(node.style)} title={node.hint || undefined}>
          {node.text}
        </span>
      );
    case "paragraph":
      return <p class={classes(node.style)}>{node.text}</p>;
    case "titled":
      return (
        <>
          <span class="lmw-name">{breakable(node.text)}</span> <span class="lmw-subtitle">{node.subtitle}</span>
        </>
      );
    case "shaded":
      return (
        <span
          class={classes("shaded", node.strength < 0 && "negative")}
          style={{ "--strength": `${38 * Math.abs(node.strength)}%` }}
        >
          {node.text}
        </span>
      );
    case "code":
      return (
        <div class="lmw-listing">
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll long lines */}
          <pre tabIndex={0}>{node.text}</pre>
          <CopyButton text="Copy" label={`Copy ${node.label}`} content={() => node.text} />
        </div>
      );
    case "copy":
      return <CopyButton text={node.text} content={() => node.content} />;
    case "download":
      return <Download node={node} />;
    case "awaited":
      return <Awaited node={node} />;
    case "working":
      return <Working node={node} />;
    case "checkbox":
      return <Checkbox node={node} />;
    case "select":
      return <Select node={node} />;
    case "switch":
      return <Switch node={node} />;
    case "button":
      return <Button node={node} />;
    case "textbox":
      return <Textbox node={node} />;
    case "interval":
      return <Interval node={node} />;
    case "table":
      return <Table node={node} />;
    case "figures":
      return <Figures node={node} />;
  }
}

function Awaited({ node }: { node: nodes.Awaited }) {
  const last = useRef("");
  const isStale = node.text === null;
  last.current = node.text ?? last.current;
  return (
    <span
      class={classes("awaited", isStale ? "stale" : node.style)}
      title={node.hint || undefined}
      aria-hidden={isStale}
    >
      {last.current}
    </span>
  );
}

function Working({ node }: { node: nodes.Working }) {
  const { link } = useScope();
  if (link.refusal(["poll"])) return <p class="lmw-note">This part needs a running kernel.</p>;
  return (
    <div class="lmw-working">
      <span>{node.text}</span>
      {node.cancel && (
        <>
          <progress aria-label={node.text} {...(link.progress !== null && { value: link.progress })} />
          <Press action={node.cancel} class="lmw-button">
            Cancel
          </Press>
        </>
      )}
    </div>
  );
}
