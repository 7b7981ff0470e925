// The selected function's callers and callees.

import type { Callers, Row } from "./api";
import { el } from "./dom";
import { formatCost, formatCount, formatDelta, formatShare } from "./format";
import type { Context, Panel } from "./panel";
import { COLUMNS, placeOf, rowTable, shortPlaceOf } from "./rows";
import { idOf, queryOptionsOf } from "./state";
import type { State } from "./state";

function figuresOf(row: Row, measure: Callers): HTMLElement[] {
  const total = measure.base || measure.total;
  const figure = (label: string, value: string, rest = "") => el("span", {}, `${label} `, el("b", {}, value), ` ${rest}`);
  const figures = [
    figure("Total", formatCost(row.total, measure), formatShare(row.total, total)),
    figure("Self", formatCost(row.self, measure), formatShare(row.self, total)),
  ];
  if (row.calls !== null) figures.push(figure("Calls", formatCount(row.calls)));
  if (row.total_before !== undefined) figures.push(figure("Change", formatDelta(row.total - row.total_before, measure)));
  return [...figures, el("span", { class: "muted clipped", title: placeOf(row) }, shortPlaceOf(row, 2))];
}

export class CallersPanel implements Panel {
  readonly id = "callers";
  readonly title = "Callers and callees";
  readonly reads = ["selected"] as const;
  readonly ignoresProgress = true;
  private readonly figures = el("div", { id: "selected-figures", class: "figures" });
  private readonly callers = el("div", { id: "callers", class: "scroll" });
  private readonly callees = el("div", { id: "callees", class: "scroll" });
  readonly element = el("div", { class: "fill" }, this.figures, el("div", { class: "columns" }, this.callers, this.callees));

  constructor(private readonly context: Context) {}

  available(): boolean {
    return true;
  }

  async update(state: State, signal: AbortSignal): Promise<void> {
    const answer = await this.context.backend.ask("callers", { ...queryOptionsOf(state), function_id: idOf(state.selected) }, signal);
    if (signal.aborted) return;
    const [own] = answer.self;
    this.figures.replaceChildren(...(own ? figuresOf(own, answer) : ["It has no cost in this view."]));
    this.list(this.callers, "Callers", answer.callers, answer);
    this.list(this.callees, "Callees", answer.callees, answer);
  }

  private list(side: HTMLElement, label: string, rows: Row[], answer: Callers): void {
    const { info, store } = this.context;
    const change = info.is_diff ? [COLUMNS.total_delta] : [];
    const columns = [...change, COLUMNS.total, COLUMNS.calls, { ...COLUMNS.function, title: label }];
    const table = rowTable(rows, answer, { label, columns, select: (selected) => store.set({ selected }) });
    const hadFocus = side.contains(document.activeElement);
    side.replaceChildren(table, rows.length > 0 ? "" : el("p", { class: "empty" }, `No ${label.toLowerCase()}.`));
    side.scrollTop = 0;
    if (hadFocus) table.querySelector("button")?.focus();
  }
}
