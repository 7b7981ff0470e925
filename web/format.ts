// Amounts as people read them, by the rule of src/report/amount.c. The engine says how large each unit is.

import type { Unit } from "./api";

const STEPS = {
  time: { symbols: ["ns", "µs", "ms", "s"], base: 1000 },
  size: { symbols: ["B", "KiB", "MiB", "GiB", "TiB", "PiB"], base: 1024 },
};
const COUNT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 6 });

function roundHalfEven(value: number): number {
  return value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}

export function formatCount(value: number): string {
  return COUNT.format(value);
}

/** Times and sizes get a fitting unit; anything else is a plain count. */
export function formatAmount(value: number, { dimension, unit_size }: Unit): string {
  if (!dimension || value === 0) return formatCount(value);
  const { symbols, base } = STEPS[dimension];
  const magnitude = Math.abs(value) * unit_size;
  let [step, size] = [0, 1];
  for (; step + 1 < symbols.length && magnitude >= size * (base - 0.5); step++) size *= base;
  const rounded = (places: number) => roundHalfEven((magnitude * 10 ** places) / size);
  const places = size <= unit_size && magnitude % size === 0 ? 0 : ([2, 1].find((each) => rounded(each) < 1000) ?? 0);
  const digits = places ? (rounded(places) / 10 ** places).toFixed(places) : formatCount(rounded(0));
  return `${value < 0 ? "-" : ""}${digits} ${symbols[step]}`;
}

export function formatCost(value: number, measure: Unit, sign = ""): string {
  return (measure.estimated ? "≈ " : "") + sign + formatAmount(value, measure);
}

export function formatTime(ns: number): string {
  return formatAmount(ns, { dimension: "time", unit_size: 1 });
}

export function formatBytes(bytes: number): string {
  return formatAmount(bytes, { dimension: "size", unit_size: 1 });
}

export function formatDelta(value: number, unit: Unit): string {
  return value === 0 ? "0" : formatCost(Math.abs(value), unit, value > 0 ? "+" : "−");
}

export function formatShare(part: number, whole: number): string {
  if (whole === 0) return "";
  const percent = (100 * part) / whole;
  if (percent > 0 && percent < 0.005) return "<0.01%";
  return `${percent.toFixed(percent !== 0 && Math.abs(percent) < 1 ? 2 : 1)}%`;
}

/** A change as a share of what was there before. */
export function formatGrowth(before: number, after: number): string {
  if (before === after) return "";
  if (before === 0) return "new";
  return (after > before ? "+" : "−") + formatShare(Math.abs(after - before), Math.abs(before));
}
