// The queries that the viewer asks, and their answers. Amounts are in the metric's unit; times are ns from the start.

/** Which of a store's profiles. Times are as for --since. */
export interface Choice {
  service?: string;
  label?: string[];
  since?: string;
  until?: string;
  before?: string;
  after?: string;
  previous?: 0 | 1;
  as_of?: number;
}

export interface QueryOptions extends Choice {
  metric?: string;
  focus?: string;
  hide?: string;
  focus_id?: number[];
  hide_id?: number[];
  where?: string;
  from?: number;
  to?: number;
}

export interface Unit {
  dimension: "time" | "size" | null;
  /** In nanoseconds or bytes. */
  unit_size: number;
  estimated?: boolean;
}

export interface Remark {
  count: number;
  text: string;
  place: string;
}

export interface Caveats {
  estimated?: boolean;
  damage: Remark[];
  notes: Remark[];
  warnings: string[];
}

export interface Measure extends Unit, Caveats {
  metric: string;
  unit: string;
  total: number;
  /** In a saved difference, shares are of this and not of the total. */
  base?: number;
  estimated: boolean;
  total_before?: number;
}

export interface Column extends Unit {
  name: string;
  unit: string | null;
  is_text: boolean;
}

export interface Info {
  title: string;
  format: string;
  /** The default comes first. */
  metrics: (Unit & { name: string; total: number })[];
  is_diff: boolean;
  has_source: boolean;
  labels: { key: string; values: string[] }[];
  events: {
    state: "none" | "loading" | "ready" | "failed";
    /** From 0 to 1. */
    progress: number;
    error?: string;
    duration: number;
    has_heap: boolean;
    threads: { name: string; where: string }[];
    tables: { name: string; rows: number }[];
  };
  /** What an offline file dropped to stay small. */
  left_out?: string;
}

/** The functions of a picture, in columns. An id of 0 is no function. */
interface Named {
  names: string[];
  /** Its module, else its class or namespace, else "". */
  groups: string[];
  function_ids: number[];
}

/** Boxes in columns, depth first: the root, the zoomed node's ancestors, it, and what is visible below it. */
export interface Flame extends Omit<Measure, "total">, Named {
  matched: number | null;
  depth: number[];
  /** A share of the zoomed node's width. */
  w: number[];
  name: number[];
  /** The position among its siblings in name order, of which paths are made. */
  child: number[];
  self: number[];
  /** By box; the first is the whole profile's. */
  total: number[];
  calls: number[] | null;
  before: number[] | null;
  /** 1: matches the search; 2: a match lies in what was too narrow below. */
  match: number[];
}

export interface Row {
  id: number;
  function: string;
  /** The same with its file, if another function has the same name. */
  name: string;
  file: string | null;
  line: number | null;
  module: string | null;
  self: number;
  total: number;
  calls: number | null;
  self_before?: number;
  total_before?: number;
  calls_before?: number | null;
  change?: "real" | "noise" | null;
}

export type Sort = "self" | "total" | "calls" | "function" | "self_delta" | "total_delta";

export interface Functions extends Measure {
  count: number;
  rows: Row[];
}

export interface Callers extends Measure {
  self: Row[];
  callers: Row[];
  callees: Row[];
}

export interface SourceFile {
  path: string;
  found: boolean;
  lines: { line: number; text: string | null; self: number; total: number }[];
}

export interface Source extends Measure {
  files: SourceFile[];
}

export interface Culprits extends Measure {
  summary: string;
  culprits: { id: number; name: string; caller_id: number | null; caller_name: string | null; explains: number; reason: string }[];
}

export interface Timeline extends Measure {
  start: number;
  end: number;
  values: number[];
}

export interface Memory extends Caveats {
  start: number;
  end: number;
  values: number[];
  peak: number | null;
  peak_ts: number | null;
}

export interface Track {
  name: string;
  depth: number[];
  start: number[];
  end: number[];
  name_index: number[];
}

export interface Chart extends Measure, Named {
  start: number;
  end: number;
  tracks: Track[];
}

export interface Events extends Caveats {
  count: number;
  columns: Column[];
  rows: (string | number | null)[][];
}

export type StoreBrowserStart = Required<Omit<Choice, "previous" | "as_of">>;

export interface StoreInfo {
  /** In ms since 1970. */
  now: number;
  /** What the command line chose; null unless a store is viewed. */
  start: StoreBrowserStart | null;
}

/** A store's times are seconds since 1970. */
export interface Tally {
  name: string;
  profiles: number;
  first: number;
  last: number;
}

export interface Tallies {
  count: number;
  rows: Tally[];
}

export interface Labels {
  count: number;
  keys: (Tallies & { key: string })[];
}

/** An open end is null. */
export interface TimeRange {
  since: number | null;
  until: number | null;
}

export interface History extends Omit<Measure, keyof Caveats> {
  window: TimeRange;
  chosen: TimeRange;
  before?: TimeRange;
  after?: TimeRange;
  start: number;
  step: number;
  values: number[];
  profiles: number[];
}

export type ExportFormat = "svg" | "pprof" | "folded";

interface Page {
  offset?: number;
  limit?: number;
}

export interface Questions {
  info: Choice & { metric?: string };
  store: Choice;
  services: { search?: string; limit?: number };
  labels: Choice & { search?: string; limit?: number };
  history: Choice & { metric?: string; left?: string; right?: string; buckets: number };
  flame: QueryOptions & { path?: string; width: number; invert?: 0 | 1; search?: string };
  functions: QueryOptions & Page & { search?: string; sort?: Sort; ascending?: 0 | 1 };
  callers: QueryOptions & { function_id?: number; function?: string };
  source: QueryOptions & { function_id: number };
  culprits: QueryOptions;
  timeline: QueryOptions & { buckets: number };
  memory: QueryOptions & { buckets: number };
  chart: QueryOptions & { width: number };
  events: QueryOptions & Page & { table: string; sort?: string };
  export: QueryOptions & { as: ExportFormat; invert?: 0 | 1; path?: string };
}

export interface Answers {
  info: Info;
  store: StoreInfo;
  services: Tallies;
  labels: Labels;
  history: History;
  flame: Flame;
  functions: Functions;
  callers: Callers;
  source: Source;
  culprits: Culprits;
  timeline: Timeline;
  memory: Memory;
  chart: Chart;
  events: Events;
  export: Blob;
}

export type Query = keyof Questions;

export interface Backend {
  /** The formats that `export` can give. */
  readonly exports: readonly ExportFormat[];
  /** Whether `source` can be asked. */
  readonly hasLines: boolean;
  /** Rejects with an Error whose message is for the user. */
  ask<Q extends Query>(name: Q, parameters: Questions[Q], signal: AbortSignal): Promise<Answers[Q]>;
}
