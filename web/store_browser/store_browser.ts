// A viewer of a store: keeps `info` in step with the chosen profiles, and says when there are none to show.
// Each new choice, and each Refresh, reads the store anew; all queries about it then share that one reading.

import type { Backend, Info, StoreBrowserStart } from "../api";
import { el } from "../dom";
import { messageOf } from "../panel";
import type { Context } from "../panel";
import { CHOICE_FIELDS, choiceOf } from "../state";
import type { Store } from "../state";

const NO_INFO: Info = {
  title: "",
  format: "",
  metrics: [],
  is_diff: false,
  has_source: false,
  labels: [],
  events: { state: "none", progress: 0, duration: 0, has_heap: false, threads: [], tables: [] },
};

export class StoreBrowser {
  readonly context: Context;
  readonly message = el("p", { id: "choice-message", role: "status" });
  private readonly clockAhead: number;
  private running = new AbortController();
  private shown = "";
  private changed = (): void => undefined;

  constructor(server: Backend, store: Store, start: StoreBrowserStart, serverNow: number) {
    this.clockAhead = serverNow - Date.now();
    const backend: Backend = {
      exports: server.exports,
      hasLines: server.hasLines,
      ask: (name, parameters, signal) => server.ask(name, { ...parameters, as_of: this.context.asOf }, signal),
    };
    this.context = { backend, store, info: NO_INFO, asOf: serverNow, isWaiting: true };
    if (!store.state.service) store.set({ ...start, left: start.since, right: start.until }, "replace");
    store.subscribe(() => {
      if (this.wanted() !== this.shown) this.reload();
    });
  }

  /** `changed` is called whenever a reading begins or ends. */
  begin(changed: () => void): void {
    this.changed = changed;
    this.reload();
  }

  reload(): void {
    const { context } = this;
    this.shown = this.wanted();
    context.asOf = Math.max((context.asOf ?? 0) + 1, Date.now() + this.clockAhead);
    this.running.abort();
    const { signal } = (this.running = new AbortController());
    this.show("loading", "Reading the store…");
    this.read(signal).catch((error: unknown) => {
      if (!signal.aborted) this.show("failed", messageOf(error));
    });
  }

  private wanted(): string {
    return JSON.stringify(CHOICE_FIELDS.map((field) => this.context.store.state[field]));
  }

  private async read(signal: AbortSignal): Promise<void> {
    const { backend, store } = this.context;
    if (!store.state.service) {
      const [busiest] = (await backend.ask("services", { limit: 1 }, signal)).rows;
      if (!busiest) throw new Error("The store has no profiles yet. Add some with stackmill push, then press Refresh.");
      if (!signal.aborted) store.set({ service: busiest.name }, "replace");
      return;
    }
    const info = await backend.ask("info", { ...choiceOf(store.state), metric: store.state.metric }, signal);
    if (signal.aborted) return;
    this.context.info = info;
    this.show("ready", "");
  }

  /** Figures of an earlier choice stay, paled, only while the next one loads. */
  private show(phase: "loading" | "failed" | "ready", text: string): void {
    const { classList, dataset } = document.body;
    dataset["choice"] = phase;
    if (phase !== "loading" || this.context.info === NO_INFO) classList.toggle("no-figures", phase !== "ready");
    this.message.replaceChildren(phase === "failed" ? el("b", {}, "Nothing to show") : "", text);
    this.context.isWaiting = phase !== "ready";
    this.changed();
  }
}
