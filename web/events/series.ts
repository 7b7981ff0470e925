// Values in buckets of time, drawn as an area.

import { themeValue } from "../dom";
import type { Scale, Span } from "./axis";

/** Bucket i starts at start + i * step. */
export interface Series extends Span {
  step: number;
  values: number[];
}

export function bucketAt(series: Series, time: number): number {
  return Math.min(series.values.length - 1, Math.floor((time - series.start) / series.step));
}

export function drawSeries(pen: CanvasRenderingContext2D, series: Series, scale: Scale, y: (value: number) => number): void {
  pen.beginPath();
  pen.moveTo(0, y(0));
  series.values.forEach((value, i) => {
    pen.lineTo(scale.x(series.start + i * series.step), y(value));
    pen.lineTo(scale.x(series.start + (i + 1) * series.step), y(value));
  });
  pen.lineTo(scale.x(series.start + series.values.length * series.step), y(0));
  pen.fillStyle = pen.strokeStyle = themeValue("--accent");
  pen.globalAlpha = 0.25;
  pen.fill();
  pen.globalAlpha = 0.8;
  pen.stroke();
  pen.globalAlpha = 1;
}

/** Pales all but a span, and marks its ends. */
export function drawSelection(pen: CanvasRenderingContext2D, scale: Scale, span: Span, height: number): void {
  const [left, right] = [Math.round(scale.x(span.start)), Math.round(scale.x(span.end))];
  pen.fillStyle = themeValue("--surface");
  pen.globalAlpha = 0.7;
  pen.fillRect(0, 0, left, height);
  pen.fillRect(right, 0, scale.width - right, height);
  pen.globalAlpha = 1;
  pen.fillStyle = themeValue("--rise");
  for (const x of [left, right]) pen.fillRect(x - 1, 0, 2, height);
}
