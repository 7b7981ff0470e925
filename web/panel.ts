// What a tab or strip is given and must do, and the host that keeps one up to date.

import type { Backend, Caveats, Info } from "./api";
import { el } from "./dom";
import { fitNames } from "./label";
import { noticesOf } from "./notices";
import { QUERY_FIELDS } from "./state";
import type { Field, State, Store } from "./state";

export interface Context {
  readonly backend: Backend;
  readonly store: Store;
  /** Replaced while events load, and with each choice from a store, so read it when it is needed. */
  info: Info;
  /** Of a store: when it was read, in ms since 1970, and whether `info` is still that of an earlier reading. */
  asOf?: number;
  isWaiting?: boolean;
}

export interface Panel {
  /** Its name in the URL. A tab's button is #tab-ID, and the host's element is #panel-ID. */
  readonly id: string;
  readonly title: string;
  /** Placed in a flex column that fills the room; give it class "fill" to take it all. */
  readonly element: HTMLElement;
  /** The fields that it shows, besides the query's. */
  readonly reads: readonly Field[];
  /** Set where it shows sums alone, so that the progress of loading events does not restart its queries. */
  readonly ignoresProgress?: boolean;
  /** Set where it can be drawn even though the chosen profiles have not loaded. */
  readonly needsNoInfo?: boolean;
  /** Whether this profile has anything for it; asked again when `info` changes. */
  available(info: Info): boolean;
  /**
   * Asks and draws. Called only while it is visible: when the query, a field in `reads`, its width, the theme or
   * `info.events` has changed. `signal` aborts when a later call starts. A rejection is shown in its place.
   * A tab gives its answer's caveats, which are shown above it.
   */
  update(state: State, signal: AbortSignal): Promise<Caveats | void>;
}

export type PanelMaker = (context: Context) => Panel;

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Shows a panel, its error or its busy bar, and asks it to update only when what it shows has changed. */
export class Host {
  readonly element: HTMLElement;
  private readonly error = el("p", { class: "error", role: "alert", hidden: "" });
  private readonly notices = el("div", { class: "notices", role: "status" });
  private running = new AbortController();
  private shown = "";

  constructor(readonly panel: Panel, private readonly context: Context) {
    this.element = el("section", { id: `panel-${panel.id}`, class: "host", "aria-label": panel.title });
    this.element.append(this.error, this.notices, panel.element);
    this.element.hidden = true;
    new ResizeObserver(() => this.refresh()).observe(this.element);
  }

  refresh(): void {
    const { store, info, asOf, isWaiting } = this.context;
    if (this.element.offsetParent === null || (isWaiting && !this.panel.needsNoInfo)) return;
    const fields = [...QUERY_FIELDS, ...this.panel.reads].map((field) => store.state[field]);
    const look = [this.element.clientWidth, devicePixelRatio, document.documentElement.dataset["theme"]];
    const loading = [info.events.state, this.panel.ignoresProgress ? 0 : info.events.progress];
    const wanted = JSON.stringify([fields, look, loading, asOf]);
    if (wanted === this.shown) return;
    this.shown = wanted;
    this.running.abort();
    this.running = new AbortController();
    void this.run(store.state, this.running.signal);
  }

  private async run(state: State, signal: AbortSignal): Promise<void> {
    this.element.setAttribute("aria-busy", "true");
    const outcome = await this.panel.update(state, signal).catch(messageOf);
    if (signal.aborted) return;
    const failure = typeof outcome === "string" ? outcome : "";
    this.notices.replaceChildren(...(typeof outcome === "object" ? noticesOf(outcome) : []));
    this.element.setAttribute("aria-busy", "false");
    this.element.classList.toggle("failed", failure !== "");
    this.error.textContent = failure;
    this.error.hidden = failure === "";
    fitNames(this.element);
  }
}
