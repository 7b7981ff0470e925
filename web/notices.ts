// What the user must know about the figures of an answer: estimates, damage, notes and warnings.

import type { Caveats, Remark } from "./api";
import { el } from "./dom";
import { formatCount } from "./format";

const ESTIMATE = "Exact costs are not known for every stack, so the figures marked ≈ are inferred.";

export function notice(kind: string, label: string, text = ""): HTMLElement[] {
  return text ? [el("p", { class: kind }, el("b", {}, label), ` ${text}`)] : [];
}

function spell(remarks: Remark[]): string {
  return remarks.map(({ count, text, place }) => `${place ? `${place}: ` : ""}${text} (${formatCount(count)})`).join("; ");
}

export function noticesOf({ estimated, damage, notes, warnings }: Caveats): HTMLElement[] {
  return [
    ...warnings.flatMap((text) => notice("warning", "Warning", text)),
    ...notice("estimated", "Estimated", estimated ? ESTIMATE : ""),
    ...notice("damage", "Damaged input", spell(damage)),
    ...notice("note", "Note", spell(notes)),
  ];
}
