import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type * as nodes from "../nodes";
import { classes, useFetchAhead, useScope } from "./scope";

const MOST_FETCHED_OPTIONS = 7;

/** A long name may break between its parts. */
export const breakable = (name: string) =>
  name.split(/(?<=:)|(?=\[)/).flatMap((piece, at) => (at ? [<wbr key={at} />, piece] : piece));

export function Checkbox({ node }: { node: nodes.Checkbox }) {
  const { link } = useScope();
  const checked = (link.intended(node.action) as boolean | undefined) ?? node.checked;
  const off = node.off || link.refusal([...node.action, !checked]);
  const ahead = useFetchAhead(off ? [] : [[...node.action, !checked]]);
  return (
    <label class={classes("checkbox", off && "off")} title={off || undefined} {...ahead}>
      <input
        type="checkbox"
        aria-label={node.label}
        checked={checked}
        disabled={Boolean(off)}
        onChange={(event) => link.act([...node.action, event.currentTarget.checked])}
      />
      <span>{breakable(node.text)}</span>
    </label>
  );
}

export function Select({ node }: { node: nodes.Select }) {
  const { link } = useScope();
  const value = (link.intended(node.action) as string | undefined) ?? node.value;
  const options = node.options.map(([option, text, off]) => ({
    option,
    text,
    off: option === value ? "" : off || link.refusal([...node.action, option]),
  }));
  const open = options.filter(({ option, off }) => option !== value && !off);
  const off = node.off || (open.length ? "" : options.find((each) => each.off)?.off);
  const ahead = useFetchAhead(
    off || open.length > MOST_FETCHED_OPTIONS ? [] : open.map(({ option }) => [...node.action, option]),
  );
  return (
    <label class={classes("field", node.text && "labelled")} title={off || undefined} {...ahead}>
      {node.text && <span>{node.text}</span>}
      <select
        aria-label={node.label}
        value={value}
        disabled={Boolean(off)}
        onChange={(event) => link.act([...node.action, event.currentTarget.value])}
      >
        {options.map(({ option, text, off }) => (
          <option key={option} value={option} disabled={Boolean(off)}>
            {off ? `${text} (${off})` : text}
          </option>
        ))}
      </select>
    </label>
  );
}

interface PressProps {
  action: nodes.Action;
  off?: string;
  isCurrent?: boolean;
  [attribute: string]: unknown;
}

/** A button that sends an action. When it cannot, it stays focusable and says why. */
export function Press({ action, off, isCurrent, ...attributes }: PressProps) {
  const { link } = useScope();
  const reason = isCurrent ? "" : off || link.refusal(action);
  const ahead = useFetchAhead(reason || isCurrent ? [] : [action]);
  return (
    <button
      type="button"
      {...attributes}
      {...(reason && { title: reason, "aria-disabled": true })}
      onClick={() => reason || link.act(action)}
      {...ahead}
    />
  );
}

export function Button({ node }: { node: nodes.Button }) {
  const { action, off, label, style, text } = node;
  return (
    <Press
      action={action}
      off={off}
      class={classes("button", style)}
      aria-label={label}
      title={label === text ? undefined : label}
    >
      {text}
    </Press>
  );
}

export function Switch({ node }: { node: nodes.Select }) {
  return (
    <fieldset class="lmw-switch" aria-label={node.label}>
      {node.options.map(([value, text]) => (
        <Press
          key={value}
          action={[...node.action, value]}
          isCurrent={value === node.value}
          aria-pressed={value === node.value}
        >
          {text}
        </Press>
      ))}
    </fieldset>
  );
}

export function Textbox({ node }: { node: nodes.Textbox }) {
  const { link } = useScope();
  const input = useRef<HTMLInputElement>(null);
  const state = useRef({ isEdited: false, isSent: false, value: node.value }).current;
  const show = () => {
    state.isEdited = state.isSent = false;
    if (input.current && input.current.value !== node.value) input.current.value = node.value;
  };
  // What the user typed stays until it is accepted, so that a mistake can be mended; any other change replaces it.
  useLayoutEffect(() => {
    const hasChanged = state.value !== node.value;
    state.value = node.value;
    if (link.intended(node.action) !== undefined) return;
    if (hasChanged || !state.isEdited || (state.isSent && !link.frame.error)) show();
  });
  const send = () => {
    state.isSent = true;
    link.act([...node.action, input.current?.value ?? ""]);
  };
  const off = link.refusal([...node.action, node.value]);
  return (
    <input
      ref={input}
      type="text"
      class={classes("textbox", node.style, node.value.length > 48 && "long")}
      aria-label={node.label}
      placeholder={node.placeholder}
      readOnly={Boolean(off)}
      title={off ? "Typing here needs a kernel" : node.value.length > 40 ? node.value : undefined}
      spellcheck={false}
      autocomplete="off"
      onInput={() => {
        Object.assign(state, { isEdited: true, isSent: false });
        if (node.live) send();
      }}
      onChange={() => node.style === "cell" && !state.isSent && state.isEdited && send()}
      onKeyDown={(event) => {
        if (event.key === "Enter" && !off && !event.isComposing) send();
        if (event.key === "Escape") show();
      }}
    />
  );
}

export function CopyButton({ text, label, content }: { text: string; label?: string; content: () => string }) {
  const [outcome, setOutcome] = useState("");
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(content());
      setOutcome("Copied");
    } catch {
      setOutcome("The browser does not allow copying here");
    }
    setTimeout(() => setOutcome(""), 1800);
  };
  return (
    <button type="button" class="lmw-button lmw-copy" aria-label={label} onClick={copy}>
      {outcome || text}
    </button>
  );
}
