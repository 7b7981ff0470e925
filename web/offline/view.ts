// One metric of an offline file under one focus and hide, and the answers that it gives.

import type { Callers, Flame, Functions, Measure, Questions, Row, QueryOptions } from "../api";
import { formatCost } from "../format";
import { type Func, functionsOf, type StoredMetric, type StoredProfile } from "./data";
import { folded, picture, PICTURE_WIDTH } from "./export";
import { type Cost, type Graph, graphOf, storedGraph } from "./graph";
import { follow, layOut } from "./layout";
import { Pattern } from "./pattern";
import { type Box, buildTree, type Frame, type FuncTest, invert } from "./tree";

const MOST_RELATIVES = 200;

type Entry = [Func, Cost];

function containing(search = ""): FuncTest {
  const wanted = search.toLowerCase();
  return ({ name }) => name.toLowerCase().includes(wanted);
}

export class View {
  private readonly stored: Map<number, Func>;
  private readonly warnings: string[];
  private readonly root: Frame;
  private readonly isTransformed: boolean;
  private inverted?: Box;
  private graph?: Graph;

  constructor(
    private readonly profile: StoredProfile,
    private readonly metric: StoredMetric,
    { focus, hide, focus_id = [], hide_id = [] }: QueryOptions,
  ) {
    this.stored = functionsOf(metric, profile.strings);
    this.warnings = [...metric.warnings];
    const [focused, hidden] = [this.matching("focus", focus, focus_id), this.matching("hide", hide, hide_id)];
    const hasFocus = Boolean(focus) || focus_id.length > 0;
    this.isTransformed = hasFocus || hidden.size > 0;
    this.root = buildTree(metric, this.stored, hasFocus ? ({ id }) => focused.has(id) : undefined, ({ id }) => hidden.has(id));
  }

  flame({ path, width, invert: isInverted, search }: Questions["flame"]): Flame {
    const { metric } = this;
    const placed = layOut(this.top(isInverted), path, width);
    const named = [...new Set(placed.map(({ box }) => box.func))];
    const positions = new Map(named.map((func, position) => [func, position]));
    const isMatch = containing(search);
    const matches = search ? this.stacksThrough(isMatch) : new Set<Frame>();
    const holdsMatch = (box: Box): boolean => box.stacks().some((end) => matches.has(end) && (isInverted || isMatch(end.func)));
    return {
      ...this.measure(metric.frames_estimated || (metric.is_pruned && Boolean(this.isTransformed || isInverted || search))),
      matched: search ? [...matches].reduce((sum, end) => sum + end.self, 0) / metric.divisor : null,
      names: named.map(({ name }) => name),
      groups: named.map(({ group }) => group),
      function_ids: named.map(({ id }) => id),
      depth: placed.map(({ depth }) => depth),
      w: placed.map(({ w }) => w),
      name: placed.map(({ box }) => positions.get(box.func) ?? 0),
      child: placed.map(({ child }) => child),
      self: placed.map(({ box }) => box.self / metric.divisor),
      total: placed.map(({ box }) => box.total / metric.divisor),
      calls: metric.calls_divisor ? placed.map(({ box }) => box.calls / metric.calls_divisor) : null,
      before: null,
      match: placed.map(({ box, depth, narrow }) => {
        if (!search) return 0;
        return depth && isMatch(box.func) ? 1 : narrow.some(holdsMatch) ? 2 : 0;
      }),
    };
  }

  functions({ search, sort, ascending, offset = 0, limit = 100 }: Questions["functions"]): Functions {
    const isMatch = containing(search);
    const key = sort === "total" || sort === "calls" ? sort : "self";
    const sign = ascending ? 1 : -1;
    const entries = [...this.flat().costs].filter(([func]) => isMatch(func));
    const rows = this.rows(entries, ([func, cost]) => sign * (sort === "function" ? func.position : cost[key]));
    return { ...this.flatMeasure(), count: rows.length, rows: rows.slice(offset, offset + limit) };
  }

  callers({ function_id, function: name }: Questions["callers"]): Callers {
    const { costs, edges } = this.flat();
    const isWanted: FuncTest = (func) => (name ? func.name === name || func.spellings.includes(name) : func.id === function_id);
    const list = (entries: Entry[]) => this.rows(entries, ([, { total }]) => -total).slice(0, MOST_RELATIVES);
    return {
      ...this.flatMeasure(),
      self: list([...costs].filter(([func]) => isWanted(func))),
      callers: list(edges.filter(({ callee }) => isWanted(callee)).map((edge) => [edge.caller, edge])),
      callees: list(edges.filter(({ caller }) => isWanted(caller)).map((edge) => [edge.callee, edge])),
    };
  }

  export({ as, path, invert: isInverted }: Questions["export"]): Blob {
    const { divisor, frames_estimated } = this.metric;
    const root = this.top(isInverted);
    if (as === "folded") return folded(follow(root, path).slice(-1)[0].box, Boolean(isInverted), divisor);
    const measure = this.measure(frames_estimated);
    return picture(layOut(root, path, PICTURE_WIDTH), ({ total }) => formatCost(total / divisor, measure));
  }

  private top(isInverted?: 0 | 1): Box {
    return isInverted ? (this.inverted ??= invert(this.root)) : this.root;
  }

  /** The ids that a rule applies to. As in the command, a function counts even if only another metric has it. */
  private matching(option: string, text: string | undefined, ids: number[]): Set<number> {
    if (!text) return new Set(ids);
    const { metrics, strings } = this.profile;
    const pattern = new Pattern(text);
    const all = metrics.flatMap((metric) => [...functionsOf(metric, strings).values()]);
    const found = all.filter(({ spellings }) => spellings.some((spelling) => pattern.matches(spelling)));
    if (found.length === 0) this.warnings.push(pattern.warning(option));
    return new Set([...ids, ...found.map(({ id }) => id)]);
  }

  private stacksThrough(isMatch: FuncTest): Set<Frame> {
    const found = new Set<Frame>();
    for (const frame of this.root.stacks()) {
      if (frame.parent && (found.has(frame.parent) || isMatch(frame.func))) found.add(frame);
    }
    return found;
  }

  private flat(): Graph {
    return (this.graph ??= this.isTransformed ? graphOf(this.root) : storedGraph(this.metric, this.stored));
  }

  private measure(estimated: boolean): Measure {
    const { name, unit, dimension, unit_size, divisor, damage, notes } = this.metric;
    const total = (this.isTransformed ? this.root : this.metric).total / divisor;
    const base = this.metric.base / divisor;
    return { metric: name, unit, dimension, unit_size, total, base, estimated, damage, notes, warnings: this.warnings };
  }

  private flatMeasure(): Measure {
    const { metric } = this;
    return this.measure(this.isTransformed ? metric.frames_estimated || metric.is_pruned : metric.functions_estimated);
  }

  /** Those that have a cost, in rising order of `rank` and then of name. */
  private rows(entries: Entry[], rank: (entry: Entry) => number): Row[] {
    const { divisor, calls_divisor, counts_all_calls } = this.metric;
    return entries
      .filter(([, { self, total, calls }]) => self || total || calls)
      .sort((a, b) => rank(a) - rank(b) || a[0].position - b[0].position)
      .map(([func, { self, total, calls }]) => {
        const isCounted = calls ? calls_divisor : counts_all_calls;
        return { ...func, self: self / divisor, total: total / divisor, calls: isCounted ? calls / calls_divisor : null };
      });
  }
}
