// A flame answer as linked boxes, and the ways to find one.

import type { Flame } from "../api";

/** A stretch of the graph, in shares of its width. */
export interface Span {
  x: number;
  w: number;
}

export interface Box extends Span {
  /** Its function; 0 if it has none. */
  id: number;
  name: string;
  group: string;
  depth: number;
  self: number;
  total: number;
  calls: number | null;
  before: number | null;
  match: number;
  child: number;
  parent: Box | undefined;
  children: Box[];
  /** The callees that are too narrow to draw, where they lie together. */
  rest?: Span;
  /** Kept from its first drawing. */
  colour?: string;
}

/** The boxes of each depth; the root is alone in the first row. */
export type Rows = Box[][];

export type Step = "up" | "down" | "left" | "right";

/** Paths count siblings in name order, so moving boxes sideways leaves them valid. */
function place(rows: Rows, byName: boolean): void {
  for (const parent of rows.flat()) {
    let [x, unseen] = [parent.x, parent.total - parent.self];
    for (const child of byName ? parent.children : parent.children.sort((a, b) => b.w - a.w)) {
      child.x = x;
      x += child.w;
      unseen -= child.total;
    }
    if (parent.total > 0) parent.rest = { x, w: Math.min(parent.x + parent.w - x, (parent.w * unseen) / parent.total) };
  }
}

export function rowsOf(flame: Flame, byName: boolean): Rows {
  const rows: Rows = [];
  flame.depth.forEach((depth, i) => {
    const name = flame.name[i] ?? 0;
    const above = rows[depth - 1];
    const box: Box = {
      id: flame.function_ids[name] ?? 0,
      name: flame.names[name] ?? "",
      group: flame.groups[name] ?? "",
      depth,
      x: 0,
      w: flame.w[i] ?? 0,
      self: flame.self[i] ?? 0,
      total: flame.total[i] ?? 0,
      calls: flame.calls?.[i] ?? null,
      before: flame.before?.[i] ?? null,
      match: flame.match[i] ?? 0,
      child: flame.child[i] ?? 0,
      parent: above?.[above.length - 1],
      children: [],
    };
    box.parent?.children.push(box);
    (rows[depth] ??= []).push(box);
  });
  place(rows, byName);
  for (const row of rows) row.sort((a, b) => a.x - b.x);
  return rows;
}

export function pathOf(box: Box): string {
  const steps = [];
  for (let at = box; at.parent; at = at.parent) steps.push(at.child);
  return steps.reverse().join(".");
}

/** The box at `path`, or its nearest ancestor that is there. */
export function boxAtPath(rows: Rows, path: string): Box | undefined {
  let box = rows[0]?.[0];
  for (const step of path ? path.split(".") : []) {
    const next = box?.children.find((child) => child.child === Number(step));
    if (!next) break;
    box = next;
  }
  return box;
}

/** Going down follows the cost: it takes the widest child. */
export function neighbour(rows: Rows, box: Box, step: Step): Box {
  if (step === "up") return box.parent ?? box;
  if (step === "down") return [...box.children].sort((a, b) => b.w - a.w)[0] ?? box;
  const row = rows[box.depth] ?? [];
  return row[row.indexOf(box) + (step === "left" ? -1 : 1)] ?? box;
}
