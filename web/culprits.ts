// What a comparison opens with: how much changed, and where the change began.

import type { Culprits, Info, Unit } from "./api";
import { el } from "./dom";
import { formatDelta } from "./format";
import { nameElement } from "./label";
import type { Context, Panel } from "./panel";
import { trendOf } from "./rows";
import { pick, queryOptionsOf } from "./state";
import type { State } from "./state";

export class CulpritsStrip implements Panel {
  readonly id = "culprits";
  readonly title = "Culprits";
  readonly reads = [];
  readonly ignoresProgress = true;
  readonly element = el("div", { id: "culprits" });

  constructor(private readonly context: Context) {}

  available(info: Info): boolean {
    return info.is_diff;
  }

  async update(state: State, signal: AbortSignal): Promise<void> {
    const answer = await this.context.backend.ask("culprits", queryOptionsOf(state), signal);
    if (signal.aborted) return;
    const items = answer.culprits.map((culprit) => this.item(culprit, answer));
    const [headline = "", ...rest] = answer.summary.split("\n");
    const summary = el("h2", {}, headline, " ", el("span", { class: "muted" }, rest.join(" ")));
    this.element.replaceChildren(summary, el("ol", {}, ...items));
  }

  private item(culprit: Culprits["culprits"][number], unit: Unit): HTMLElement {
    const link = (id: number, name: string) => {
      const element = nameElement("button", name, { title: name });
      element.addEventListener("click", () => this.context.store.set({ selected: pick(id, name) }));
      return element;
    };
    const caller = culprit.caller_id ? [link(culprit.caller_id, culprit.caller_name ?? ""), el("i", { class: "muted" }, " calls ")] : [];
    const delta = el("b", { class: trendOf(culprit.explains) }, formatDelta(culprit.explains, unit));
    const reason = el("span", { class: "muted" }, culprit.reason);
    return el("li", {}, delta, el("span", {}, ...caller, link(culprit.id, culprit.name), " ", reason));
  }
}
