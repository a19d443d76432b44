// A file that the kernel makes when it is asked for. Only the view in which it was clicked saves it.
import { useEffect, useState } from "preact/hooks";
import { download } from "../draw/save";
import type * as nodes from "../nodes";
import { useScope } from "./scope";

export function Download({ node }: { node: nodes.Download }) {
  const scope = useScope();
  const { link } = scope;
  const [isWaiting, setWaiting] = useState(false);
  const content = link.screen.blobs.get(node.content ?? "");
  useEffect(() => {
    if (!isWaiting || !(content || node.failure)) return;
    if (content) download(new Blob([content.slice()]), node.name);
    else scope.say(node.failure);
    setWaiting(false);
    link.act(node.done);
  }, [isWaiting, node.content, node.failure]);
  const ask = () => {
    setWaiting(true);
    link.act(node.action);
  };
  return (
    <button type="button" class="lmw-button" aria-label={`Save ${node.name}`} title={node.name} onClick={ask}>
      {isWaiting ? `${node.text}…` : node.text}
    </button>
  );
}
