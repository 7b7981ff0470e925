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

function childrenInOrder(box: Box): Box[] {
  return box
    .children()
    .filter((child) => child.width > 0)
    .sort((a, b) => a.func.position - b.func.position);
}

/** The boxes from the root to the one that `path` names. */
export function follow(root: Box, path: string | undefined): Placed[] {
  const line: Placed[] = [{ box: root, depth: 0, x: 0, w: 1, child: 0, narrow: [] }];
  for (const child of path ? path.split(".").map(Number) : []) {
    const box = childrenInOrder(line[line.length - 1].box)[child];
    if (!box) throw new Error("The path leads to no frame.");
    line.push({ box, depth: line.length, x: 0, w: 1, child, narrow: [] });
  }
  return line;
}

/** Depth first: the zoomed box's ancestors, it, and all below it that is at least half a pixel wide. */
export function layOut(root: Box, path: string | undefined, pixels: number): Placed[] {
  const placed = follow(root, path);
  const pending = placed.splice(-1);
  const span = pending[0].box.width;
  for (let at; (at = pending.pop()); ) {
    placed.push(at);
    const shown: Placed[] = [];
    let x = at.x;
    for (const [child, box] of childrenInOrder(at.box).entries()) {
      const w = box.width / span;
      const isWide = w * pixels >= 0.5;
      if (isWide) shown.push({ box, depth: at.depth + 1, x, w, child, narrow: [] });
      else at.narrow.push(box);
      x += isWide ? w : 0;
    }
    for (const next of shown.reverse()) pending.push(next);
  }
  return placed;
}
