// The stored call tree after focus and hide, seen from its root or from its leaves.

import type { StoredFrame } from "./data";

export interface Box {
  readonly name: number;
  self: number;
  total: number;
  calls: number;
  /** The sum of the magnitudes of the self costs within it. */
  width: number;
  children(): Box[];
  /** The stacks that it stands for, each as the frame in which it ends. */
  stacks(): Frame[];
}

export type NameTest = (name: number) => boolean;

export class Frame implements Box {
  self = 0;
  total = 0;
  calls = 0;
  width = 0;
  private byName?: Map<number, Frame>;

  constructor(
    readonly name: number,
    readonly parent: Frame | null,
  ) {}

  child(name: number): Frame {
    this.byName ??= new Map();
    const child = this.byName.get(name) ?? new Frame(name, this);
    this.byName.set(name, child);
    return child;
  }

  children(): Frame[] {
    return [...(this.byName?.values() ?? [])];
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

/** Focus sees hidden frames. A hidden frame's cost goes to its caller, and its calls go nowhere. */
export function buildTree(frames: StoredFrame[], isFocus: NameTest | null, isHidden: NameTest | null): Frame {
  const root = new Frame(frames[0][1], null);
  const path: { frame: Frame; isKept: boolean }[] = [];
  for (const [depth, name, self, calls] of frames) {
    const above = depth ? path[depth - 1] : { frame: root, isKept: !isFocus };
    const isShown = depth > 0 && !isHidden?.(name);
    const frame = isShown ? above.frame.child(name) : above.frame;
    const isKept = above.isKept || (depth > 0 && isFocus?.(name) === true);
    path[depth] = { frame, isKept };
    if (isKept) frame.self += self;
    if (isKept && isShown) frame.calls += calls;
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

  constructor(readonly name: number) {}

  add(end: Frame, next: Frame): void {
    this.readings.push({ end, next });
    this.total += end.self;
    this.width += Math.abs(end.self);
    this.calls += end.calls;
    if (!next.parent) this.self += end.self;
  }

  children(): Box[] {
    if (this.made) return this.made;
    const byName = new Map<number, InvertedBox>();
    for (const { end, next } of this.readings) {
      if (!next.parent) continue;
      const child = byName.get(next.name) ?? new InvertedBox(next.name);
      byName.set(next.name, child);
      child.add(end, next.parent);
    }
    return (this.made = [...byName.values()]);
  }

  stacks(): Frame[] {
    return this.readings.map(({ end }) => end);
  }
}

export function invert(root: Frame): Box {
  const box = new InvertedBox(root.name);
  for (const frame of root.stacks()) if (frame.self || frame.calls) box.add(frame, frame);
  return box;
}
