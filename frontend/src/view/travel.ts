import { between } from "../draw/between";
import type { Plot } from "../draw/marks";

const DURATION_MS = 900;

const wantsStillness = () => matchMedia("(prefers-reduced-motion: reduce)").matches;
const eased = (share: number) => share * share * (3 - 2 * share);

/** Takes a figure's marks to a new pose, a frame at a time. Its host has the attribute `data-travelling` meanwhile. */
export class Travel {
  private frame = 0;
  private latest?: Plot;

  constructor(
    private host: HTMLElement,
    private paint: (plot: Plot) => void,
  ) {}

  get isUnderWay(): boolean {
    return this.frame !== 0;
  }

  /** Whether it has set out. A journey that is under way turns from where it has got to. */
  start(from: Plot, to: Plot, arrive: () => void): boolean {
    const plotAt = between(this.latest ?? from, to);
    this.stop();
    if (wantsStillness()) return false;
    const started = performance.now();
    const step = () => {
      const share = (performance.now() - started) / DURATION_MS;
      if (share >= 1) {
        this.stop();
        arrive();
        return;
      }
      this.frame = requestAnimationFrame(step);
      this.latest = plotAt(eased(share));
      this.paint(this.latest);
    };
    this.host.toggleAttribute("data-travelling", true);
    step();
    return true;
  }

  stop(): void {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    this.latest = undefined;
    this.host.toggleAttribute("data-travelling", false);
  }
}
