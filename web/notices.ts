// What the user must know about the figures, whichever tab is open: estimates, damage and detail left out.

import type { Backend, Info } from "./api";
import { button, el } from "./dom";
import { formatCount } from "./format";
import { messageOf } from "./panel";

const ESTIMATE = "Exact costs are not known for every stack, so costs along a path are inferred.";

function notice(id: string, label: string, text: string): HTMLElement {
  return el("p", { id }, el("b", {}, label), ` ${text}`);
}

export class Notices {
  private readonly estimated = notice("estimated", "Estimated", ESTIMATE);
  private readonly failure = el("p", { id: "failure", role: "alert", hidden: "" });
  private readonly fixed = el("div");
  readonly element = el("div", { id: "notices", role: "status" }, this.estimated, this.failure, this.fixed);

  /** Starts afresh, for other profiles. */
  describe(info: Info): void {
    this.estimated.hidden = true;
    this.fixed.replaceChildren();
    const damage = info.damage.map(({ count, text }) => `${text} (${formatCount(count)})`);
    if (damage.length > 0) this.fixed.append(notice("damage", "Damaged input", damage.join("; ")));
    if (info.left_out) this.fixed.append(notice("left-out", "Left out", info.left_out));
  }

  /** The same backend; once any of its answers is an estimate, the notice stays up. */
  watch(backend: Backend): Backend {
    return {
      exports: backend.exports,
      hasLines: backend.hasLines,
      ask: async (name, parameters, signal) => {
        const answer = await backend.ask(name, parameters, signal);
        if ((answer as { estimated?: boolean }).estimated) this.estimated.hidden = false;
        return answer;
      },
    };
  }

  /** For a failure that belongs to no panel. */
  report(error: unknown): void {
    const dismiss = button("Dismiss", () => (this.failure.hidden = true), { class: "link" });
    this.failure.replaceChildren(messageOf(error), " ", dismiss);
    this.failure.hidden = false;
  }
}
