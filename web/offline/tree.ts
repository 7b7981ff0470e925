// The stored call tree after focus and hide, seen from its root or from its leaves.

import type { Func, StoredMetric } from "./data";

export interface Box {
  readonly func: Func;
  self: number;
  total: number;
  calls: number;
  /** The sum of the magnitudes of the self costs within it. */
  width: number;
  children(): Box[];
  /** The stacks that it stands for, each as the frame in which it ends. */
  stacks(): Frame[];
}

export type FuncTest = (func: Func) => boolean;

export class Frame implements Box {
  self = 0;
  total = 0;
  calls = 0;
  width = 0;
  private byFunc?: Map<Func, Frame>;

  constructor(
    readonly func: Func,
    readonly parent: Frame | null,
  ) {}

  child(func: Func): Frame {
    this.byFunc ??= new Map();
    const child = this.byFunc.get(func) ?? new Frame(func, this);
    this.byFunc.set(func, child);
    return child;
  }

  children(): Frame[] {
    return [...(this.byFunc?.values() ?? [])];
  }

  /** It and all below it, depth first. */
  stacks(): Frame[] {
    const found: Frame[] = [];
    const pending: Frame[] = [this];
    for (let frame; (frame = pending.pop()); ) {
      found.push(frame);
      for (const child of frame.children().reverse()) pending.push(child);
    }
    return found;
  }
}

/** Focus sees hidden frames. A hidden frame's cost goes to its caller; its calls do only if they are the cost. */
export function buildTree(metric: StoredMetric, functions: Map<number, Func>, isFocus?: FuncTest, isHidden?: FuncTest): Frame {
  const root = new Frame(functions.get(-1) as Func, null);
  const path: { frame: Frame; isKept: boolean }[] = [];
  for (const [depth, position, self, calls] of metric.frames) {
    const func = functions.get(position) as Func;
    const above = depth ? path[depth - 1] : { frame: root, isKept: !isFocus };
    const isShown = depth > 0 && !isHidden?.(func);
    const frame = isShown ? above.frame.child(func) : above.frame;
    const isKept = above.isKept || isFocus?.(func) === true;
    path[depth] = { frame, isKept };
    if (isKept) frame.self += self;
    if (isKept && (isShown || metric.is_calls)) frame.calls += calls;
  }
  for (const frame of root.stacks().reverse()) {
    frame.total += frame.self;
    frame.width += Math.abs(frame.self);
    if (!frame.parent) continue;
    frame.parent.total += frame.total;
    frame.parent.width += frame.width;
  }
  return root;
}

/** A stack being read from its end, and the frame that comes next. */
interface Reading {
  end: Frame;
  next: Frame;
}

/** A whole inverted tree can grow with the square of the depth, so children are made only when asked for. */
class InvertedBox implements Box {
  self = 0;
  total = 0;
  calls = 0;
  width = 0;
  private readonly readings: Reading[] = [];
  private made?: Box[];

  constructor(readonly func: Func) {}

  add(end: Frame, next: Frame): void {
    this.readings.push({ end, next });
    this.total += end.self;
    this.width += Math.abs(end.self);
    this.calls += end.calls;
    if (!next.parent) this.self += end.self;
  }

  children(): Box[] {
    if (this.made) return this.made;
    const byFunc = new Map<Func, InvertedBox>();
    for (const { end, next } of this.readings) {
      if (!next.parent) continue;
      const child = byFunc.get(next.func) ?? new InvertedBox(next.func);
      byFunc.set(next.func, child);
      child.add(end, next.parent);
    }
    return (this.made = [...byFunc.values()]);
  }

  stacks(): Frame[] {
    return this.readings.map(({ end }) => end);
  }
}

export function invert(root: Frame): Box {
  const box = new InvertedBox(root.func);
  for (const frame of root.stacks()) if (frame.self || frame.calls) box.add(frame, frame);
  return box;
}
