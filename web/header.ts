// The top bar: which profile this is, and the controls that apply to every tab.

import type { Info } from "./api";
import { button, el } from "./dom";
import { formatAmount } from "./format";
import type { Context } from "./panel";
import { switchTheme } from "./theme";

export class Header {
  readonly element: HTMLElement;
  private readonly title = el("h1", { id: "title", class: "clipped" });
  private readonly metrics = el("select", { id: "metric", "aria-label": "Metric", title: "Metric (m)" });
  private shown = "";

  constructor(private readonly context: Context, exportMenu: HTMLElement, showHelp: () => void) {
    const { store } = context;
    this.metrics.addEventListener("change", () => store.set({ metric: this.metrics.value }));
    this.element = el(
      "header",
      { class: "toolbar" },
      el("span", { id: "brand" }, "stackmill"),
      this.title,
      this.metrics,
      exportMenu,
      button("Theme", () => switchTheme(store), { id: "theme", title: "Dark or light (t)" }),
      button("?", showHelp, { id: "show-help", "aria-label": "Help", title: "Keys (?)" }),
    );
  }

  refresh(): void {
    const { info, store } = this.context;
    const wanted = JSON.stringify([info.title, info.format, info.metrics, info.is_diff]);
    if (wanted !== this.shown) this.describe(info);
    this.shown = wanted;
    this.metrics.value = store.state.metric || (info.metrics[0]?.name ?? "");
  }

  private describe({ title, format, metrics, is_diff }: Info): void {
    const basis = is_diff && this.context.store.state.service ? " per profile" : "";
    document.title = title ? `${title} – stackmill` : "stackmill";
    this.title.title = title;
    this.title.replaceChildren(el("span", {}, title), " ", el("span", { class: "badge" }, format));
    this.metrics.replaceChildren(
      ...metrics.map(({ name, total, ...unit }) => el("option", { value: name }, `${name} · ${formatAmount(total, unit)}${basis}`)),
    );
  }
}
