// The backend that asks `stackmill view`.

import type { Answers, Backend, Query, Questions } from "./api";

async function reasonOf(response: Response): Promise<string> {
  const body = (await response.json().catch(() => ({}))) as { error?: string };
  return body.error ?? `The server answered ${response.status}.`;
}

export class HttpBackend implements Backend {
  readonly exports = ["svg", "pprof", "folded"] as const;
  readonly hasLines = true;

  async ask<Q extends Query>(name: Q, parameters: Questions[Q], signal: AbortSignal): Promise<Answers[Q]> {
    const query = new URLSearchParams();
    for (const [key, value] of Object.entries(parameters)) {
      for (const each of [value].flat()) {
        if (each !== undefined && each !== "") query.append(key, String(each));
      }
    }
    const response = await fetch(`api/${name}?${query.toString()}`, { signal }).catch(() => {
      throw new Error("The server does not answer. Is stackmill view still running?");
    });
    if (!response.ok) throw new Error(await reasonOf(response));
    return (await (name === "export" ? response.blob() : response.json())) as Answers[Q];
  }
}
