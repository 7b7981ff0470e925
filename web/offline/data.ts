// What src/render/html/offline_page.c puts in an offline file. Text is a position in `strings`, of which the first is
// empty. Amounts are whole numbers, so that sums stay exact, and are divided last.

import type { Info } from "../api";

export type StoredFrame = [depth: number, name: number, self: number, calls: number];
export type StoredFunction = [name: number, file: number, line: number, module: number, self: number, total: number, calls: number];
/** Its ends are positions among the functions. */
export type StoredEdge = [caller: number, callee: number, total: number, calls: number];

export interface StoredGraph {
  functions: StoredFunction[];
  edges: StoredEdge[];
}

export interface StoredMetric extends StoredGraph {
  name: string;
  unit: string;
  total: number;
  divisor: number;
  /** 0 if the profile does not count calls. */
  calls_divisor: number;
  functions_estimated: boolean;
  frames_estimated: boolean;
  /** The call tree, depth first. */
  frames: StoredFrame[];
  /** Whether stand-ins have taken the place of some frames. */
  is_pruned: boolean;
}

export interface StoredProfile {
  title: string;
  format: string;
  damage: Info["damage"];
  /** The default comes first. */
  metrics: StoredMetric[];
  strings: string[];
  /** By the position of a function's name: its module, class or namespace. */
  groups: number[];
  left_out: string | null;
}
