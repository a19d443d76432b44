import { useLayoutEffect, useRef } from "preact/hooks";
import type * as nodes from "../nodes";
import { classes, useScope } from "./scope";

const LONG = 44; // characters

/** What the user types stays until it is accepted or discarded, and is marked while it is not what the model uses. */
export function Textbox({ node }: { node: nodes.Textbox }) {
  const scope = useScope();
  const { link } = scope;
  const input = useRef<HTMLInputElement & HTMLTextAreaElement>(null);
  const state = useRef({ isEdited: false, isSent: false, value: node.value, node }).current;
  state.node = node;
  // The others are sent as they are typed or left, and must follow Undo.
  const waitsForEnter = !node.live && node.style !== "cell";

  const mark = () => {
    const { label, value } = state.node;
    const isDraft = waitsForEnter && state.isEdited && !state.isSent && input.current?.value !== value;
    input.current?.toggleAttribute("data-draft", isDraft);
    if (node.style === "formula") input.current?.parentElement?.setAttribute("data-text", input.current.value);
    const isLeft = isDraft && !input.current?.matches(":focus");
    if (isLeft) scope.setDraft(state, { label, inUse: value, apply: send, discard });
    else scope.setDraft(state, null);
  };
  const discard = () => {
    state.isEdited = state.isSent = false;
    if (input.current && input.current.value !== state.node.value) input.current.value = state.node.value;
    mark();
  };
  const send = () => {
    state.isSent = true;
    link.act([...state.node.action, input.current?.value ?? ""]);
    mark();
  };

  useLayoutEffect(() => {
    const hasChanged = state.value !== node.value;
    state.value = node.value;
    if (link.intended(node.action) !== undefined) return;
    const isAccepted = state.isSent && !link.screen.error;
    const isOvertaken = waitsForEnter ? input.current?.value === node.value : hasChanged;
    if (!state.isEdited || isAccepted || isOvertaken) discard();
    else if (waitsForEnter) {
      state.isSent = false;
      mark();
    }
  });
  useLayoutEffect(() => () => scope.setDraft(state, null), []);

  const off = link.refusal([...node.action, node.value]);
  const attributes = {
    ref: input,
    "aria-label": node.label,
    placeholder: node.placeholder,
    readOnly: Boolean(off),
    title: off ? "Typing here needs a kernel" : node.value.length > LONG ? node.value : undefined,
    spellcheck: false,
    autocomplete: "off",
    onInput: () => {
      Object.assign(state, { isEdited: true, isSent: false });
      if (node.live) send();
      else mark();
    },
    onFocus: mark,
    onBlur: mark,
    onChange: () => node.style === "cell" && !state.isSent && state.isEdited && send(),
    onKeyDown: (event: KeyboardEvent) => {
      if (event.key === "Enter" && !event.isComposing) {
        event.preventDefault();
        if (!off) send();
      }
      if (event.key === "Escape" && state.isEdited) {
        event.preventDefault();
        discard();
      }
    },
  };
  const length = node.value.length > LONG && "long";
  if (node.style !== "formula") {
    return <input type="text" class={classes("textbox", node.style, length)} {...attributes} />;
  }
  // A formula wraps to two lines, and then ends in an ellipsis. While it is edited, all of it shows.
  const open = ({ currentTarget }: Event, isOpen: boolean) =>
    (currentTarget as Element).toggleAttribute("data-open", isOpen);
  return (
    <div class={classes("formula", length)}>
      <label
        onFocusIn={(event) => open(event, true)}
        onFocusOut={(event) => open(event, false)}
        onInput={(event) => open(event, true)}
        onPointerUp={(event) => open(event, true)}
        onKeyDown={(event) => open(event, !["Enter", "Escape"].includes(event.key))}
      >
        <span>
          <textarea rows={1} {...attributes} />
        </span>
      </label>
    </div>
  );
}
