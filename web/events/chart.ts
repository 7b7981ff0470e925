// The flame chart: stacks in order of time. On the clock its zoom is the page's range. A metric that is no time
// is laid end to end, and has a zoom of its own.

import type { Chart, Info } from "../api";
import { button, el, sizeCanvas, themeValue } from "../dom";
import { formatAmount, formatCost, formatTime } from "../format";
import { messageOf } from "../panel";
import type { Context, Panel } from "../panel";
import { pick, queryOptionsOf } from "../state";
import type { State } from "../state";
import { hideTooltip, showTooltip } from "../tooltip";
import { drawRuler, formatMoment, KEYS_HINT, moved, onDrag, rangeOf, RULER_HEIGHT, Scale, spanAfterKey, zoomed } from "./axis";
import type { Span } from "./axis";
import { ChartPicture } from "./chart_picture";
import type { Box } from "./chart_picture";

/** While the wheel turns, the last answer is stretched; a new one is asked for once it rests this long. */
const SETTLE_MS = 120;

interface Answer extends Chart {
  by_clock: boolean;
  /** Positions are this many times the amounts. */
  divisor: number;
  extent: number;
  tracks_left_out: number;
  is_thinned: boolean;
}

function remarks(chart: Answer): string {
  if (chart.tracks.length === 0) return "No events match";
  return [
    chart.by_clock ? "" : `Widths are ${chart.metric}, in order of time.`,
    chart.is_thinned ? "Some detail is left out." : "",
    chart.tracks_left_out ? `${chart.tracks_left_out} more threads are left out; choose one above.` : "",
  ].join(" ");
}

export class ChartTab implements Panel {
  readonly id = "chart";
  readonly title = "Time order";
  readonly reads = ["search"] as const;
  readonly element: HTMLElement;
  private readonly canvas = el("canvas", { id: "chart", tabindex: "0", role: "application", "aria-label": `Flame chart: ${KEYS_HINT}` });
  private readonly sheet = el("div", { class: "chart-sheet" }, this.canvas);
  private readonly scroller = el("div", { class: "chart-window" }, this.sheet);
  private readonly note = el("span", { id: "chart-note", role: "status" });
  private shown: { chart: Answer; picture: ChartPicture } | null = null;
  private span: Span = { start: 0, end: 0 };
  /** The span at which the last press of the pointer found the chart. */
  private pressed = this.span;
  private settling = 0;
  /** The zoom of a chart that is not on the clock. It lasts as long as its query. */
  private ownZoom: { query?: string; left?: number; right?: number } = {};
  private zooming = new AbortController();

  constructor(private readonly context: Context) {
    const bar = el(
      "div",
      { class: "toolbar" },
      button("Zoom in", () => this.zoomTo(zoomed(this.span, 0.5, 0.5, this.extent()))),
      button("Zoom out", () => this.zoomTo(zoomed(this.span, 2, 0.5, this.extent()))),
      button("Show all", () => this.zoomTo({ start: 0, end: this.extent() })),
      this.note,
      el("span", { class: "spacer" }),
      el("span", { class: "muted" }, "Drag to move; Ctrl and the wheel, or a double click, to zoom"),
    );
    this.element = el("div", { class: "fill" }, bar, this.scroller);
    new ResizeObserver(() => this.draw()).observe(this.scroller);
    this.scroller.addEventListener("scroll", () => this.draw());
    this.listen();
  }

  available({ events }: Info): boolean {
    return events.state === "ready";
  }

  async update(state: State, signal: AbortSignal): Promise<Chart> {
    const width = Math.max(1, this.scroller.clientWidth);
    const query = JSON.stringify(queryOptionsOf(state));
    if (signal !== this.zooming.signal) this.zooming.abort();
    if (query !== this.ownZoom.query) this.ownZoom = { query };
    const question = { ...queryOptionsOf(state), width, left: this.ownZoom.left, right: this.ownZoom.right };
    const chart = (await this.context.backend.ask("chart", question, signal)) as Answer;
    this.shown = { chart, picture: new ChartPicture(chart) };
    if (!this.settling) this.span = { start: chart.start, end: chart.end };
    this.note.textContent = remarks(chart);
    this.draw();
    return chart;
  }

  private listen(): void {
    const { canvas } = this;
    canvas.addEventListener("pointerdown", () => (this.pressed = this.span));
    onDrag(canvas, (from, to, isDone) => {
      this.span = moved(this.pressed, (from - to) / this.scale().width, this.extent());
      if (isDone) this.zoomTo(this.span);
      else this.draw();
    });
    canvas.addEventListener("click", (event) => {
      const box = this.span === this.pressed ? this.boxAt(event) : null;
      if (box?.id) this.context.store.set({ selected: pick(box.id, box.name) });
    });
    canvas.addEventListener("dblclick", (event) => {
      const box = this.boxAt(event);
      if (box) this.zoomTo(box);
    });
    canvas.addEventListener("keydown", (event) => {
      const span = spanAfterKey(event, this.span, this.extent());
      if (!span) return;
      event.preventDefault();
      this.zoomTo(span);
    });
    canvas.addEventListener("wheel", (event) => this.turn(event), { passive: false });
    canvas.addEventListener("pointermove", (event) => this.hover(event));
    canvas.addEventListener("pointerleave", hideTooltip);
  }

  private extent(): number {
    return this.shown?.chart.extent ?? 0;
  }

  private scale(): Scale {
    return new Scale(this.span, this.scroller.clientWidth);
  }

  private zoomTo(span: Span): void {
    const { store } = this.context;
    this.span = span;
    this.draw();
    if (this.shown?.chart.by_clock) return store.set(rangeOf(span, this.extent()));
    this.ownZoom = { ...this.ownZoom, left: span.start, right: span.end };
    this.zooming.abort();
    const { signal } = (this.zooming = new AbortController());
    this.update(store.state, signal).catch((error: unknown) => {
      if (!signal.aborted) this.note.textContent = messageOf(error);
    });
  }

  private turn(event: WheelEvent): void {
    const { width } = this.scale();
    const zooms = event.ctrlKey || event.metaKey;
    if (!zooms && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
    event.preventDefault();
    const factor = Math.exp(Math.max(-40, Math.min(40, event.deltaY)) / 100);
    this.span = zooms ? zoomed(this.span, factor, event.offsetX / width, this.extent()) : moved(this.span, event.deltaX / width, this.extent());
    this.draw();
    clearTimeout(this.settling);
    this.settling = setTimeout(() => {
      this.settling = 0;
      this.zoomTo(this.span);
    }, SETTLE_MS);
  }

  private boxAt({ offsetX, offsetY }: MouseEvent): Box | null {
    if (!this.shown || offsetY < RULER_HEIGHT) return null;
    return this.shown.picture.boxAt(this.scale().position(offsetX), offsetY - RULER_HEIGHT + this.scroller.scrollTop);
  }

  private hover(event: PointerEvent): void {
    const box = event.buttons ? null : this.boxAt(event);
    if (!box || !this.shown) return hideTooltip();
    const { chart } = this.shown;
    const length = box.end - box.start;
    const rows = chart.by_clock
      ? [["Lasts", formatTime(length)], ["From", formatMoment(box.start, length / 10)]]
      : [[chart.metric, formatCost(length / chart.divisor, chart)]];
    const isCut = (box.start <= chart.start && chart.start > 0) || (box.end >= chart.end && chart.end < chart.extent);
    showTooltip(event, box.name || "Several brief calls", rows, box.track + (isCut ? "; only the part in view is counted" : ""));
  }

  /** The canvas is only as tall as the window, and stays in place while the sheet scrolls under it. */
  private draw(): void {
    const [scale, height] = [this.scale(), this.scroller.clientHeight];
    if (!this.shown || scale.width === 0) return;
    const { chart, picture } = this.shown;
    this.sheet.style.height = `${Math.max(height, RULER_HEIGHT + picture.height + 8)}px`;
    const top = this.scroller.scrollTop;
    const pen = sizeCanvas(this.canvas, scale.width, height);
    pen.translate(0, RULER_HEIGHT - top);
    picture.draw(pen, scale, top, top + height, this.context.store.state.search);
    pen.translate(0, top - RULER_HEIGHT);
    pen.fillStyle = themeValue("--surface");
    pen.fillRect(0, 0, scale.width, RULER_HEIGHT);
    drawRuler(pen, scale, RULER_HEIGHT, chart.by_clock ? formatMoment : (at) => formatAmount(at / chart.divisor, chart));
  }
}
