// Places the boxes of a flame graph.

import type { Box } from "./tree";

export interface Placed {
  box: Box;
  depth: number;
  /** Shares of the zoomed box's width. */
  x: number;
  w: number;
  /** Its position among its siblings. */
  child: number;
  /** Its children that are too narrow to show. */
  narrow: Box[];
}

export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

function childrenInOrder(box: Box, strings: string[]): Box[] {
  return box
    .children()
    .filter((child) => child.width > 0)
    .sort((a, b) => compareText(strings[a.name], strings[b.name]));
}

/** The boxes from the root to the one that `path` names. */
export function follow(root: Box, path: string | undefined, strings: string[]): Placed[] {
  const line: Placed[] = [{ box: root, depth: 0, x: 0, w: 1, child: 0, narrow: [] }];
  for (const child of path ? path.split(".").map(Number) : []) {
    const box = childrenInOrder(line[line.length - 1].box, strings)[child];
    if (!box) throw new Error("The path leads to no frame.");
    line.push({ box, depth: line.length, x: 0, w: 1, child, narrow: [] });
  }
  return line;
}

/** Depth first: the zoomed box's ancestors, it, and all below it that is at least half a pixel wide. */
export function layOut(root: Box, path: string | undefined, pixels: number, strings: string[]): Placed[] {
  const placed = follow(root, path, strings);
  const pending = placed.splice(-1);
  const span = pending[0].box.width;
  for (let at; (at = pending.pop()); ) {
    placed.push(at);
    const shown: Placed[] = [];
    let x = at.x;
    for (const [child, box] of childrenInOrder(at.box, strings).entries()) {
      const w = box.width / span;
      if (w * pixels >= 0.5) shown.push({ box, depth: at.depth + 1, x, w, child, narrow: [] });
      else at.narrow.push(box);
      x += w;
    }
    for (const next of shown.reverse()) pending.push(next);
  }
  return placed;
}
