// The drawer under the tabs, about the selected function.

import { CallersPanel } from "./callers";
import { button, el } from "./dom";
import { fitNames, nameElement } from "./label";
import { Host } from "./panel";
import type { Context } from "./panel";
import { SourcePanel } from "./source";
import { idOf, nameOf, pick, queryOptionsOf } from "./state";
import type { Store } from "./state";

/** Focuses on the selected function alone, or hides it as well as what is hidden already. */
export function filterSelected(store: Store, how: "focus" | "hide"): void {
  const { selected, hidden } = store.state;
  if (!idOf(selected)) return;
  store.set(how === "focus" ? { focus: "", focused: [selected] } : { hidden: [...new Set([...hidden, selected])], selected: "" });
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
    const name = nameOf(selected);
    if (name && !idOf(selected)) void this.find(name);
    this.element.hidden = !idOf(selected);
    this.name.replaceChildren(nameElement("span", name, { title: name }));
    fitNames(this.name);
    this.toggle.setAttribute("aria-pressed", String(source));
    this.callers.element.hidden = source;
    this.source.element.hidden = !source;
    this.callers.refresh();
    this.source.refresh();
  }

  /** An address may give just a name. Unless exactly one function has it, the table offers the candidates. */
  private async find(name: string): Promise<void> {
    const { backend, store } = this.context;
    const question = { ...queryOptionsOf(store.state), function: name };
    const rows = await backend.ask("callers", question, new AbortController().signal).then(({ self }) => self, () => []);
    if (store.state.selected !== name) return;
    store.set(rows.length === 1 ? { selected: pick(rows[0].id, rows[0].name) } : { selected: "", tab: "functions", search: name }, "replace");
  }
}
