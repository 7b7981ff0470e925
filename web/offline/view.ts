// One metric of an offline file under one focus and hide, and the answers that it gives.

import type { Callers, Flame, Functions, Measure, Questions, Row, Scope } from "../api";
import { formatAmount } from "../format";
import type { StoredFunction, StoredGraph, StoredMetric, StoredProfile } from "./data";
import { folded, picture, PICTURE_WIDTH } from "./export";
import { graphOf } from "./graph";
import { compareText, follow, layOut } from "./layout";
import { type Box, buildTree, type Frame, invert, type NameTest } from "./tree";

const MOST_RELATIVES = 200;

function hasCost(row: Row): boolean {
  return Boolean(row.self || row.total || row.calls);
}

export class View {
  private readonly strings: string[];
  private readonly root: Frame;
  private readonly isReshaped: boolean;
  private inverted?: Box;
  private graph?: StoredGraph;

  constructor(
    private readonly profile: StoredProfile,
    private readonly metric: StoredMetric,
    { focus, hide }: Scope,
  ) {
    this.strings = profile.strings;
    this.isReshaped = Boolean(focus || hide);
    this.root = buildTree(metric.frames, this.matching(focus), this.matching(hide));
  }

  flame({ path, width, invert: isInverted, search }: Questions["flame"]): Flame {
    const { metric, strings } = this;
    const placed = layOut(this.top(isInverted), path, width, strings);
    const names = [...new Set(placed.map(({ box }) => box.name))];
    const positions = new Map(names.map((name, position) => [name, position]));
    const isMatch = this.containing(search);
    const matches = this.stacksThrough(search ? isMatch : () => false);
    const holdsMatch = (box: Box): boolean => box.stacks().some((end) => matches.has(end) && (isInverted || isMatch(end.name)));
    return {
      ...this.measure(metric.frames_estimated || (metric.is_pruned && Boolean(this.isReshaped || isInverted || search))),
      matched: search ? [...matches].reduce((sum, end) => sum + end.self, 0) / metric.divisor : null,
      names: names.map((name) => strings[name]),
      groups: names.map((name) => this.groupOf(name)),
      depth: placed.map(({ depth }) => depth),
      x: placed.map(({ x }) => x),
      w: placed.map(({ w }) => w),
      name: placed.map(({ box }) => positions.get(box.name) ?? 0),
      child: placed.map(({ child }) => child),
      self: placed.map(({ box }) => box.self / metric.divisor),
      total: placed.map(({ box }) => box.total / metric.divisor),
      calls: metric.calls_divisor ? placed.map(({ box }) => box.calls / metric.calls_divisor) : null,
      before: null,
      match: placed.map(({ box, depth, narrow }) => {
        if (!search) return 0;
        return depth && isMatch(box.name) ? 1 : narrow.some(holdsMatch) ? 2 : 0;
      }),
    };
  }

  functions({ search, sort, ascending, offset = 0, limit = 100 }: Questions["functions"]): Functions {
    const isMatch = this.containing(search);
    const key = sort === "total" || sort === "calls" ? sort : "self";
    const byName = (a: Row, b: Row): number => compareText(a.function, b.function);
    const order = sort === "function" ? byName : (a: Row, b: Row) => (a[key] ?? 0) - (b[key] ?? 0);
    const rows = this.flat()
      .functions.filter(([name]) => isMatch(name))
      .map((stored) => this.row(stored))
      .filter(hasCost)
      .sort((a, b) => (ascending ? order(a, b) : order(b, a)) || byName(a, b));
    return { ...this.flatMeasure(), count: rows.length, rows: rows.slice(offset, offset + limit) };
  }

  callers({ function: wanted }: Questions["callers"]): Callers {
    const { functions, edges } = this.flat();
    const isWanted = ([name]: StoredFunction): boolean => this.strings[name] === wanted;
    const side = (near: 0 | 1, far: 0 | 1): Row[] =>
      edges
        .filter((edge) => isWanted(functions[edge[near]]))
        .map((edge) => {
          const [name, file, line, module] = functions[edge[far]];
          return this.row([name, file, line, module, 0, edge[2], edge[3]]);
        })
        .filter(hasCost)
        .sort((a, b) => b.total - a.total || compareText(a.function, b.function))
        .slice(0, MOST_RELATIVES);
    const self = functions.filter(isWanted).map((stored) => this.row(stored));
    return { ...this.flatMeasure(), self: self.filter(hasCost), callers: side(1, 0), callees: side(0, 1) };
  }

  export({ as, path, invert: isInverted }: Questions["export"]): Blob {
    const { metric, strings } = this;
    const root = this.top(isInverted);
    if (as === "folded") return folded(follow(root, path, strings).slice(-1)[0].box, Boolean(isInverted), strings, metric.divisor);
    return picture(layOut(root, path, PICTURE_WIDTH, strings), ({ name, total }) => ({
      name: strings[name],
      group: this.groupOf(name),
      amount: formatAmount(total / metric.divisor, metric.unit),
    }));
  }

  private top(isInverted?: 0 | 1): Box {
    return isInverted ? (this.inverted ??= invert(this.root)) : this.root;
  }

  private matching(pattern: string | undefined): NameTest | null {
    if (!pattern) return null;
    const expression = new RegExp(pattern);
    const found = this.strings.map((text) => expression.test(text));
    return (name) => found[name];
  }

  private containing(search = ""): NameTest {
    const wanted = search.toLowerCase();
    const found = this.strings.map((text) => !wanted || text.toLowerCase().includes(wanted));
    return (name) => found[name];
  }

  private stacksThrough(isMatch: NameTest): Set<Frame> {
    const found = new Set<Frame>();
    for (const frame of this.root.stacks()) {
      if (frame.parent && (found.has(frame.parent) || isMatch(frame.name))) found.add(frame);
    }
    return found;
  }

  private groupOf(name: number): string {
    return this.strings[this.profile.groups[name] ?? 0];
  }

  private flat(): StoredGraph {
    return (this.graph ??= this.isReshaped ? graphOf(this.root) : this.metric);
  }

  private measure(estimated: boolean): Measure {
    const { name, unit, total, divisor } = this.metric;
    return { metric: name, unit, total: (this.isReshaped ? this.root.total : total) / divisor, estimated };
  }

  private flatMeasure(): Measure {
    const { metric } = this;
    return this.measure(this.isReshaped ? metric.frames_estimated || metric.is_pruned : metric.functions_estimated);
  }

  private row([name, file, line, module, self, total, calls]: StoredFunction): Row {
    const { divisor, calls_divisor } = this.metric;
    return {
      function: this.strings[name],
      file: this.strings[file] || null,
      line: line || null,
      module: this.strings[module] || null,
      self: self / divisor,
      total: total / divisor,
      calls: calls_divisor ? calls / calls_divisor : null,
    };
  }
}
