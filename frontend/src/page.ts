import { Saved } from "./link/saved";
import { mount } from "./view/mount";

async function start(host: HTMLElement, frames: HTMLElement): Promise<void> {
  const text = atob(frames.textContent ?? "");
  const packed = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) packed[at] = text.charCodeAt(at);
  frames.remove();
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  mount(host, new Saved(new Uint8Array(await new Response(stream).arrayBuffer())), { ownsPage: true });
}

const [host, frames] = ["explorer", "frames"].map((id) => document.getElementById(id));
if (host && frames) start(host, frames);
