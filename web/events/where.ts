// The filter box, and the lists of threads and labels. A choice in a list becomes a clause in the box, so that
// the whole filter can always be read, edited and pasted after --where.

import type { Info } from "../api";
import { el } from "../dom";
import { messageOf } from "../panel";
import type { Context } from "../panel";
import { queryOptionsOf } from "../state";

const AND = " && ";
const MAX_LISTS = 6;
/** The list of threads stands for these. */
const THREAD_KEYS = ["tid", "thread"];

interface Choice {
  name: string;
  where: string;
}

function labelClause(key: string, value: string): string {
  const name = /^\w+$/.test(key) ? `label.${key}` : `\`label.${key}\``;
  return `${name} == ${/^(0|-?[1-9]\d{0,17})$/.test(value) ? value : `"${value.replace(/["\\]/g, "\\$&")}"`}`;
}

function listsOf({ events, labels }: Info): [title: string, choices: Choice[]][] {
  const lists = labels
    .filter(({ key }) => events.threads.length < 2 || !THREAD_KEYS.includes(key))
    .map(({ key, values }): [string, Choice[]] => [key, values.map((name) => ({ name, where: labelClause(key, name) }))]);
  lists.unshift(["thread", events.threads]);
  return lists.filter(([, choices]) => choices.length > 1).slice(0, MAX_LISTS);
}

/** Whether an operator that is weaker than && stands outside all quotes and brackets. */
function isLoose(where: string): boolean {
  let depth = 0;
  for (const [token] of where.matchAll(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`|\|\||[()?]/g)) {
    if (token === "(" || token === ")") depth += token === "(" ? 1 : -1;
    else if (depth === 0 && (token === "||" || token === "?")) return true;
  }
  return false;
}

function hasClause(where: string, clause: string): boolean {
  return !isLoose(where) && (AND + where + AND).includes(AND + clause + AND);
}

function swapClause(where: string, old: string, clause: string): string {
  const rest = old ? (AND + where + AND).replace(AND + old + AND, AND).slice(AND.length, -AND.length) : where;
  return [isLoose(rest) ? `(${rest})` : rest, clause].filter((part) => part !== "").join(AND);
}

export class WhereBox {
  readonly input = el("input", {
    id: "where",
    type: "search",
    spellcheck: "false",
    autocomplete: "off",
    "aria-label": "Filter",
    "aria-describedby": "where-error",
    placeholder: 'Filter, such as  ts < 10ms && stack ~ "parse"',
  });
  readonly lists = el("span", { id: "where-lists" });
  readonly error = el("pre", { id: "where-error", class: "error", role: "alert", hidden: "" });
  private checking = new AbortController();
  private shown = "";
  private listed = "";

  constructor(private readonly context: Context) {
    this.input.addEventListener("keydown", (event) => {
      if (event.key === "Enter") void this.apply(this.input.value.trim());
    });
    this.input.addEventListener("input", () => {
      if (this.input.value === "") void this.apply("");
    });
  }

  refresh(): void {
    const { where } = this.context.store.state;
    if (where !== this.shown) {
      this.shown = this.input.value = where;
      this.report("");
    }
    const lists = listsOf(this.context.info);
    if (JSON.stringify(lists) !== this.listed) this.lists.replaceChildren(...lists.map((list) => this.list(...list)));
    this.listed = JSON.stringify(lists);
    for (const select of this.lists.querySelectorAll("select")) select.value = this.chosen(select);
  }

  private chosen(select: HTMLSelectElement): string {
    const { where } = this.context.store.state;
    return [...select.options].find(({ value }) => value && hasClause(where, value))?.value ?? "";
  }

  private list(title: string, choices: Choice[]): HTMLSelectElement {
    const options = choices.map(({ name, where }) => el("option", { value: where }, name));
    const select = el("select", { "aria-label": title }, el("option", { value: "" }, `Any ${title}`), ...options);
    select.addEventListener("change", () => {
      void this.apply(swapClause(this.context.store.state.where, this.chosen(select), select.value));
    });
    return select;
  }

  /** A filter is tried first, so that an error leaves the page as it was. */
  private async apply(where: string): Promise<void> {
    const { backend, store } = this.context;
    this.checking.abort();
    const { signal } = (this.checking = new AbortController());
    const question = { ...queryOptionsOf(store.state), where, limit: 1 };
    const error = where && (await backend.ask("functions", question, signal).then(() => "", messageOf));
    if (signal.aborted) return;
    this.report(error);
    if (!error) store.set({ where });
  }

  private report(error: string): void {
    this.error.textContent = error;
    this.error.hidden = error === "";
    this.input.setAttribute("aria-invalid", String(error !== ""));
  }
}
