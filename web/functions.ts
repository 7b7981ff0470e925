// The function table's tab: sorted, searched and paged by the backend.

import type { Functions, Sort } from "./api";
import { button, el } from "./dom";
import { formatCount } from "./format";
import type { Context, Panel } from "./panel";
import { COLUMNS, rowTable } from "./rows";
import { queryOptionsOf } from "./state";
import type { State } from "./state";

const PAGE = 100;
/** The first is the default order. */
const PLAIN = ["self", "total", "calls", "function"] as const;
const COMPARED = ["self_delta", "total_delta", ...PLAIN] as const;

export class FunctionsTab implements Panel {
  readonly id = "functions";
  readonly title = "Functions";
  readonly reads = ["search", "sort", "ascending", "offset", "selected"] as const;
  readonly ignoresProgress = true;
  private readonly list = el("div", { id: "functions", class: "scroll" });
  private readonly count = el("span", { id: "function-count", role: "status" });
  private readonly previous = button("Previous", () => this.turn(-PAGE), { id: "previous-page" });
  private readonly next = button("Next", () => this.turn(PAGE), { id: "next-page" });
  readonly element = el("div", { class: "fill" }, el("div", { class: "toolbar" }, this.previous, this.next, this.count), this.list);
  private question = "";

  constructor(private readonly context: Context) {}

  available(): boolean {
    return true;
  }

  async update(state: State, signal: AbortSignal): Promise<Functions> {
    const sorts = this.context.info.is_diff ? COMPARED : PLAIN;
    const sort = [...sorts].find((known) => known === state.sort) ?? sorts[0];
    const { search, offset } = state;
    const question = { ...queryOptionsOf(state), search, sort, ascending: state.ascending ? 1 : 0, offset, limit: PAGE } as const;
    const answer = await this.context.backend.ask("functions", question, signal);
    if (signal.aborted) return answer;
    const table = rowTable(answer.rows, answer, {
      label: "Functions",
      columns: sorts.map((name) => COLUMNS[name]),
      selected: state.selected,
      select: (selected) => this.context.store.set({ selected }),
      order: {
        sort,
        ascending: state.ascending,
        change: (to) => this.context.store.set({ sort: to, ascending: startsAscending(to, sort, state.ascending) }),
      },
    });
    this.replace(table, JSON.stringify(question));
    this.showPage(answer, offset);
    return answer;
  }

  /** Keeps the keyboard's place, and the scroll position unless the rows are different ones. */
  private replace(table: HTMLElement, question: string): void {
    const focused = [...this.list.querySelectorAll("button")].findIndex((one) => one === document.activeElement);
    const top = question === this.question ? this.list.scrollTop : 0;
    this.question = question;
    this.list.replaceChildren(table);
    this.list.scrollTop = top;
    table.querySelectorAll("button")[focused]?.focus();
  }

  private showPage({ rows, count }: Functions, offset: number): void {
    const range = `${formatCount(offset + 1)}–${formatCount(offset + rows.length)} of ${formatCount(count)}`;
    this.count.textContent = rows.length > 0 ? range : "No function matches.";
    this.previous.disabled = offset <= 0;
    this.next.disabled = offset + PAGE >= count;
  }

  private turn(by: number): void {
    this.context.store.set({ offset: Math.max(0, this.context.store.state.offset + by) });
  }
}

function startsAscending(chosen: Sort, current: Sort, isAscending: boolean): boolean {
  return chosen === current ? !isAscending : chosen === "function";
}
