import { Live, type WidgetModel } from "./link/live";
import { mount } from "./view/mount";

// One link for a widget, however many views it has.
export default () => {
  let link: Live;
  return {
    initialize({ model }: { model: WidgetModel }) {
      link = new Live(model);
      return () => link.close();
    },
    render({ el }: { el: HTMLElement }) {
      link.greet();
      return mount(el, link);
    },
  };
};
