// The keyboard shortcuts, and the overlay that lists them.

import { filterSelected } from "./details";
import { button, el } from "./dom";
import type { Context } from "./panel";
import type { Store } from "./state";
import type { Tabs } from "./tabs";
import { switchTheme } from "./theme";

/** One without an action is handled where it applies, and only listed here. */
type Shortcut = [key: string, meaning: string, action?: (context: Context) => void];

function nextMetric({ info, store }: Context): void {
  const current = Math.max(0, info.metrics.findIndex(({ name }) => name === store.state.metric));
  store.set({ metric: info.metrics[(current + 1) % info.metrics.length]?.name ?? "" });
}

function stepBack(store: Store): void {
  const field = (["selected", "path", "search"] as const).find((name) => store.state[name]);
  if (field) store.set({ [field]: "" });
}

const SHORTCUTS: Shortcut[] = [
  ["1 to 9", "Choose a tab"],
  ["/", "Search", () => document.querySelector<HTMLInputElement>("#search")?.select()],
  ["← ↑ ↓ →", "Move through the graph or a table"],
  ["Enter", "Select a function, and zoom in on its box"],
  ["Backspace", "Zoom out one level"],
  ["0", "Reset the zoom", ({ store }) => store.set({ path: "" })],
  ["Escape", "Clear the selection, then the zoom, then the search", ({ store }) => stepBack(store)],
  ["i", "Invert the graph", ({ store }) => store.set({ invert: !store.state.invert })],
  ["n", "Boxes in name order, or widest first", ({ store }) => store.set({ byName: !store.state.byName })],
  ["m", "Next metric", nextMetric],
  ["f", "Focus on the selected function", ({ store }) => filterSelected(store, "focus")],
  ["h", "Hide the selected function", ({ store }) => filterSelected(store, "hide")],
  ["s", "Its source lines, or its callers", ({ store }) => store.set({ source: !store.state.source })],
  ["t", "Dark or light theme", ({ store }) => switchTheme(store)],
  ["?", "This list"],
];

export function helpDialog(): HTMLDialogElement {
  const lines = SHORTCUTS.map(([key, meaning]) => el("tr", {}, el("th", {}, el("kbd", {}, key)), el("td", {}, meaning)));
  const dialog = el("dialog", { id: "help", "aria-label": "Keys" }, el("h2", {}, "Keys"), el("table", {}, ...lines));
  dialog.append(button("Close", () => dialog.close()));
  return dialog;
}

/** An arrow pressed while nothing has the focus goes to the open tab's graph or first row. */
function enterTab(tabs: Tabs): void {
  const panel = tabs.element.querySelector(":scope > :not([hidden])");
  panel?.querySelector<HTMLElement>("canvas[tabindex], tbody button")?.focus();
}

export function listenForKeys(context: Context, tabs: Tabs, help: HTMLDialogElement): void {
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || help.open) return;
    if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) {
      if (key === "Escape") target.blur();
      return;
    }
    const action = SHORTCUTS.find(([known]) => known === key)?.[2];
    if (action) action(context);
    else if (key === "?") help.showModal();
    else if (/^[1-9]$/.test(key)) tabs.choose(Number(key) - 1);
    else if (key.startsWith("Arrow") && target === document.body) enterTab(tabs);
    else return;
    event.preventDefault();
  });
}
