// The row of tabs, and the panel of the chosen one.

import { button, el } from "./dom";
import { Host } from "./panel";
import type { Context, Panel } from "./panel";

export class Tabs {
  readonly list = el("div", { id: "tabs", role: "tablist", "aria-label": "Views" });
  readonly element = el("main", { class: "fill" });
  private readonly tabs: { host: Host; handle: HTMLButtonElement }[];

  constructor(panels: Panel[], private readonly context: Context) {
    this.tabs = panels.map((panel) => {
      const host = new Host(panel, context);
      const attributes = { id: `tab-${panel.id}`, role: "tab", "aria-controls": host.element.id };
      const handle = button(panel.title, () => context.store.set({ tab: panel.id }), attributes);
      host.element.setAttribute("role", "tabpanel");
      this.list.append(handle);
      this.element.append(host.element);
      return { host, handle };
    });
  }

  /** Counts from 0, among the tabs that are shown. */
  choose(position: number): void {
    this.tabs.filter(({ handle }) => !handle.hidden)[position]?.handle.click();
  }

  refresh(): void {
    const { info, store } = this.context;
    const offered = this.tabs.filter(({ host }) => host.panel.available(info));
    const chosen = offered.find(({ host }) => host.panel.id === store.state.tab) ?? offered[0];
    for (const tab of this.tabs) {
      tab.handle.hidden = !offered.includes(tab);
      tab.handle.setAttribute("aria-selected", String(tab === chosen));
      tab.host.element.hidden = tab !== chosen;
    }
    chosen?.host.refresh();
  }
}
