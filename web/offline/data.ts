// What src/render/html/offline_page.c puts in an offline file. Text is a position in `strings`, of which the first is
// empty. Amounts are whole numbers, so that sums stay exact, and are divided last.

import type { Caveats, Row, Unit } from "../api";

type Texts = [bare: number, shown: number, file: number, module: number, group: number];
type StoredFunction = [...Texts, line: number, id: number, self: number, total: number, calls: number, ...spellings: number[]];

export interface StoredMetric extends Unit, Caveats {
  name: string;
  unit: string;
  total: number;
  /** 0 unless the profile is a saved difference. */
  base: number;
  divisor: number;
  /** 0 if the profile does not count calls. */
  calls_divisor: number;
  /** If not, 0 calls means that they are not known. */
  counts_all_calls: boolean;
  is_calls: boolean;
  functions_estimated: boolean;
  frames_estimated: boolean;
  /** Whether stand-ins have taken the place of some frames. */
  is_pruned: boolean;
  /** In order of name. Edges and frames give positions in this list, and frames those of STAND_INS too. */
  functions: StoredFunction[];
  edges: [caller: number, callee: number, total: number, calls: number][];
  /** The call tree, depth first. */
  frames: [depth: number, position: number, self: number, calls: number][];
}

export interface StoredProfile {
  title: string;
  format: string;
  /** The default comes first. */
  metrics: StoredMetric[];
  strings: string[];
  left_out: string | null;
}

/** A function of one metric, with its costs in the whole profile. A stand-in has the id 0, and no spelling. */
export interface Func extends Row {
  calls: number;
  position: number;
  group: string;
  spellings: string[];
}

/** Their positions count down from -1. */
const STAND_INS = ["all", "[left out]", "[left out, negative]"];

/** By position. */
export function functionsOf({ functions }: StoredMetric, strings: string[]): Map<number, Func> {
  const blank = { id: 0, file: null, line: null, module: null, group: "", spellings: [], self: 0, total: 0, calls: 0 };
  const standIns = STAND_INS.map((name, i): Func => ({ ...blank, position: -1 - i, function: name, name }));
  const stored = functions.map(([bare, shown, file, module, group, line, id, self, total, calls, ...others], position): Func => {
    const names = { function: strings[bare], name: strings[shown], spellings: [bare, ...others].map((row) => strings[row]) };
    const place = { file: strings[file] || null, line: line || null, module: strings[module] || null, group: strings[group] };
    return { id, position, ...names, ...place, self, total, calls };
  });
  return new Map([...standIns, ...stored].map((func) => [func.position, func]));
}
