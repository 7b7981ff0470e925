// The row that chooses profiles from a store: a service, labels, and the sides of a comparison.

import type { Tallies, Tally } from "../api";
import { button, el } from "../dom";
import { formatCount } from "../format";
import type { Context } from "../panel";
import { choiceOf } from "../state";
import type { Store } from "../state";
import { formatClock } from "./clock";
import { Picker } from "./picker";
import type { StoreBrowser } from "./store_browser";

const SERVICES = 100;
const VALUES = 8;
const VALUES_IN_SEARCH = 50;

function choice({ name, profiles }: Tally, isChosen: boolean, choose: () => void): HTMLButtonElement {
  const element = button("", choose, { class: "choice", title: name, "aria-pressed": String(isChosen) });
  element.append(el("span", { class: "clipped" }, name || "(empty)"), el("span", { class: "muted" }, formatCount(profiles)));
  return element;
}

function more(count: number, shown: number, what = ""): HTMLElement[] {
  return count > shown ? [el("p", { class: "more muted" }, `${formatCount(count - shown)} more${what}; search to find them`)] : [];
}

function heading(text: string, note: string): HTMLElement {
  return el("h3", {}, el("span", { class: "clipped" }, text), el("span", { class: "muted" }, note));
}

function servicePicker({ backend, store }: Context): HTMLElement {
  const picker: Picker = new Picker("service", "Services", async (search, signal) => {
    const { count, rows } = await backend.ask("services", { search, limit: SERVICES }, signal);
    const lines = rows.map((row) =>
      choice(row, row.name === store.state.service, () => {
        picker.close();
        // Another service has other labels and metrics.
        if (row.name !== store.state.service) store.set({ service: row.name, label: [], metric: "", selected: "" });
      }),
    );
    return count > 0 ? [heading("Service", "profiles"), ...lines, ...more(count, rows.length)] : [];
  });
  const show = () => (picker.opener.textContent = store.state.service || "Service");
  store.subscribe(show);
  show();
  return picker.element;
}

function toggleLabel(store: Store, test: string, opposite = ""): void {
  const { label } = store.state;
  const others = label.filter((each) => each !== test && each !== opposite);
  store.set({ label: label.includes(test) ? others : [...others, test] });
}

function labelLines(store: Store, { key, count, rows }: Tallies & { key: string }, close: () => void): HTMLElement[] {
  const lines = rows.map((row) => {
    const [is, isNot] = [`${key}=${row.name}`, `${key}!=${row.name}`];
    const choose = (test: string, opposite: string) => () => {
      close();
      toggleLabel(store, test, opposite);
    };
    const pressed = String(store.state.label.includes(isNot));
    const leaveOut = button("≠", choose(isNot, is), { title: "All but these", "aria-label": isNot, "aria-pressed": pressed });
    return el("div", { class: "line" }, choice(row, store.state.label.includes(is), choose(is, isNot)), leaveOut);
  });
  return [heading(key, "profiles"), ...lines, ...more(count, rows.length)];
}

function labelPicker({ backend, store }: Context): HTMLElement {
  const picker: Picker = new Picker("labels", "Labels", async (search, signal) => {
    const question = { ...choiceOf(store.state), search, limit: search ? VALUES_IN_SEARCH : VALUES };
    const { count, keys } = await backend.ask("labels", question, signal);
    return [...keys.flatMap((key) => labelLines(store, key, () => picker.close())), ...more(count, keys.length, " keys")];
  });
  return picker.element;
}

function chips(store: Store): HTMLElement {
  const element = el("span", { id: "chosen-labels" });
  const chip = (test: string) => button(test, () => toggleLabel(store, test), { class: "chip", title: `Remove ${test}` });
  const show = () => element.replaceChildren(...store.state.label.map(chip));
  store.subscribe(show);
  show();
  return element;
}

/** They apply together, once both are filled in. */
function sideFields(store: Store): HTMLElement[] {
  const hint = "Labels or times, such as version=1 or 4h..2h";
  const field = (id: string, label: string, example: string) =>
    el("input", { id, type: "search", placeholder: `${label}: ${example}`, "aria-label": label, title: hint, spellcheck: "false" });
  const [before, after] = [field("before", "Before", "version=1"), field("after", "After", "version=2")];
  let shown = "";
  const show = () => {
    const sides = [store.state.before, store.state.after] as const;
    if (JSON.stringify(sides) !== shown) [before.value, after.value] = sides;
    shown = JSON.stringify(sides);
  };
  const apply = () => {
    const sides = { before: before.value.trim(), after: after.value.trim() };
    if (sides.before && sides.after) return store.set({ ...sides, previous: false });
    shown = JSON.stringify(["", ""]);
    store.set({ before: "", after: "" });
  };
  for (const input of [before, after]) {
    input.addEventListener("change", apply);
    input.addEventListener("input", () => input.value === "" && apply());
  }
  store.subscribe(show);
  show();
  return [before, el("span", { class: "muted", "aria-hidden": "true" }, "→"), after];
}

/** Returns the row, and what brings its time of reading up to date. */
export function choiceBar(browser: StoreBrowser): [element: HTMLElement, refresh: () => void] {
  const { context } = browser;
  const asOf = el("span", { id: "as-of", class: "muted" });
  const element = el(
    "div",
    { id: "choice", class: "toolbar" },
    servicePicker(context),
    labelPicker(context),
    chips(context.store),
    el("span", { class: "spacer" }),
    ...sideFields(context.store),
    asOf,
    button("Refresh", () => browser.reload(), { id: "refresh", title: "Read the store again" }),
  );
  return [element, () => (asOf.textContent = `as of ${formatClock((context.asOf ?? 0) / 1000, true)}`)];
}
