// The second half of a double click must not do something that the user never saw.

function controlName(target: Element): string | null {
  const control = target.closest("label")?.control ?? target.closest("button");
  return control && (control.getAttribute("aria-label") ?? control.textContent);
}

/** Drop a repeated click that lands on another control than the first did: one that has taken its place. */
export function dropStrayClicks(root: HTMLElement): void {
  let first: string | null = null;
  const check = (event: MouseEvent) => {
    const name = controlName(event.target as Element);
    if (event.detail <= 1) first = name;
    else if (name !== first) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  root.addEventListener("click", check, { capture: true });
}
