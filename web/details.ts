// The drawer under the tabs, about the selected function.

import { CallersPanel } from "./callers";
import { button, el } from "./dom";
import { fitNames, nameElement } from "./label";
import { Host } from "./panel";
import type { Context } from "./panel";
import { SourcePanel } from "./source";
import type { Store } from "./state";

/** Focuses on the selected function, or hides it as well as what is hidden already. */
export function filterSelected(store: Store, how: "focus" | "hide"): void {
  const { selected, hide } = store.state;
  if (!selected) return;
  const pattern = `^${selected.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
  store.set(how === "focus" ? { focus: pattern } : { hide: hide ? `${hide}|${pattern}` : pattern, selected: "" });
}

export class Details {
  readonly element = el("aside", { id: "details", "aria-label": "Selected function", hidden: "" });
  private readonly name = el("h2", { id: "selected", class: "clipped" });
  private readonly callers: Host;
  private readonly source: Host;
  private readonly toggle: HTMLButtonElement;

  constructor(private readonly context: Context) {
    const { store } = context;
    this.callers = new Host(new CallersPanel(context), context);
    this.source = new Host(new SourcePanel(context), context);
    this.toggle = button("Source", () => store.set({ source: !store.state.source }), {
      id: "show-source",
      title: "Its lines, with the cost of each (s)",
    });
    this.toggle.hidden = !context.backend.hasLines;
    const actions = [
      this.toggle,
      button("Focus", () => filterSelected(store, "focus"), { id: "focus-selected", title: "Keep only its stacks (f)" }),
      button("Hide", () => filterSelected(store, "hide"), { id: "hide-selected", title: "Take it out of every stack (h)" }),
      button("×", () => store.set({ selected: "" }), { id: "close-details", "aria-label": "Close", title: "Close (Escape)" }),
    ];
    this.element.append(el("div", { class: "toolbar" }, this.name, ...actions), this.callers.element, this.source.element);
    new ResizeObserver(() => fitNames(this.name)).observe(this.name);
  }

  refresh(): void {
    const { selected } = this.context.store.state;
    const source = this.context.store.state.source && this.context.backend.hasLines;
    this.element.hidden = selected === "";
    this.name.replaceChildren(nameElement("span", selected, { title: selected }));
    fitNames(this.name);
    this.toggle.setAttribute("aria-pressed", String(source));
    this.callers.element.hidden = source;
    this.source.element.hidden = !source;
    this.callers.refresh();
    this.source.refresh();
  }
}
