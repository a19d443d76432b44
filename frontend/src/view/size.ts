import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/** An element's width and height in em, once it has been laid out. */
export function useSize(element: RefObject<HTMLElement | null>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    let request = 0;
    const observer = new ResizeObserver(([{ target, contentRect }]) => {
      const em = Number.parseFloat(getComputedStyle(target).fontSize);
      if (!contentRect.width) return;
      // Changing the layout from within an observer is reported as an error.
      cancelAnimationFrame(request);
      request = requestAnimationFrame(() =>
        setSize({ width: contentRect.width / em, height: contentRect.height / em }),
      );
    });
    observer.observe(element.current as HTMLElement);
    return () => {
      observer.disconnect();
      cancelAnimationFrame(request);
    };
  }, []);
  return size;
}
