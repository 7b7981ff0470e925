// The backend of an offline file, which answers from the data in the page.

import type { Answers, Backend, Info, Query, Questions, QueryOptions } from "../api";
import type { StoredProfile } from "./data";
import { View } from "./view";

type Handlers = { [Q in Query]?: (parameters: Questions[Q]) => Answers[Q] };

export class OfflineBackend implements Backend {
  readonly exports = ["svg", "folded"] as const;
  readonly hasLines = false;
  private latest?: { key: string; view: View };
  private readonly handlers: Handlers = {
    store: () => ({ now: Date.now(), start: null }),
    info: () => this.info(),
    flame: (parameters) => this.view(parameters).flame(parameters),
    functions: (parameters) => this.view(parameters).functions(parameters),
    callers: (parameters) => this.view(parameters).callers(parameters),
    export: (parameters) => this.view(parameters).export(parameters),
  };

  constructor(private readonly profile: StoredProfile) {}

  async ask<Q extends Query>(name: Q, parameters: Questions[Q]): Promise<Answers[Q]> {
    const handler: Handlers[Q] = this.handlers[name];
    if (!handler) throw new Error("This file holds only sums. Open the profile with stackmill view.");
    return handler(parameters);
  }

  private info(): Info {
    const { title, format, metrics, left_out } = this.profile;
    return {
      title,
      format,
      metrics: metrics.map(({ name, dimension, unit_size, total, divisor }) => ({ name, dimension, unit_size, total: total / divisor })),
      is_diff: false,
      has_source: false,
      labels: [],
      events: { state: "none", progress: 0, duration: 0, has_heap: false, threads: [], tables: [] },
      left_out: left_out ?? undefined,
    };
  }

  private view(query: QueryOptions): View {
    if (query.where || query.from !== undefined || query.to !== undefined) {
      throw new Error("This file has no labels or times to filter by. Open the profile with stackmill view.");
    }
    const metric = this.profile.metrics.find(({ name }) => !query.metric || name === query.metric);
    if (!metric) throw new Error(`There is no metric '${query.metric}'.`);
    const key = JSON.stringify([metric.name, query.focus || "", query.hide || "", query.focus_id, query.hide_id]);
    if (this.latest?.key !== key) this.latest = { key, view: new View(this.profile, metric, query) };
    return this.latest.view;
  }
}
