// Which panel or row is about the predictor or coefficient that the user last clicked or pointed at.
import type { About } from "../nodes";

/** The position of the first item that has the narrowest of the subject's names, or -1 if none has any. */
export function closest(items: { about?: About }[], subject: About): number {
  for (const name of subject) {
    const at = items.findIndex(({ about }) => about?.includes(name));
    if (at >= 0) return at;
  }
  return -1;
}
