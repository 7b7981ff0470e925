// The strip of a store's cost over time. Dragging chooses a range; zooming changes only what the strip shows.

import type { History } from "../api";
import { button, el } from "../dom";
import { draggedSpan, gripAt, KEYS_HINT, onDrag, spanAfterKey } from "../events/axis";
import type { Span } from "../events/axis";
import { formatAmount, formatCount } from "../format";
import type { Context, Panel } from "../panel";
import { choiceOf } from "../state";
import type { State } from "../state";
import { hideTooltip, showTooltip } from "../tooltip";
import { formatRange } from "./clock";
import { Plot } from "./plot";

const BAR_PIXELS = 4;
const HINT = `${KEYS_HINT}, Enter zooms the chart in`;
const PRESETS = [["Last hour", "1h"], ["Day", "1d"], ["Week", "1w"], ["All", ""]] as const;

const stamp = (time: number) => `@${Math.max(0, Math.round(time))}`;

export class HistoryStrip implements Panel {
  readonly id = "history";
  readonly title = "Cost over time";
  readonly reads = ["left", "right", "perProfile"] as const;
  readonly needsNoInfo = true;
  readonly element: HTMLElement;
  private readonly canvas = el("canvas", { id: "history", tabindex: "0", role: "application", "aria-label": `Cost over time: ${HINT}` });
  private readonly frame = el("div", { class: "plot" }, this.canvas);
  private readonly range = el("span", { id: "time-range", class: "clipped", role: "status" });
  private readonly presets = PRESETS.map(([title, since]) => {
    const choose = () => this.set({ since, until: "", left: since, right: "", ...(!since && { previous: false }) });
    return button(title, choose, { id: `last-${since || "all"}`, value: since });
  });
  private readonly zoomIn = button("Zoom in", () => this.showChosen(), { id: "history-in", title: "Fill the chart with the range (Enter)" });
  private readonly zoomOut = button("Zoom out", () => this.showMore(), { id: "history-out", title: "Chart twice as much time" });
  private readonly perProfile = button("Per profile", () => this.set({ perProfile: !this.state.perProfile }), {
    id: "per-profile",
    title: "Chart the mean cost of a profile, not the sum",
  });
  private readonly previous = button("Compare with previous", () => this.set({ previous: !this.state.previous, before: "", after: "" }), {
    id: "compare-previous",
    title: "Compare the range with as long a one just before it",
  });
  private plot: Plot | null = null;
  /** Where the last drag or key left the range, until the server has answered for it. */
  private chosen: Span | null = null;
  private previewed: Span | null = null;
  private latest?: { question: string; history: History };

  constructor(private readonly context: Context) {
    const presets = el("span", { class: "joined" }, ...this.presets);
    const zooms = el("span", { class: "joined" }, this.zoomIn, this.zoomOut);
    const bar = el("div", { class: "toolbar" }, presets, zooms, this.range, this.perProfile, this.previous);
    this.element = el("div", { id: "history-strip" }, this.frame, bar);
    onDrag(this.canvas, (from, to, isDone) => {
      if (!this.plot) return;
      const span = this.plot.snapped(draggedSpan(this.plot.scale, this.chosen, from, to));
      if (isDone) this.choose(span);
      else this.sketch(span);
    });
    this.canvas.addEventListener("dblclick", () => this.plot && this.choose(this.plot.scale.span));
    this.canvas.addEventListener("keydown", (event) => this.press(event));
    for (const type of ["keyup", "blur"]) this.canvas.addEventListener(type, () => this.release());
    this.canvas.addEventListener("pointermove", (event) => this.hover(event));
    this.canvas.addEventListener("pointerleave", hideTooltip);
  }

  private get state(): Readonly<State> {
    return this.context.store.state;
  }

  available(): boolean {
    return this.state.service !== "";
  }

  async update(state: State, signal: AbortSignal): Promise<void> {
    this.showButtons(state);
    const width = this.frame.clientWidth;
    const history = await this.ask(state, width, signal).catch((error: unknown) => {
      if (!signal.aborted) this.show(null);
      throw error;
    });
    if (!signal.aborted) this.show(new Plot(history, width, this.now()));
  }

  private async ask(state: State, width: number, signal: AbortSignal): Promise<History> {
    const { metric, left, right } = state;
    const parameters = { ...choiceOf(state), metric, left, right, buckets: Math.max(2, Math.round(width / BAR_PIXELS)) };
    const question = JSON.stringify([parameters, this.context.asOf]);
    if (this.latest?.question !== question) {
      this.latest = { question, history: await this.context.backend.ask("history", parameters, signal) };
    }
    return this.latest.history;
  }

  private now(): number {
    return Math.floor((this.context.asOf ?? 0) / 1000);
  }

  private set(change: Partial<State>): void {
    this.context.store.set(change);
  }

  private showButtons({ since, until, left, right, perProfile, previous }: State): void {
    for (const preset of this.presets) preset.setAttribute("aria-pressed", String(preset.value === since && !until));
    this.perProfile.setAttribute("aria-pressed", String(perProfile));
    this.previous.setAttribute("aria-pressed", String(previous));
    this.previous.disabled = !since && !previous;
    this.zoomOut.disabled = !left && !right;
  }

  private show(plot: Plot | null): void {
    this.plot = plot && plot.scale.span.end > 0 ? plot : null;
    this.canvas.hidden = !this.plot;
    this.range.textContent = "";
    this.chosen = null;
    if (this.plot) {
      const { history, times } = this.plot;
      const range = (this.state.previous && history.after) || history.chosen;
      this.chosen = this.plot.spanOf(range);
      this.plot.draw(this.canvas, this.chosen, this.state.perProfile);
      const start = range.since ?? times.start;
      this.range.textContent = formatRange({ start, end: Math.max(start, range.until ?? times.end) });
    }
    this.zoomIn.disabled = !this.chosen;
  }

  /** The whole chart is chosen by its own words, so that "the last hour" stays that. */
  private choose(span: Span): void {
    const { plot } = this;
    if (!plot) return;
    const { left, right, previous } = this.state;
    const isWhole = span.start <= 0 && span.end >= plot.scale.span.end;
    const { start, end } = plot.timesOf(span);
    this.chosen = isWhole ? null : span;
    plot.draw(this.canvas, this.chosen, this.state.perProfile);
    this.set(isWhole ? { since: left, until: right, previous: previous && left !== "" } : { since: stamp(start), until: stamp(end) });
  }

  private showChosen(): void {
    if (this.chosen) this.set({ left: this.state.since, right: this.state.until });
  }

  private showMore(): void {
    if (!this.plot) return this.set({ left: "", right: "" });
    const { start, end } = this.plot.times;
    const later = Math.max(end, Math.min(this.now(), end + (end - start) / 2));
    this.set({ left: stamp(later - 2 * (end - start)), right: later >= this.now() ? "" : stamp(later) });
  }

  private press(event: KeyboardEvent): void {
    const whole = this.plot?.scale.span;
    const span = whole && spanAfterKey(event, this.chosen ?? whole, whole.end);
    if (event.key === "Enter") this.showChosen();
    else if (span && event.key === "-" && !this.chosen && !this.zoomOut.disabled) this.showMore();
    else if (span) this.preview(span);
    else return;
    event.preventDefault();
  }

  /** A key that is held down moves the range, and the store is read once it is let go. */
  private preview(span: Span): void {
    this.chosen = this.previewed = span;
    this.sketch(span);
  }

  private release(): void {
    if (this.previewed) this.choose(this.previewed);
    this.previewed = null;
  }

  private sketch(span: Span): void {
    if (!this.plot) return;
    this.plot.draw(this.canvas, span, this.state.perProfile);
    this.range.textContent = formatRange(this.plot.timesOf(span));
  }

  private hover(event: PointerEvent): void {
    const { plot } = this;
    if (!plot || event.buttons) return hideTooltip();
    this.canvas.dataset["grip"] = gripAt(plot.scale, this.chosen, event.offsetX) ?? "";
    const { metric, start, step, values, profiles, ...unit } = plot.history;
    const bar = plot.barAt(event.offsetX);
    const [value = 0, count] = [values[bar], profiles[bar]];
    if (!count) return hideTooltip();
    const rows = [[metric, formatAmount(value, unit)], ["Profiles", formatCount(count)], ["Per profile", formatAmount(value / count, unit)]];
    showTooltip(event, formatRange({ start: start + bar * step, end: start + (bar + 1) * step }), rows, `Drag to choose a range; ${HINT}`);
  }
}
