// What a comparison opens with: how much changed, and where the change began.

import type { Culprits, Info } from "./api";
import { el } from "./dom";
import { formatDelta } from "./format";
import { nameElement } from "./label";
import type { Context, Panel } from "./panel";
import { trendOf } from "./rows";
import { scopeOf } from "./state";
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
    const answer = await this.context.backend.ask("culprits", scopeOf(state), signal);
    if (signal.aborted) return;
    const items = answer.culprits.map((culprit) => this.item(culprit, answer.unit));
    const [headline = "", ...rest] = answer.summary.split("\n");
    const summary = el("h2", {}, headline, " ", el("span", { class: "muted" }, rest.join(" ")));
    this.element.replaceChildren(summary, el("ol", {}, ...items));
  }

  private item(culprit: Culprits["culprits"][number], unit: string): HTMLElement {
    const link = (selected: string) => {
      const name = nameElement("button", selected, { title: selected });
      name.addEventListener("click", () => this.context.store.set({ selected }));
      return name;
    };
    const caller = culprit.caller === null ? [] : [link(culprit.caller), el("i", { class: "muted" }, " calls ")];
    const delta = el("b", { class: trendOf(culprit.total_delta) }, formatDelta(culprit.total_delta, unit));
    const reason = el("span", { class: "muted" }, culprit.reason);
    return el("li", {}, delta, el("span", {}, ...caller, link(culprit.function), " ", reason));
  }
}
