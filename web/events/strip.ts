// The strip above the tabs: cost over time, on which a range is chosen, and the filters.

import type { Info, Timeline } from "../api";
import { button, el, sizeCanvas } from "../dom";
import { formatCost, formatTime } from "../format";
import type { Context, Panel } from "../panel";
import { queryOptionsOf } from "../state";
import type { State } from "../state";
import { hideTooltip, showTooltip } from "../tooltip";
import { draggedSpan, drawRuler, formatMoment, gripAt, KEYS_HINT, onDrag, rangeOf, RULER_HEIGHT, Scale, spanAfterKey } from "./axis";
import type { Span } from "./axis";
import { bucketAt, drawSelection, drawSeries } from "./series";
import type { Series } from "./series";
import { WhereBox } from "./where";

const HEIGHT = 58;
const BUCKET_PIXELS = 5;

export class EventStrip implements Panel {
  readonly id = "timeline";
  readonly title = "Timeline";
  readonly reads = [];
  readonly element: HTMLElement;
  private readonly canvas = el("canvas", { id: "timeline", tabindex: "0", role: "application", "aria-label": `Timeline: ${KEYS_HINT}` });
  private readonly frame = el("div", { class: "plot" }, this.canvas);
  private readonly progress = el("progress", { max: "1", "aria-label": "Loading events" });
  private readonly loading = el("p", { id: "events-loading", class: "muted" }, "Loading events", this.progress);
  private readonly range = el("span", { id: "range", role: "status" });
  private readonly clear: HTMLButtonElement;
  private readonly where: WhereBox;
  private timeline: (Timeline & Series) | null = null;
  private scale = new Scale({ start: 0, end: 0 }, 1);
  private asked = "";

  constructor(private readonly context: Context) {
    this.where = new WhereBox(context);
    this.clear = button("Whole run", () => context.store.set({ from: null, to: null }), { id: "range-clear" });
    const bar = el("div", { class: "toolbar" }, this.where.lists, this.where.input, this.range, this.clear);
    this.element = el("div", { id: "event-strip" }, this.loading, this.frame, bar, this.where.error);
    onDrag(this.canvas, (from, to, isDone) => {
      const span = draggedSpan(this.scale, this.selection(), from, to);
      this.draw(span);
      if (isDone) this.choose(span);
    });
    this.canvas.addEventListener("dblclick", () => this.choose(this.scale.span));
    this.canvas.addEventListener("keydown", (event) => {
      const span = spanAfterKey(event, this.selection() ?? this.scale.span, this.scale.span.end);
      if (!span) return;
      event.preventDefault();
      this.choose(span);
    });
    this.canvas.addEventListener("pointermove", (event) => this.hover(event));
    this.canvas.addEventListener("pointerleave", hideTooltip);
  }

  available({ events, labels }: Info): boolean {
    return events.state !== "none" || labels.length > 0;
  }

  async update(state: State, signal: AbortSignal): Promise<void> {
    const { events } = this.context.info;
    this.where.refresh();
    this.loading.hidden = events.state !== "loading";
    this.progress.value = events.progress;
    this.clear.hidden = state.from === null && state.to === null;
    this.frame.hidden = events.state !== "ready";
    if (events.state === "failed") throw new Error(`The events could not be loaded: ${events.error ?? ""}`);
    if (events.state !== "ready") return;
    const width = this.frame.clientWidth;
    const buckets = Math.max(1, Math.round(width / BUCKET_PIXELS));
    const question = { ...queryOptionsOf({ ...state, from: null, to: null }), buckets };
    if (!this.timeline || JSON.stringify(question) !== this.asked) {
      this.timeline = (await this.context.backend.ask("timeline", question, signal)) as Timeline & Series;
      this.asked = JSON.stringify(question);
    }
    this.scale = new Scale(this.timeline, width);
    this.frame.hidden = this.timeline.values.length < 2;
    this.draw(this.selection());
  }

  private selection(): Span | null {
    const { from, to } = this.context.store.state;
    return from === null && to === null ? null : { start: from ?? 0, end: to ?? this.scale.span.end };
  }

  private choose(span: Span): void {
    this.context.store.set(rangeOf(span, this.scale.span.end));
  }

  private hover(event: PointerEvent): void {
    const { timeline } = this;
    if (!timeline || event.buttons) return hideTooltip();
    this.canvas.dataset["grip"] = gripAt(this.scale, this.selection(), event.offsetX) ?? "";
    const bucket = bucketAt(timeline, this.scale.position(event.offsetX));
    const rows = [[timeline.metric, formatCost(timeline.values[bucket] ?? 0, timeline)]];
    const title = `${formatTime(timeline.step)} from ${formatMoment(bucket * timeline.step, timeline.step)}`;
    showTooltip(event, title, rows, `Drag to choose a range; ${KEYS_HINT}`);
  }

  private draw(span: Span | null): void {
    const { timeline, scale } = this;
    if (!timeline) return;
    const pen = sizeCanvas(this.canvas, scale.width, HEIGHT);
    const [low, high] = [Math.min(0, ...timeline.values), Math.max(0, ...timeline.values)];
    drawRuler(pen, scale, HEIGHT);
    drawSeries(pen, timeline, scale, (value) => HEIGHT - 1 - ((value - low) / (high - low || 1)) * (HEIGHT - RULER_HEIGHT - 2));
    this.range.textContent = "";
    if (!span) return;
    drawSelection(pen, scale, span, HEIGHT);
    const length = span.end - span.start;
    this.range.textContent = `${formatMoment(span.start, length / 100)} to ${formatMoment(span.end, length / 100)} (${formatTime(length)})`;
  }
}
