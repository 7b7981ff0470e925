// The one tooltip, which follows the pointer and stays inside the window.

import { el } from "./dom";

const GAP = 14;
const tip = el("div", { id: "tooltip", role: "tooltip", hidden: "" });

/** Each row is a label and one or more figures. */
export function showTooltip(at: { clientX: number; clientY: number }, title: string, rows: string[][], note = ""): void {
  const lines = rows.map((cells) => el("tr", {}, ...cells.map((cell, i) => el(i === 0 ? "th" : "td", {}, cell))));
  tip.replaceChildren(el("strong", {}, title), el("table", {}, ...lines), el("small", {}, note));
  if (!tip.isConnected) document.body.append(tip);
  tip.hidden = false;
  const left = Math.min(at.clientX + GAP, innerWidth - tip.offsetWidth - GAP);
  const fitsBelow = at.clientY + GAP + tip.offsetHeight < innerHeight;
  const top = fitsBelow ? at.clientY + GAP : at.clientY - GAP - tip.offsetHeight;
  tip.style.transform = `translate(${Math.max(0, left)}px, ${Math.max(0, top)}px)`;
}

export function hideTooltip(): void {
  tip.hidden = true;
}
