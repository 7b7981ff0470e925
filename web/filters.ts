// The search, focus and hide fields.

import { button, el } from "./dom";
import { fitNames, nameElement } from "./label";
import { nameOf } from "./state";
import type { Store } from "./state";

type TextField = "search" | "focus" | "hide";

function field(store: Store, name: TextField, label: string, hint: string): HTMLInputElement {
  const attributes = { type: "search", spellcheck: "false", autocomplete: "off" };
  const input = el("input", { id: name, placeholder: label, "aria-label": label, title: hint, ...attributes });
  let shown = (input.value = store.state[name]);
  store.subscribe(() => {
    if (store.state[name] !== shown) shown = input.value = store.state[name];
  });
  return input;
}

/** A pattern applies on Enter, since half of one seldom means the same. A new focus ends the earlier one. */
function patternField(store: Store, name: TextField, label: string, hint: string): HTMLInputElement {
  const input = field(store, name, label, hint);
  input.addEventListener("change", () => store.set({ [name]: input.value, ...(name === "focus" && input.value && { focused: [] }) }));
  input.addEventListener("input", () => {
    if (input.value === "") store.set({ [name]: "" });
  });
  return input;
}

/** The functions that Focus and Hide were pressed for, each with a button that undoes that. */
export function pickedFilters(store: Store): [element: HTMLElement, refresh: () => void] {
  const element = el("div", { id: "picked", class: "toolbar" });
  const chips = (field: "focused" | "hidden", label: string) =>
    store.state[field].map((picked, _, all) => {
      const name = nameOf(picked);
      const undo = button("×", () => store.set({ [field]: all.filter((other) => other !== picked) }), { class: "link", "aria-label": `Undo: ${label} ${name}` });
      return el("span", {}, el("b", {}, label), nameElement("span", name, { title: name }), undo);
    });
  const refresh = () => {
    element.replaceChildren(...chips("focused", "Focus"), ...chips("hidden", "Hide"));
    fitNames(element);
  };
  return [element, refresh];
}

export function filterFields(store: Store): HTMLElement {
  const search = field(store, "search", "Search", "Part of a function's name, in any case (/)");
  // One search is one step for Back, however many keys it took.
  search.addEventListener("input", () => store.set({ search: search.value }, store.state.search ? "replace" : "push"));
  return el(
    "div",
    { id: "filters", role: "search" },
    search,
    patternField(store, "focus", "Focus", "A name or a regular expression: keep only stacks with a matching function"),
    patternField(store, "hide", "Hide", "A name or a regular expression: take matching functions out of every stack"),
  );
}
