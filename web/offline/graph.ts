// Flat figures and edges worked out from a tree, for when focus or hide make the stored ones not apply.

import type { StoredEdge, StoredFunction, StoredGraph } from "./data";
import type { Frame } from "./tree";

interface Step {
  frame: Frame;
  position: number;
  edge: StoredEdge | null;
}

/** A function or an edge that recurs within a stack counts once. A tree cannot tell namesakes apart. */
export function graphOf(root: Frame): StoredGraph {
  const functions: StoredFunction[] = [];
  const positions = new Map<number, number>();
  const edges = new Map<string, StoredEdge>();
  const path: Step[] = [];
  const open = new Map<number | StoredEdge, number>();
  const count = (key: number | StoredEdge, change: number): number => {
    const depth = (open.get(key) ?? 0) + change;
    open.set(key, depth);
    return depth;
  };

  const edgeBetween = (caller: number, callee: number): StoredEdge => {
    const edge = edges.get(`${caller} ${callee}`) ?? [caller, callee, 0, 0];
    edges.set(`${caller} ${callee}`, edge);
    return edge;
  };

  for (const frame of root.stacks().slice(1)) {
    while (path.length && path[path.length - 1].frame !== frame.parent) {
      const { position, edge } = path.pop() as Step;
      count(position, -1);
      if (edge) count(edge, -1);
    }
    const position = positions.get(frame.name) ?? functions.push([frame.name, 0, 0, 0, 0, 0, 0]) - 1;
    positions.set(frame.name, position);
    const [name, , , , self, total, calls] = functions[position];
    const gained = count(position, 1) === 1 ? frame.total : 0;
    functions[position] = [name, 0, 0, 0, self + frame.self, total + gained, calls + frame.calls];
    const edge = path.length ? edgeBetween(path[path.length - 1].position, position) : null;
    if (edge) {
      edge[2] += count(edge, 1) === 1 ? frame.total : 0;
      edge[3] += frame.calls;
    }
    path.push({ frame, position, edge });
  }
  return { functions, edges: [...edges.values()] };
}
