// Amounts as people read them, in real units.

type Steps = readonly (readonly [name: string, size: number])[];

const TIME: Steps = [["ns", 1], ["µs", 1e3], ["ms", 1e6], ["s", 1e9]];
const SIZE: Steps = [["B", 1], ["KiB", 2 ** 10], ["MiB", 2 ** 20], ["GiB", 2 ** 30], ["TiB", 2 ** 40]];
const NANOSECONDS = new Map([["ns", 1], ["10ns", 10], ["us", 1e3], ["ms", 1e6], ["s", 1e9]]);
const COUNT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });

function scaled(value: number, steps: Steps): string {
  const [name, size] = steps.reduce((best, step) => (Math.abs(value) >= step[1] * 0.9995 ? step : best));
  const amount = value / size;
  const isWhole = Math.abs(amount) >= 99.95 || (size === 1 && Number.isInteger(amount));
  return `${isWhole ? formatCount(Math.round(amount)) : amount.toPrecision(3)} ${name}`;
}

export function formatCount(value: number): string {
  return COUNT.format(value);
}

export function formatTime(ns: number): string {
  return ns === 0 ? "0" : scaled(ns, TIME);
}

/** Times and sizes get a fitting unit; anything else is a plain count. */
export function formatAmount(value: number, unit: string | null): string {
  const factor = NANOSECONDS.get(unit ?? "");
  if (factor !== undefined) return formatTime(value * factor);
  return unit === "bytes" && value !== 0 ? scaled(value, SIZE) : formatCount(value);
}

export function formatDelta(value: number, unit: string | null): string {
  return value === 0 ? "0" : (value > 0 ? "+" : "−") + formatAmount(Math.abs(value), unit);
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
