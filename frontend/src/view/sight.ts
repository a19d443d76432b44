// Tells the link which checkboxes are in sight, so that it can fetch their screens before any is clicked.
import type { Link } from "../link/link";
import { nodesIn } from "../link/wire";
import type { Action, Checkbox } from "../nodes";

/** Returns the function that stops watching. */
export function watchCheckboxes(root: HTMLElement, link: Link): () => void {
  const watched = new Set<Element>();
  const inSight = new Set<Element>();
  const observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) inSight.add(target);
      else inSight.delete(target);
    }
    link.lookAround();
  });

  /** Checkboxes come and go with the screens. The observer reports a new one after the next paint. */
  function watchCurrent(): void {
    for (const box of watched) {
      if (box.isConnected) continue;
      observer.unobserve(box);
      watched.delete(box);
      inSight.delete(box);
    }
    for (const box of root.querySelectorAll("input[type=checkbox]")) {
      watched.add(box);
      observer.observe(box);
    }
  }

  function actions(): Action[] {
    watchCurrent();
    const labels = new Set([...inSight].map((box) => box.getAttribute("aria-label")));
    return nodesIn<Checkbox>(link.screen.root, "checkbox")
      .filter((node) => labels.has(node.label) && !node.off)
      .map((node) => [...node.action, !node.checked]);
  }

  const lookAround = () => link.lookAround();
  link.lookouts.add(actions);
  document.addEventListener("visibilitychange", lookAround);
  lookAround();
  return () => {
    link.lookouts.delete(actions);
    document.removeEventListener("visibilitychange", lookAround);
    observer.disconnect();
  };
}
