// Single events, sorted and in pages.

import type { Column, Events, Info } from "../api";
import { button, el } from "../dom";
import { formatAmount, formatCount } from "../format";
import { nameElement } from "../label";
import type { Context, Panel } from "../panel";
import { queryOptionsOf } from "../state";
import type { State } from "../state";
import { formatMoment } from "./axis";

const PAGE_ROWS = 100;

function classOf({ name, is_text }: Column): string {
  return name === "leaf" ? "name" : is_text ? "text" : "number";
}

/** Numbers without a unit are ids and lines, which have no commas. */
function cell(value: string | number | null, column: Column): HTMLElement {
  const exact = String(value ?? "");
  if (column.name === "leaf") return el("td", { class: "name", title: exact }, nameElement("span", exact));
  if (typeof value !== "number" || column.unit === null) return el("td", { class: classOf(column), title: exact }, exact);
  const text = column.name === "ts" ? formatMoment(value, 1000) : formatAmount(value, column);
  return el("td", { class: "number", title: `${exact} ${column.unit}` }, text);
}

/** The time, then the function, then the rest. */
function inOrder<T>(cells: T[]): T[] {
  return [...cells.slice(0, 1), ...cells.slice(-1), ...cells.slice(1, -1)];
}

export class TableTab implements Panel {
  readonly id = "events";
  readonly title = "Events";
  readonly reads = ["table", "eventSort", "eventOffset"] as const;
  readonly element: HTMLElement;
  private readonly tables = el("select", { id: "event-tables", "aria-label": "Table" });
  private readonly count = el("span", { id: "event-count", class: "muted", role: "status" });
  private readonly previous = button("Previous", () => this.turnTo(this.context.store.state.eventOffset - PAGE_ROWS));
  private readonly next = button("Next", () => this.turnTo(this.context.store.state.eventOffset + this.shownRows));
  private readonly table = el("table", { id: "event-table", class: "data" });
  private readonly scroller = el("div", { class: "scroll" }, this.table);
  private shownRows = 0;

  constructor(private readonly context: Context) {
    const bar = el("div", { class: "toolbar" }, this.tables, el("span", { class: "spacer" }), this.count, this.previous, this.next);
    this.element = el("div", { class: "fill" }, bar, this.scroller);
    this.tables.addEventListener("change", () => context.store.set({ table: this.tables.value, eventSort: "" }));
  }

  available({ events }: Info): boolean {
    return events.state === "ready" && events.tables.length > 0;
  }

  async update(state: State, signal: AbortSignal): Promise<Events> {
    const { tables } = this.context.info.events;
    const table = state.table || tables.reduce((most, each) => (each.rows > most.rows ? each : most)).name;
    this.tables.replaceChildren(...tables.map(({ name, rows }) => el("option", { value: name }, `${name} (${formatCount(rows)})`)));
    this.tables.value = table;
    const offset = state.eventOffset;
    const question = { ...queryOptionsOf(state), table, sort: state.eventSort, offset, limit: PAGE_ROWS };
    const page = await this.context.backend.ask("events", question, signal);
    this.shownRows = page.rows.length;
    const last = offset + page.rows.length;
    this.count.textContent = page.rows.length
      ? `${formatCount(offset + 1)} to ${formatCount(last)} of ${formatCount(page.count)}`
      : "No events match";
    this.previous.disabled = offset === 0;
    this.next.disabled = last >= page.count;
    this.show(page, state.eventSort);
    return page;
  }

  private turnTo(offset: number): void {
    this.context.store.set({ eventOffset: Math.max(0, offset) });
  }

  private heading(column: Column, sort: string): HTMLElement {
    const key = /^\w+$/.test(column.name) ? column.name : `\`${column.name}\``;
    const now = sort === `${key}:asc` ? "ascending" : sort === `${key}:desc` ? "descending" : "none";
    const ascends = now === "none" ? column.is_text : now === "descending";
    const choose = () => this.context.store.set({ eventSort: `${key}:${ascends ? "asc" : "desc"}` });
    return el("th", { class: classOf(column), "aria-sort": now }, button(column.name, choose));
  }

  private show({ columns, rows }: Events, sort: string): void {
    const focused = [...this.table.querySelectorAll("th button")].findIndex((each) => each === document.activeElement);
    const head = el("tr", {}, ...inOrder(columns.map((column) => this.heading(column, sort))));
    const lines = rows.map((row) => el("tr", {}, ...inOrder(columns.map((column, i) => cell(row[i] ?? null, column)))));
    this.table.replaceChildren(el("thead", {}, head), el("tbody", {}, ...lines));
    this.scroller.scrollTop = 0;
    head.querySelectorAll("button")[focused]?.focus();
  }
}
