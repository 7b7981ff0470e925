// Seconds since 1970 as local times, in words and on a ruler.

import { themeValue } from "../dom";
import { RULER_HEIGHT } from "../events/axis";
import type { Scale, Span } from "../events/axis";

const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
const YEAR = 365 * DAY;
const TICK_GAP = 80;
const STEPS = [
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count, count * MINUTE]),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 14, 28, 91, 182, 364].map((count) => count * DAY),
].sort((a, b) => a - b);

const dateOf = (time: number) => new Date(time * 1000);

export function formatClock(time: number, withSeconds: boolean): string {
  return dateOf(time).toTimeString().slice(0, withSeconds ? 8 : 5);
}

function formatDay(time: number): string {
  const isThisYear = dateOf(time).getFullYear() === new Date().getFullYear();
  return dateOf(time).toLocaleDateString("en-GB", { day: "numeric", month: "short", year: isThisYear ? undefined : "numeric" });
}

/** In its two largest units. */
export function formatLength(seconds: number): string {
  const parts = [[seconds / DAY, "d"], [(seconds % DAY) / HOUR, "h"], [(seconds % HOUR) / MINUTE, "min"], [seconds % MINUTE, "s"]] as const;
  const first = parts.findIndex(([count]) => count >= 1);
  const shown = parts.slice(first, first + 2).filter(([count]) => count >= 1);
  return shown.map(([count, unit]) => `${Math.floor(count)} ${unit}`).join(" ") || "0 s";
}

export function formatRange({ start, end }: Span): string {
  const withSeconds = start % MINUTE !== 0 || end % MINUTE !== 0;
  const laterDay = formatDay(end) === formatDay(start) ? "" : `${formatDay(end)} `;
  return `${formatDay(start)} ${formatClock(start, withSeconds)} to ${laterDay}${formatClock(end, withSeconds)} (${formatLength(end - start)})`;
}

/** Labels along the top, at round local times, with faint lines down to `height`. The scale counts from `origin`. */
export function drawClockRuler(pen: CanvasRenderingContext2D, scale: Scale, origin: number, height: number): void {
  const rough = (scale.span.end * TICK_GAP) / scale.width;
  const step = STEPS.find((each) => each >= rough) ?? Math.ceil(rough / YEAR) * YEAR;
  const behind = (time: number) => dateOf(time).getTimezoneOffset() * MINUTE;
  const [line, muted, text] = [themeValue("--border"), themeValue("--muted"), themeValue("--text")];
  for (let local = Math.ceil((origin - behind(origin)) / step) * step; ; local += step) {
    const time = local + behind(local + behind(local));
    const x = Math.round(scale.x(time - origin));
    if (!(x < scale.width)) return;
    const isMidnight = local % DAY === 0;
    const words = isMidnight ? formatDay(time) : formatClock(time, step < MINUTE);
    pen.fillStyle = line;
    pen.fillRect(x, 0, 1, height);
    pen.fillStyle = isMidnight && step < DAY ? text : muted;
    if (x + 4 + pen.measureText(words).width < scale.width) pen.fillText(words, x + 4, RULER_HEIGHT / 2 + 1);
  }
}
