// Stretches of an axis: zooming and moving them, by pointer and by key, and drawing their rulers.

import { themeValue } from "../dom";
import { formatTime } from "../format";
import type { State } from "../state";

export interface Span {
  start: number;
  end: number;
}

export const RULER_HEIGHT = 18;
const TICK_GAP = 110;
const NARROWEST = 10;
const GRIP_PIXELS = 6;

/** A span's place on a canvas. */
export class Scale {
  constructor(readonly span: Span, readonly width: number) {}

  x(position: number): number {
    return ((position - this.span.start) / (this.span.end - this.span.start || 1)) * this.width;
  }

  position(x: number): number {
    return this.span.start + Math.min(1, Math.max(0, x / this.width)) * (this.span.end - this.span.start);
  }
}

/** Slides a span until it lies between 0 and `extent`. */
function within(start: number, length: number, extent: number): Span {
  const kept = Math.min(extent, Math.max(NARROWEST, Math.round(length)));
  const left = Math.round(Math.max(0, Math.min(extent - kept, start)));
  return { start: left, end: left + kept };
}

export function moved(span: Span, share: number, extent: number): Span {
  return within(span.start + share * (span.end - span.start), span.end - span.start, extent);
}

/** `pivot` is the share of the span that stays where it is. */
export function zoomed(span: Span, factor: number, pivot: number, extent: number): Span {
  const length = span.end - span.start;
  return within(span.start + pivot * length * (1 - factor), length * factor, extent);
}

export const KEYS_HINT = "+ and − zoom, ← and → move, 0 shows all";

export function spanAfterKey(event: KeyboardEvent, span: Span, extent: number): Span | null {
  if (event.ctrlKey || event.metaKey || event.altKey) return null;
  if (event.key === "+" || event.key === "=") return zoomed(span, 0.5, 0.5, extent);
  if (event.key === "-") return zoomed(span, 2, 0.5, extent);
  if (event.key === "ArrowLeft") return moved(span, -0.25, extent);
  if (event.key === "ArrowRight") return moved(span, 0.25, extent);
  return event.key === "0" ? { start: 0, end: extent } : null;
}

/** The whole is no range at all, so that events without a time stay in. */
export function rangeOf(span: Span, extent: number): Pick<State, "from" | "to"> {
  return span.start <= 0 && span.end >= extent ? { from: null, to: null } : { from: span.start, to: span.end };
}

export function spanBetween(scale: Scale, from: number, to: number): Span {
  const start = Math.floor(scale.position(Math.min(from, to)));
  return { start, end: Math.max(start + 1, Math.ceil(scale.position(Math.max(from, to)))) };
}

export function gripAt(scale: Scale, span: Span | null, x: number): "start" | "end" | "body" | null {
  if (!span) return null;
  const [left, right] = [scale.x(span.start), scale.x(span.end)];
  if (Math.abs(x - left) < GRIP_PIXELS) return "start";
  if (Math.abs(x - right) < GRIP_PIXELS) return "end";
  return x > left && x < right ? "body" : null;
}

/** A drag moves the span or one of its ends if it starts there, and otherwise makes a new one. */
export function draggedSpan(scale: Scale, span: Span | null, from: number, to: number): Span {
  const grip = gripAt(scale, span, from);
  if (!span || !grip) return spanBetween(scale, from, to);
  if (grip === "body") return moved(span, (to - from) / (scale.x(span.end) - scale.x(span.start)), scale.span.end);
  return spanBetween(scale, scale.x(grip === "start" ? span.end : span.start), to);
}

/** Follows a drag of more than a few pixels, whose ends are from the canvas's left. */
export function onDrag(canvas: HTMLElement, follow: (from: number, to: number, isDone: boolean) => void): void {
  let from: number | null = null;
  let isDragging = false;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    from = event.offsetX;
    isDragging = false;
    canvas.setPointerCapture(event.pointerId);
  });
  const track = (event: PointerEvent) => {
    if (from === null) return;
    const isDone = event.type !== "pointermove";
    isDragging ||= event.type !== "pointercancel" && Math.abs(event.offsetX - from) > 3;
    if (isDragging) follow(from, event.offsetX, isDone);
    if (isDone) from = null;
  };
  for (const type of ["pointermove", "pointerup", "pointercancel"] as const) canvas.addEventListener(type, track);
}

/** The least of 1, 2, 5, 10, 20... that is at least `rough`. */
export function roundStep(rough: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, rough)));
  return power * ([1, 2, 5].find((digit) => digit * power >= rough) ?? 10);
}

/** With as many digits as tell apart times that are `step` from each other. */
export function formatMoment(ns: number, step: number): string {
  const [size, unit] = ns >= 1e9 ? [1e9, "s"] : ns >= 1e6 ? [1e6, "ms"] : [1e3, "µs"];
  if (ns < 1e3) return formatTime(Math.round(ns));
  const digits = Math.max(0, Math.ceil(Math.log10(size / Math.max(1, step)) - 1e-9));
  return `${(ns / size).toFixed(digits)} ${unit}`;
}

/** Labels along the top, with faint lines down to `height`. */
export function drawRuler(pen: CanvasRenderingContext2D, scale: Scale, height: number, label = formatMoment): void {
  const { start, end } = scale.span;
  const step = roundStep(((end - start) * TICK_GAP) / scale.width);
  const [line, text] = [themeValue("--border"), themeValue("--muted")];
  for (let tick = Math.ceil(start / step); tick * step < end; tick++) {
    const x = Math.round(scale.x(tick * step));
    const words = label(tick * step, step);
    pen.fillStyle = line;
    pen.fillRect(x, 0, 1, height);
    pen.fillStyle = text;
    if (x + 4 + pen.measureText(words).width < scale.width) pen.fillText(words, x + 4, RULER_HEIGHT / 2 + 1);
  }
}
