import { useRef, useState } from "preact/hooks";
import type * as nodes from "../nodes";
import { classes, useFetchAhead, useFollowing, useScope } from "./scope";

const MOST_FETCHED_OPTIONS = 7;
// A change that comes this soon after a key was made by that key, in a closed menu.
const KEY_TO_CHANGE_MS = 100;

/** A long name may break between its parts. */
export const breakable = (name: string, joints = /(?<=:)|(?=\[)/) =>
  name.split(joints).flatMap((piece, at) => (at ? [<wbr key={at} />, piece] : piece));

export function Checkbox({ node }: { node: nodes.Checkbox }) {
  const scope = useScope();
  const { link } = scope;
  const following = useFollowing();
  const checked = (link.intended(node.action) as boolean | undefined) ?? node.checked;
  const off = node.off || link.refusal([...node.action, !checked]);
  const ahead = useFetchAhead(off ? [] : [[...node.action, !checked]]);
  return (
    <label
      class={classes("checkbox", off && "off")}
      title={off || undefined}
      {...ahead}
      {...(node.about && checked && following(node.about))}
    >
      <input
        type="checkbox"
        aria-label={node.label}
        checked={checked}
        disabled={Boolean(off)}
        onChange={(event) => {
          if (node.about) scope.setSubject(node.about);
          link.act([...node.action, event.currentTarget.checked]);
        }}
      />
      <span>{breakable(node.text, /(?<=[:._])(?!\d)|(?=\[)/)}</span>
    </label>
  );
}

/** Keys move through a closed menu one option at a time. An option that changes the model waits for Enter or Tab. */
export function Select({ node }: { node: nodes.Select }) {
  const scope = useScope();
  const { link } = scope;
  const [passed, setPassed] = useState<string | null>(null);
  const keyedAt = useRef(Number.NEGATIVE_INFINITY);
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
  const hold = (option: string | null) => {
    if (option !== null) scope.say(`${node.label}: press Enter to apply this choice, or Escape to leave it as it was.`);
    else if (passed !== null) scope.say("");
    setPassed(option);
  };
  const choose = (option: string) => {
    if (node.about) scope.setSubject(node.about);
    // The sidebar is drawn a moment after the plots, so `value` may be one choice behind.
    if (passed === null || option !== value) link.act([...node.action, option]);
    if (passed !== null) hold(null);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (!["Enter", "Tab", "Escape"].includes(event.key)) keyedAt.current = performance.now();
    else if (passed !== null) {
      if (event.key !== "Tab") event.preventDefault();
      if (event.key === "Escape") hold(null);
      else choose(passed);
    }
  };
  const onChange = (option: string) => {
    const isPassing = performance.now() - keyedAt.current < KEY_TO_CHANGE_MS && node.action[0] !== "set";
    keyedAt.current = Number.NEGATIVE_INFINITY;
    if (isPassing) hold(option === value ? null : option);
    else choose(option);
  };
  return (
    <label class={classes("field", node.text && "labelled")} title={off || node.label} {...ahead}>
      {node.text && <span>{node.text}</span>}
      <select
        aria-label={node.label}
        value={passed ?? value}
        data-draft={passed === null ? undefined : ""}
        disabled={Boolean(off)}
        onKeyDown={onKeyDown}
        onBlur={() => hold(null)}
        onChange={(event) => onChange(event.currentTarget.value)}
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
  repeatable?: boolean;
  [attribute: string]: unknown;
}

/** A button that sends an action. When it cannot, it stays focusable and says why. */
export function Press({ action, off, isCurrent, repeatable, ...attributes }: PressProps) {
  const { link } = useScope();
  const reason = isCurrent ? "" : off || link.refusal(action);
  const ahead = useFetchAhead(reason || isCurrent ? [] : [action]);
  return (
    <button
      type="button"
      {...attributes}
      {...(reason && { title: reason, "aria-disabled": true })}
      onClick={(event) => {
        const isRepeat = event.detail > 1 || link.isUnanswered(action);
        if (!reason && (!isRepeat || repeatable)) link.act(action);
      }}
      {...ahead}
    />
  );
}

export function Button({ node }: { node: nodes.Button }) {
  const { action, off, label, repeatable, style, text } = node;
  return (
    <Press
      action={action}
      off={off}
      repeatable={repeatable}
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
          value={value}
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
