import { keepRecord, type RecordModel } from "./host/record";
import { Live, type WidgetModel } from "./link/live";
import { Recovery, type RecoveryModel } from "./recovery";
import { mount } from "./view/mount";

// One link for a widget, however many views it has.
export default () => {
  let link: Live;
  let recovery: Recovery;
  return {
    initialize({ model }: { model: WidgetModel & RecoveryModel & RecordModel }) {
      link = new Live(model);
      recovery = new Recovery(model);
      keepRecord(model);
      return () => link.close();
    },
    render({ el }: { el: HTMLElement }) {
      link.greet();
      recovery.greet();
      return mount(el, link);
    },
  };
};
