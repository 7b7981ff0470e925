// The current view as folded stacks, or as a still picture.

import { boxColour } from "../colours";
import { rulerFor, shortName } from "../short_name";
import type { Placed } from "./layout";
import type { Box, Frame } from "./tree";

export const PICTURE_WIDTH = 1200;
const ROW = 18;

/** The stacks that pass through `box`. The format has only bare names, so namesakes share a line. */
export function folded(box: Box, isInverted: boolean, divisor: number): Blob {
  const costs = new Map<string, number>();
  for (const end of box.stacks().filter((frame) => frame.self && frame.parent)) {
    const names = [];
    for (let frame: Frame = end; frame.parent; frame = frame.parent) {
      names.push(frame.func.function.replace(/;/g, ":").replace(/\n/g, " "));
    }
    const stack = (isInverted ? names : names.reverse()).join(";");
    costs.set(stack, (costs.get(stack) ?? 0) + end.self);
  }
  return new Blob([...costs].map(([stack, cost]) => `${stack} ${cost / divisor}\n`).sort(), { type: "text/plain" });
}

function add(parent: Element, tag: string, attributes: Record<string, string | number>, text = ""): Element {
  const element = parent.ownerDocument.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  // XML has no way to write these.
  element.textContent = text.replace(/[\p{Cc}\ufffe\uffff]/gu, "\ufffd");
  return parent.appendChild(element);
}

export function picture(boxes: Placed[], amountOf: (box: Box) => string): Blob {
  const svg = document.implementation.createDocument("http://www.w3.org/2000/svg", "svg").documentElement;
  const rows = boxes.reduce((most, { depth }) => Math.max(most, depth + 1), 0);
  svg.setAttribute("viewBox", `0 0 ${PICTURE_WIDTH} ${rows * ROW}`);
  const ink = getComputedStyle(document.documentElement).getPropertyValue("--box-text");
  const all = add(svg, "g", { "font-family": "monospace", "font-size": 12, fill: ink });
  for (const { box, depth, x, w } of boxes) {
    const { name, group } = box.func;
    const [left, top, width] = [x * PICTURE_WIDTH, depth * ROW, w * PICTURE_WIDTH];
    const item = add(all, "g", {});
    add(item, "title", {}, `${name} (${amountOf(box)})`);
    add(item, "rect", { x: left.toFixed(1), y: top, width: width.toFixed(1), height: ROW - 1, fill: boxColour(name, group) });
    if (width >= 28) add(item, "text", { x: (left + 3).toFixed(1), y: top + ROW - 5 }, shortName(name, width - 6, rulerFor("12px monospace")));
  }
  return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
}
