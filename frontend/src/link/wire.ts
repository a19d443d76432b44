// Reads what lmwidgets/explorer/wire.py writes: a length, a JSON text, then binary data.
import type { Root } from "../nodes";

export type Blobs = Map<string, Uint8Array>;

export interface Screen {
  root: Root;
  blobs: Blobs;
  error?: string;
  pending?: boolean;
}

const ARRAYS = { f8: Float64Array, u1: Uint8Array, u2: Uint16Array, u4: Uint32Array };
const ARRAY_FIELDS = ["x", "y", "left", "right", "bottom", "top", "rows", "color", "alpha", "opacity"];
const decoder = new TextDecoder();

function split<T>(view: ArrayBufferView): [T, Uint8Array] {
  const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
  const end = 4 + new DataView(view.buffer, view.byteOffset).getUint32(0, true);
  return [JSON.parse(decoder.decode(bytes.subarray(4, end))), bytes.subarray(end)];
}

/** One message, and the bytes that follow it. */
export function readMessage<T>(view: ArrayBufferView): [T & { blobs: Blobs }, Uint8Array] {
  const [head, body] = split<T & { blobs: [string, number][] }>(view);
  const blobs: Blobs = new Map();
  let at = 0;
  for (const [digest, size] of head.blobs) {
    blobs.set(digest, body.subarray(at, at + size));
    at += size;
  }
  return [{ ...head, blobs }, body.subarray(at)];
}

/** A blob's lists of marks, with their arrays filled in. They are copied, since they arrive unaligned. */
export function readMarks<T extends object>(blob: Uint8Array): T {
  const [head, body] = split<T>(blob);
  for (const mark of Object.values(head).filter(Array.isArray).flat()) {
    for (const field of ARRAY_FIELDS) {
      if (!Array.isArray(mark[field])) continue;
      const [type, start, size] = mark[field] as [keyof typeof ARRAYS, number, number];
      mark[field] = new ARRAYS[type](body.slice(start, start + size).buffer);
    }
  }
  return head;
}

/** Every node of one type, wherever it is in a tree. */
export function nodesIn<T extends { type: string }>(tree: unknown, type: T["type"]): T[] {
  if (tree === null || typeof tree !== "object") return [];
  if ("type" in tree && tree.type === type) return [tree as T];
  return Object.values(tree).flatMap((branch) => nodesIn<T>(branch, type));
}
