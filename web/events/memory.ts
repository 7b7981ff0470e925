// The heap over time, with its peak.

import type { Info, Memory } from "../api";
import { el, sizeCanvas, themeValue } from "../dom";
import { formatBytes, formatCount } from "../format";
import type { Context, Panel } from "../panel";
import { queryOptionsOf } from "../state";
import type { State } from "../state";
import { hideTooltip, showTooltip } from "../tooltip";
import { drawRuler, formatMoment, onDrag, RULER_HEIGHT, Scale, spanBetween } from "./axis";
import { bucketAt, drawSelection, drawSeries } from "./series";
import type { Series } from "./series";

const HEIGHT = 340;
const HEADROOM = 26;

type Curve = Memory & Series & { pid: number | null };

function summary({ peak, peak_ts, step, values }: Curve): string {
  if (!values.some((value) => value > 0)) return "Nothing is held";
  if (peak === null || peak_ts === null) return "The peak is unknown: this input has only snapshots";
  return `Peak ${formatBytes(peak)} at ${formatMoment(peak_ts, step)}`;
}

export class MemoryTab implements Panel {
  readonly id = "memory";
  readonly title = "Memory";
  readonly reads = [];
  private readonly canvas = el("canvas", { id: "memory", role: "img", "aria-label": "Memory over time", "aria-describedby": "peak" });
  private readonly frame = el("div", { class: "plot" }, this.canvas);
  private readonly peak = el("b", { id: "peak", role: "status" });
  private readonly process = el("span", { class: "muted" });
  readonly element = el("div", { class: "scroll" }, el("div", { class: "toolbar" }, this.peak, this.process), this.frame);
  private curve: Curve | null = null;
  private scale = new Scale({ start: 0, end: 0 }, 1);

  constructor(private readonly context: Context) {
    onDrag(this.canvas, (from, to, isDone) => {
      const span = spanBetween(this.scale, from, to);
      if (this.curve) drawSelection(this.draw(this.curve), this.scale, span, HEIGHT);
      if (isDone) context.store.set({ from: span.start, to: span.end });
    });
    this.canvas.addEventListener("pointermove", (event) => this.hover(event));
    this.canvas.addEventListener("pointerleave", hideTooltip);
  }

  available({ events }: Info): boolean {
    return events.state === "ready" && events.has_heap;
  }

  async update(state: State, signal: AbortSignal): Promise<Memory> {
    const width = Math.max(1, this.frame.clientWidth);
    const curve = (await this.context.backend.ask("memory", { ...queryOptionsOf(state), buckets: width }, signal)) as Curve;
    this.curve = curve;
    this.scale = new Scale(curve, width);
    this.peak.textContent = summary(curve);
    this.process.textContent = curve.pid === null ? "" : `in process ${curve.pid}`;
    this.draw(curve);
    return curve;
  }

  private hover(event: PointerEvent): void {
    if (!this.curve || event.buttons) return hideTooltip();
    const time = this.scale.position(event.offsetX);
    const bytes = this.curve.values[bucketAt(this.curve, time)] ?? 0;
    const rows = [["Held", formatBytes(bytes), `${formatCount(bytes)} bytes`]];
    showTooltip(event, formatMoment(time, this.curve.step), rows, "Drag to choose a range");
  }

  private draw(curve: Curve): CanvasRenderingContext2D {
    const { scale } = this;
    const pen = sizeCanvas(this.canvas, scale.width, HEIGHT);
    const highest = Math.max(1, ...curve.values);
    const y = (bytes: number) => HEIGHT - 1 - (bytes / highest) * (HEIGHT - RULER_HEIGHT - HEADROOM);
    drawRuler(pen, scale, HEIGHT);
    const step = 2 ** Math.max(0, Math.ceil(Math.log2(highest / 6)));
    for (let bytes = step; bytes <= highest; bytes += step) {
      pen.fillStyle = themeValue("--border");
      pen.fillRect(0, Math.round(y(bytes)), scale.width, 1);
      pen.fillStyle = themeValue("--muted");
      pen.fillText(formatBytes(bytes), 4, y(bytes) - 8);
    }
    drawSeries(pen, curve, scale, y);
    if (curve.peak === null || curve.peak_ts === null) return pen;
    const [x, label] = [scale.x(curve.peak_ts), `Peak ${formatBytes(curve.peak)}`];
    const labelWidth = pen.measureText(label).width;
    pen.fillStyle = themeValue("--rise");
    pen.beginPath();
    pen.arc(x, y(curve.peak), 4, 0, 2 * Math.PI);
    pen.fill();
    pen.fillText(label, Math.max(0, Math.min(scale.width - labelWidth, x - labelWidth / 2)), y(curve.peak) - 13);
    return pen;
  }
}
