// Which panel or row is about the predictor or coefficient that the user last clicked or pointed at.
import type { Figure } from "../nodes";

/** An added-variable plot's title ends in its slope. */
export const subjectOf = (figure: Figure): string => figure.title.replace(/: \S+$/, "");

const withoutLevels = (name: string) => name.replace(/\[[^\]]*\]/g, "");
const wordsOf = (name: string): string[] => withoutLevels(name).match(/[\p{L}\p{N}_.]+(?![\p{L}\p{N}_.(])/gu) ?? [];

function closeness(name: string, subject: string): number {
  if (name === subject) return 4;
  if (withoutLevels(name) === withoutLevels(subject)) return 3;
  const [own, wanted] = [wordsOf(name), wordsOf(subject)];
  if (!own.length || !wanted.length) return 0;
  // log(x) or x:g for x, and failing that x for x:g.
  if (wanted.every((word) => own.includes(word))) return 2;
  return own.every((word) => wanted.includes(word)) ? 1 : 0;
}

/** The position of the name that is closest to `subject`, or -1 if none is about it. */
export function closest(names: string[], subject: string): number {
  const scores = names.map((name) => closeness(name, subject));
  const best = Math.max(0, ...scores);
  return best ? scores.indexOf(best) : -1;
}
