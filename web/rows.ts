// A table of functions with their costs, as the function list, the callers and the callees all show it.

import type { Measure, Row, Sort, Unit } from "./api";
import { button, el } from "./dom";
import { formatAmount, formatCost, formatCount, formatDelta, formatGrowth, formatShare } from "./format";
import { nameElement } from "./label";
import { idOf, pick } from "./state";
import type { Picked } from "./state";

export interface RowColumn {
  title: string;
  sort?: Sort;
  isText?: boolean;
  cell(row: Row, measure: Measure): HTMLTableCellElement;
}

/** An amount and its share of the whole, over a bar of that length. */
export function costCell(value: number, measure: Measure): HTMLTableCellElement {
  const { unit } = measure;
  const total = measure.base || measure.total;
  const share = el("span", { class: "share" }, formatShare(value, total));
  const cell = el("td", { class: "number cost", title: `${formatCount(value)} ${unit}` }, formatCost(value, measure), " ", share);
  cell.style.backgroundSize = `${Math.min(100, Math.abs((100 * value) / (total || 1)))}% 70%`;
  return cell;
}

export function trendOf(delta: number): string {
  if (delta === 0) return "muted";
  return delta > 0 ? "rise" : "fall";
}

function changeCell(before: number, after: number, unit: Unit): HTMLTableCellElement {
  const growth = el("span", { class: "share" }, formatGrowth(before, after));
  const attributes = { class: `number ${trendOf(after - before)}`, title: `Before: ${formatAmount(before, unit)}` };
  return el("td", attributes, formatDelta(after - before, unit), " ", growth);
}

export function placeOf(row: Row): string {
  if (row.file === null) return row.module ?? "";
  return row.line ? `${row.file}:${row.line}` : row.file;
}

/** The place with at most `folders` folders before the file's name. */
export function shortPlaceOf(row: Row, folders: number): string {
  return placeOf(row).split("/").slice(-1 - folders).join("/");
}

function callsCell({ calls, calls_before: before }: Row): HTMLTableCellElement {
  const hasChanged = typeof before === "number" && before !== calls;
  return el("td", { class: "number" }, hasChanged ? `${formatCount(before)} → ` : "", calls === null ? "" : formatCount(calls));
}

function nameCell(row: Row): HTMLTableCellElement {
  const name = nameElement("button", row.name);
  const noise = row.change === "noise" ? el("span", { class: "badge" }, "within noise") : "";
  const file = el("span", { class: "muted" }, row.name === row.function ? shortPlaceOf(row, 0) : "");
  return el("td", { class: "name", title: `${row.name}\n${placeOf(row)}`.trim() }, name, " ", noise, " ", file);
}

export const COLUMNS: Record<Sort, RowColumn> = {
  self: { title: "Self", sort: "self", cell: (row, measure) => costCell(row.self, measure) },
  total: { title: "Total", sort: "total", cell: (row, measure) => costCell(row.total, measure) },
  self_delta: {
    title: "Self change",
    sort: "self_delta",
    cell: (row, unit) => changeCell(row.self_before ?? 0, row.self, unit),
  },
  total_delta: {
    title: "Total change",
    sort: "total_delta",
    cell: (row, unit) => changeCell(row.total_before ?? 0, row.total, unit),
  },
  calls: { title: "Calls", sort: "calls", cell: callsCell },
  function: { title: "Function", sort: "function", isText: true, cell: nameCell },
};

export interface TableOptions {
  label: string;
  columns: RowColumn[];
  selected?: Picked;
  select(picked: Picked): void;
  order?: { sort: Sort; ascending: boolean; change(sort: Sort): void };
}

function heading({ title, sort, isText }: RowColumn, order: TableOptions["order"]): HTMLElement {
  const cell = el("th", { scope: "col", class: isText ? "" : "number" });
  cell.append(order && sort ? button(title, () => order.change(sort), { id: `sort-${sort}` }) : title);
  if (order && order.sort === sort) cell.setAttribute("aria-sort", order.ascending ? "ascending" : "descending");
  return cell;
}

function moveFocus(event: KeyboardEvent): void {
  const line = (event.target as HTMLElement).closest("tr");
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  (event.key === "ArrowDown" ? line?.nextElementSibling : line?.previousElementSibling)?.querySelector("button")?.focus();
  event.preventDefault();
}

export function rowTable(rows: Row[], measure: Measure, options: TableOptions): HTMLTableElement {
  const columns = options.columns.filter(({ sort }) => sort !== "calls" || rows.some((row) => row.calls !== null));
  const body = el("tbody");
  for (const row of rows) {
    const line = el("tr", { "aria-current": String(row.id > 0 && row.id === idOf(options.selected ?? "")) });
    line.append(...columns.map((column) => column.cell(row, measure)));
    line.addEventListener("click", () => options.select(pick(row.id, row.name)));
    body.append(line);
  }
  body.addEventListener("keydown", moveFocus);
  const head = el("thead", {}, el("tr", {}, ...columns.map((column) => heading(column, options.order))));
  return el("table", { class: "data rows", "aria-label": options.label }, head, body);
}
