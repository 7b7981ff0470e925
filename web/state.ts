// What the user is looking at. It lives in the URL's fragment, so Back works and links can be shared.

import type { Choice, QueryOptions } from "./api";

/** A function, as "ID:NAME". Only the id chooses it. The name is its caption, even where no answer has its row. */
export type Picked = string;

export function pick(id: number, name: string): Picked {
  return id ? `${id}:${name}` : "";
}

export function idOf(picked: Picked): number {
  return Number(/^(\d+):/.exec(picked)?.[1] ?? 0);
}

export function nameOf(picked: Picked): string {
  return picked.replace(/^\d+:/, "");
}

const DEFAULTS = {
  tab: "",
  theme: "",
  /** Of a store: which profiles. These are written as on the command line. */
  service: "",
  label: [] as string[],
  since: "",
  until: "",
  before: "",
  after: "",
  /** Whether that range is compared with the one before it. */
  previous: false,
  /** The times at the edges of its history. */
  left: "",
  right: "",
  perProfile: false,
  metric: "",
  focus: "",
  hide: "",
  focused: [] as Picked[],
  hidden: [] as Picked[],
  /** An expression in the filter language. */
  where: "",
  /** The time range, in ns from the start. */
  from: null as number | null,
  to: null as number | null,
  search: "",
  selected: "" as Picked,
  /** Whether its source lines are shown in place of its callers. */
  source: false,
  /** The flame graph's zoomed node. */
  path: "",
  invert: false,
  /** Whether its boxes are in name order, and not widest first. */
  byName: false,
  sort: "",
  ascending: false,
  offset: 0,
  table: "",
  eventSort: "",
  eventOffset: 0,
};

export type State = typeof DEFAULTS;
export type Field = keyof State;

const FIELDS = Object.keys(DEFAULTS) as Field[];

/** The fields that decide what is read from a store. */
export const CHOICE_FIELDS: readonly Field[] = ["service", "label", "since", "until", "before", "after", "previous"];

/** The fields that decide which costs every panel shows. */
export const QUERY_FIELDS: readonly Field[] = [...CHOICE_FIELDS, "metric", "focus", "hide", "focused", "hidden", "where", "from", "to"];

export function choiceOf({ service, label, since, until, before, after, previous }: State): Choice {
  return service ? { service, label, since, until, before, after, ...(previous && { previous: 1 }) } : {};
}

export function queryOptionsOf(state: State): QueryOptions {
  const query: QueryOptions = { ...choiceOf(state), focus_id: state.focused.map(idOf), hide_id: state.hidden.map(idOf) };
  for (const field of ["metric", "focus", "hide", "where"] as const) {
    if (state[field]) query[field] = state[field];
  }
  if (state.from !== null) query.from = state.from;
  if (state.to !== null) query.to = state.to;
  return query;
}

function parseField(field: Field, texts: string[]): State[Field] {
  const [fallback, text = ""] = [DEFAULTS[field], texts[0]];
  if (Array.isArray(fallback)) return texts;
  if (typeof fallback === "string") return text;
  if (typeof fallback === "boolean") return text === "true";
  return /^-?\d+$/.test(text) ? Number(text) : fallback;
}

function parse(fragment: string): State {
  const given = new URLSearchParams(fragment.slice(1));
  const state = { ...DEFAULTS };
  for (const field of FIELDS) {
    if (given.has(field)) Object.assign(state, { [field]: parseField(field, given.getAll(field)) });
  }
  return state;
}

function print(state: State): string {
  const given = new URLSearchParams();
  for (const field of FIELDS) {
    const value = state[field];
    if (Array.isArray(value)) for (const each of value) given.append(field, each);
    else if (value !== DEFAULTS[field]) given.set(field, String(typeof value === "number" ? Math.round(value) : value));
  }
  return `#${given.toString()}`;
}

/** Positions that mean nothing once `change` is made. */
function outdatedBy(state: State, change: Partial<State>): Partial<State> {
  const alters = (fields: readonly Field[]) => fields.some((field) => field in change && String(change[field]) !== String(state[field]));
  if (alters(QUERY_FIELDS)) return { path: "", offset: 0, eventOffset: 0 };
  return {
    ...(alters(["invert"]) && { path: "" }),
    ...(alters(["search", "sort", "ascending"]) && { offset: 0 }),
    ...(alters(["table", "eventSort"]) && { eventOffset: 0 }),
  };
}

export class Store {
  private current = parse(location.hash);
  private readonly listeners: (() => void)[] = [];

  constructor() {
    window.addEventListener("popstate", () => this.load());
  }

  get state(): Readonly<State> {
    return this.current;
  }

  /** "push" makes a step that Back undoes; "replace" is for typing and dragging. */
  set(change: Partial<State>, how: "push" | "replace" = "push"): void {
    const fragment = print({ ...this.current, ...outdatedBy(this.current, change), ...change });
    if (fragment === print(this.current)) return;
    if (how === "push") history.pushState(null, "", fragment);
    else history.replaceState(null, "", fragment);
    this.load();
  }

  subscribe(listener: () => void): void {
    this.listeners.push(listener);
  }

  private load(): void {
    this.current = parse(location.hash);
    for (const listener of this.listeners) listener();
  }
}
