// The dark and light themes. The system's choice holds until the URL names one.

import type { Store } from "./state";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function isDark(store: Store): boolean {
  return store.state.theme ? store.state.theme === "dark" : prefersDark.matches;
}

export function applyTheme(store: Store): void {
  document.documentElement.dataset["theme"] = isDark(store) ? "dark" : "light";
}

export function switchTheme(store: Store): void {
  store.set({ theme: isDark(store) ? "light" : "dark" }, "replace");
}

export function onSystemTheme(listener: () => void): void {
  prefersDark.addEventListener("change", listener);
}
