// The top bar: which profile this is, and the controls that apply to every tab.

import { button, el } from "./dom";
import { formatAmount } from "./format";
import type { Context } from "./panel";
import { switchTheme } from "./theme";

function metricMenu({ info, store }: Context): HTMLElement {
  const choices = info.metrics.map(({ name, unit, total }) =>
    el("option", { value: name }, `${name} · ${formatAmount(total, unit)}`),
  );
  const menu = el("select", { id: "metric", "aria-label": "Metric", title: "Metric (m)" }, ...choices);
  const show = () => (menu.value = store.state.metric || (info.metrics[0]?.name ?? ""));
  menu.addEventListener("change", () => store.set({ metric: menu.value }));
  store.subscribe(show);
  show();
  return menu;
}

export function header(context: Context, exportMenu: HTMLElement, showHelp: () => void): HTMLElement {
  const { info, store } = context;
  return el(
    "header",
    { class: "toolbar" },
    el("span", { id: "brand" }, "stackmill"),
    el("h1", { id: "title", class: "clipped", title: info.title }, info.title, " ", el("span", { class: "badge" }, info.format)),
    metricMenu(context),
    exportMenu,
    button("Theme", () => switchTheme(store), { id: "theme", title: "Dark or light (t)" }),
    button("?", showHelp, { id: "show-help", "aria-label": "Help", title: "Keys (?)" }),
  );
}
