// The selected function's source lines, with the cost of each.

import type { Measure, SourceFile } from "./api";
import { el } from "./dom";
import type { Context, Panel } from "./panel";
import { costCell } from "./rows";
import { idOf, queryOptionsOf } from "./state";
import type { State } from "./state";

function fileTable(file: SourceFile, measure: Measure): HTMLElement {
  const cost = (value: number) => (value === 0 ? el("td") : costCell(value, measure));
  const most = file.lines.reduce((high, { line, total }) => Math.max(high, line > 0 ? Math.abs(total) : 0), 0);
  const body = el("tbody");
  file.lines.forEach(({ line, text, self, total }, i) => {
    const follows = line === (file.lines[i - 1]?.line ?? line - 1) + 1;
    const number = el("td", { class: "number muted" }, line > 0 ? String(line) : "none");
    const row = el("tr", {}, cost(self), cost(total), number, el("td", { class: "code" }, text ?? ""));
    row.classList.toggle("after-gap", file.found && !follows);
    row.classList.toggle("costliest", line > 0 && total !== 0 && Math.abs(total) === most);
    body.append(row);
  });
  const titles = ["Self", "Total", "Line"].map((title) => el("th", { class: "number" }, title));
  const path = el("th", { class: "name", title: file.path }, file.path.replace(/.*\//, ""), file.found ? "" : " (not found)");
  return el("table", { class: "data", "aria-label": file.path }, el("thead", {}, el("tr", {}, ...titles, path)), body);
}

export class SourcePanel implements Panel {
  readonly id = "source";
  readonly title = "Source";
  readonly reads = ["selected"] as const;
  readonly ignoresProgress = true;
  readonly element = el("div", { id: "source", class: "scroll", tabindex: "0" });

  constructor(private readonly context: Context) {}

  available(): boolean {
    return true;
  }

  async update(state: State, signal: AbortSignal): Promise<void> {
    const answer = await this.context.backend.ask("source", { ...queryOptionsOf(state), function_id: idOf(state.selected) }, signal);
    if (signal.aborted) return;
    const note = (text: string) => this.element.append(el("p", { class: "empty" }, text));
    this.element.replaceChildren(...answer.files.map((file) => fileTable(file, answer)));
    if (answer.files.length === 0) note("The profile has no line numbers for this function.");
    else if (!this.context.info.has_source) note("To see the code, run stackmill view with --source DIR.");
    this.element.scrollTop = 0;
    this.element.querySelector(".costliest")?.scrollIntoView({ block: "center" });
  }
}
