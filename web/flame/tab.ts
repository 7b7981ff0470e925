// The flame graph's tab: its toolbar, its query and its tooltips.

import type { Flame } from "../api";
import { changeColour } from "../colours";
import { button, el } from "../dom";
import { formatCost, formatCount, formatDelta, formatGrowth, formatShare } from "../format";
import { nameElement } from "../label";
import type { Context, Panel } from "../panel";
import { idOf, pick, queryOptionsOf } from "../state";
import type { State } from "../state";
import { showTooltip } from "../tooltip";
import { boxAtPath, pathOf, rowsOf } from "./boxes";
import type { Box } from "./boxes";
import { Graph } from "./graph";

function wholeOf(flame: Flame): number {
  return flame.base || (flame.total[0] ?? 0);
}

function figuresOf(box: Box, flame: Flame): string[][] {
  const cost = (value: number) => [formatCost(value, flame), formatShare(value, wholeOf(flame))];
  const rows = [
    ["Total", ...cost(box.total)],
    ["Self", ...cost(box.self)],
  ];
  if (box.calls) rows.push(["Calls", formatCount(box.calls)]);
  if (box.before !== null) {
    rows.push(["Before", formatCost(box.before, flame)]);
    rows.push(["Change", formatDelta(box.total - box.before, flame), formatGrowth(box.before, box.total)]);
  }
  return rows;
}

function changeLegend(): HTMLElement {
  const scale = el("span", { class: "scale" });
  scale.style.background = `linear-gradient(to right, ${[-1, -0.25, 0, 0.25, 1].map(changeColour).join(", ")})`;
  return el("span", {}, "less ", scale, " more than before");
}

/** Names the tree that a state shows. A path means something only within one tree. */
function treeOf(state: State): string {
  return JSON.stringify([queryOptionsOf(state), state.invert]);
}

export class FlameTab implements Panel {
  readonly id = "flame";
  readonly title = "Flame graph";
  readonly reads = ["path", "invert", "byName", "search", "selected"] as const;
  readonly ignoresProgress = true;
  readonly element: HTMLElement;
  private readonly graph = new Graph({
    choose: (box) => this.choose(box),
    describe: (box, at) => this.flame && showTooltip(at, box.name, figuresOf(box, this.flame), box.group),
  });
  private readonly invert = this.toggle("invert", "Invert", "Start from the functions that spend the cost (i)");
  private readonly byName = this.toggle("byName", "By name", "Put boxes in name order, not widest first (n)");
  private readonly reset = button("Reset zoom", () => this.context.store.set({ path: "" }), { id: "reset-zoom" });
  private readonly zoom = el("span", { id: "zoomed", class: "clipped" });
  private readonly matched = el("span", { id: "matched", role: "status" });
  private readonly legend = el("span", { class: "muted" });
  private readonly empty = el("p", { class: "empty", hidden: "" }, "Nothing to show: no cost is left in this view.");
  private flame: Flame | undefined;
  private tree = "";

  constructor(private readonly context: Context) {
    const controls = [this.invert, this.byName, this.reset];
    const toolbar = el("div", { class: "toolbar" }, ...controls, this.zoom, this.matched, this.legend);
    this.element = el("div", { class: "fill" }, toolbar, this.empty, this.graph.element);
  }

  available(): boolean {
    return true;
  }

  async update(state: State, signal: AbortSignal): Promise<Flame> {
    const { path, search, selected } = state;
    this.invert.setAttribute("aria-pressed", String(state.invert));
    this.byName.setAttribute("aria-pressed", String(state.byName));
    this.reset.disabled = path === "";
    const view = { ...queryOptionsOf(state), path, invert: state.invert ? 1 : 0 } as const;
    const flame = await this.context.backend.ask("flame", { ...view, search, width: this.graph.width }, signal);
    if (signal.aborted) return flame;
    const rows = rowsOf(flame, state.byName);
    const zoomed = boxAtPath(rows, path);
    const tree = treeOf(state);
    this.flame = flame;
    this.empty.hidden = rows.length > 1;
    this.summarise(flame, zoomed);
    this.graph.show({ rows, path, zoomed, selected: idOf(selected), isSearching: search !== "" }, tree === this.tree);
    this.tree = tree;
    return flame;
  }

  private choose(box: Box): void {
    const { store } = this.context;
    if (treeOf(store.state) === this.tree) store.set({ path: pathOf(box), selected: pick(box.id, box.name) });
  }

  private toggle(field: "invert" | "byName", label: string, title: string): HTMLButtonElement {
    const flip = () => this.context.store.set({ [field]: !this.context.store.state[field] });
    return button(label, flip, { id: field, title });
  }

  private summarise(flame: Flame, zoomed: Box | undefined): void {
    const { matched, before } = flame;
    const cost = (value: number) => `${formatCost(value, flame)} (${formatShare(value, wholeOf(flame)) || "0%"})`;
    const where = zoomed?.parent ? [" in ", nameElement("span", zoomed.name, { title: zoomed.name })] : [];
    this.zoom.replaceChildren(el("b", {}, cost(zoomed?.total ?? 0)), ...where);
    this.matched.textContent = matched === null ? "" : `Matched ${cost(matched)}`;
    this.legend.replaceChildren(before ? changeLegend() : "");
  }
}
