import { isFramed } from "./height";
import { trapFocus } from "./keys";

/** Presentation mode: over the whole monitor or window where the host allows, and otherwise larger in place. */
export class Presentation {
  isOn = false;
  private releaseFocus?: () => void;
  private hasFullScreen = false;

  constructor(
    private root: HTMLElement,
    private changed: () => void,
  ) {
    document.addEventListener("fullscreenchange", this.followFullScreen);
  }

  /** Browsers grant the full screen only in answer to a click or a key. */
  async enterFullScreen(): Promise<void> {
    await document.documentElement.requestFullscreen?.().catch(() => {});
    this.hasFullScreen = Boolean(document.fullscreenElement);
    this.enter();
    if (!this.root.popover) this.root.scrollIntoView({ block: "nearest" });
  }

  enter(): void {
    if (this.isOn || !this.root.isConnected) return;
    this.isOn = true;
    // A frame that is sized to its content would collapse if the content left the flow.
    if (this.hasFullScreen || !isFramed()) {
      // A popover lies in the top layer, so it fills the window whatever the host puts around its outputs.
      this.root.popover = "manual";
      this.root.showPopover();
      this.releaseFocus = trapFocus(this.root, () => this.leave());
    }
    this.changed();
  }

  leave(): void {
    if (!this.isOn) return;
    this.release();
    this.changed();
  }

  close(): void {
    document.removeEventListener("fullscreenchange", this.followFullScreen);
    this.release();
  }

  private release(): void {
    this.releaseFocus?.();
    this.root.popover = null;
    if (this.hasFullScreen && document.fullscreenElement) document.exitFullscreen();
    this.isOn = this.hasFullScreen = false;
  }

  /** In full screen the browser keeps Escape for itself. */
  private followFullScreen = (): void => {
    if (this.hasFullScreen && !document.fullscreenElement) this.leave();
  };
}
