// Flat figures and edges: the stored ones, or those of a tree, for when focus or hide make the stored ones not apply.

import type { Func, StoredMetric } from "./data";
import type { Frame } from "./tree";

export interface Cost {
  self: number;
  total: number;
  calls: number;
}

export interface Edge extends Cost {
  caller: Func;
  callee: Func;
}

export interface Graph {
  costs: Map<Func, Cost>;
  edges: Edge[];
}

export function storedGraph({ edges }: StoredMetric, functions: Map<number, Func>): Graph {
  const at = (position: number) => functions.get(position) as Func;
  return {
    costs: new Map([...functions.values()].map((func) => [func, func])),
    edges: edges.map(([caller, callee, total, calls]) => ({ caller: at(caller), callee: at(callee), self: 0, total, calls })),
  };
}

/** A function or an edge that recurs within a stack counts once. */
export function graphOf(root: Frame): Graph {
  const costs = new Map<Func, Cost>();
  const edges = new Map<string, Edge>();
  const path: { frame: Frame; opened: Cost[] }[] = [];
  const open = new Set<Cost>();
  for (const frame of root.stacks().slice(1)) {
    while (path.length && path[path.length - 1].frame !== frame.parent) path.pop()?.opened.forEach((cost) => open.delete(cost));
    const [caller, callee] = [path[path.length - 1]?.frame.func, frame.func];
    const own = costs.get(callee) ?? { self: 0, total: 0, calls: 0 };
    costs.set(callee, own);
    own.self += frame.self;
    const reached = [own];
    if (caller) {
      const key = `${caller.position} ${callee.position}`;
      const edge = edges.get(key) ?? { caller, callee, self: 0, total: 0, calls: 0 };
      edges.set(key, edge);
      reached.push(edge);
    }
    const opened = reached.filter((cost) => !open.has(cost));
    for (const cost of reached) cost.calls += frame.calls;
    for (const cost of opened) {
      cost.total += frame.total;
      open.add(cost);
    }
    path.push({ frame, opened });
  }
  return { costs, edges: [...edges.values()] };
}
