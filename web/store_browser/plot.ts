// A store's history as bars along the wall clock. Spans count seconds from the left edge, unless they are "times".

import type { History, TimeRange } from "../api";
import { sizeCanvas, themeValue } from "../dom";
import { RULER_HEIGHT, Scale } from "../events/axis";
import type { Span } from "../events/axis";
import { drawSelection } from "../events/series";
import { formatAmount } from "../format";
import { drawClockRuler, formatLength } from "./clock";

const HEIGHT = 96;

export class Plot {
  /** The times of the edges. */
  readonly times: Span;
  readonly scale: Scale;

  constructor(readonly history: History, width: number, now: number) {
    const { window, start, step, values } = history;
    const last = start + step * values.length;
    const end = window.until ?? (window.since === null ? last : Math.max(last, now));
    this.times = { start: window.since ?? (values.length > 0 ? start : end), end };
    this.scale = new Scale({ start: 0, end: end - this.times.start }, width);
  }

  /** The part of a range that is in view, or null if that is everything. */
  spanOf({ since, until }: TimeRange): Span | null {
    const { start, end } = this.times;
    const place = (time: number) => Math.min(end, Math.max(start, time)) - start;
    const span = { start: place(since ?? start), end: place(until ?? end) };
    return span.start === 0 && span.end === this.scale.span.end ? null : span;
  }

  timesOf(span: Span): Span {
    return { start: this.times.start + span.start, end: this.times.start + span.end };
  }

  /** Moves the ends to the nearest edges of bars, so that the bars chosen add up to the figures shown. */
  snapped(span: Span): Span {
    const [step, origin] = [this.history.step || 1, this.times.start];
    const snap = (position: number) => Math.round((origin + position) / step) * step - origin;
    const start = snap(span.start);
    return { start, end: Math.max(start + step, snap(span.end)) };
  }

  /** It may be beyond the bars at either end. */
  barAt(x: number): number {
    return Math.floor((this.times.start + this.scale.position(x) - this.history.start) / this.history.step);
  }

  draw(canvas: HTMLCanvasElement, chosen: Span | null, perProfile: boolean): void {
    const { history, scale } = this;
    const pen = sizeCanvas(canvas, scale.width, HEIGHT);
    const values = history.values.map((value, i) => (perProfile ? value / (history.profiles[i] || 1) : value));
    const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
    const y = (value: number) => HEIGHT - ((value - low) / (high - low || 1)) * (HEIGHT - 2 * RULER_HEIGHT);
    pen.fillStyle = themeValue("--accent");
    pen.globalAlpha = 0.6;
    values.forEach((value, i) => {
      const edge = (bar: number) => Math.round(scale.x(history.start + bar * history.step - this.times.start));
      const width = edge(i + 1) - edge(i);
      if (history.profiles[i]) pen.fillRect(edge(i), y(0), Math.max(1, width > 3 ? width - 1 : width), y(value) - y(0) || -1);
    });
    pen.globalAlpha = 1;
    if (chosen) drawSelection(pen, scale, chosen, HEIGHT);
    this.drawSides(pen);
    drawClockRuler(pen, scale, this.times.start, RULER_HEIGHT);
    const note = values.length > 0 ? `highest: ${formatAmount(high, history)} ${perProfile ? "per profile" : `in ${formatLength(history.step)}`}` : "No profiles in this time";
    pen.fillStyle = themeValue("--muted");
    pen.fillText(note, 4, RULER_HEIGHT * 1.5);
  }

  /** Sides that differ only by label have no place of their own on the axis. */
  private drawSides(pen: CanvasRenderingContext2D): void {
    const { before, after } = this.history;
    if (!before || !after || JSON.stringify(before) === JSON.stringify(after)) return;
    for (const [name, range, colour] of [["before", before, "--fall"], ["after", after, "--rise"]] as const) {
      const span = this.spanOf(range) ?? this.scale.span;
      const [left, right] = [this.scale.x(span.start), this.scale.x(span.end)];
      pen.fillStyle = themeValue(colour);
      pen.fillRect(left, RULER_HEIGHT, right - left, 2);
      if (pen.measureText(name).width + 8 < right - left) pen.fillText(name, right - pen.measureText(name).width - 6, RULER_HEIGHT * 1.5 + 1);
      pen.globalAlpha = 0.1;
      pen.fillRect(left, RULER_HEIGHT, right - left, HEIGHT);
      pen.globalAlpha = 1;
    }
  }
}
