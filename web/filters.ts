// The search, focus and hide fields.

import { el } from "./dom";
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

/** A pattern applies on Enter, since half of one is seldom valid. */
function patternField(store: Store, name: TextField, label: string, hint: string): HTMLInputElement {
  const input = field(store, name, label, hint);
  input.addEventListener("change", () => store.set({ [name]: input.value }));
  input.addEventListener("input", () => {
    if (input.value === "") store.set({ [name]: "" });
  });
  return input;
}

export function filterFields(store: Store): HTMLElement {
  const search = field(store, "search", "Search", "Part of a function's name, in any case (/)");
  // One search is one step for Back, however many keys it took.
  search.addEventListener("input", () => store.set({ search: search.value }, store.state.search ? "replace" : "push"));
  return el(
    "div",
    { id: "filters", role: "search" },
    search,
    patternField(store, "focus", "Focus", "A regular expression: keep only stacks with a matching function"),
    patternField(store, "hide", "Hide", "A regular expression: take matching functions out of every stack"),
  );
}
