// Functions' names where room is short: in a box on a canvas, and in an element.

import { el } from "./dom";
import { rulerFor, shortName } from "./short_name";
import type { Measure } from "./short_name";

const PADDING = 3;
const NARROWEST = 24;
/** Every canvas has the same font. */
let canvasRuler: Measure | undefined;

/** Uses the pen's fill; `middle` is the box's vertical centre. */
export function drawLabel(pen: CanvasRenderingContext2D, name: string, left: number, middle: number, width: number): void {
  if (width < NARROWEST) return;
  canvasRuler ??= rulerFor(pen.font);
  const text = shortName(name, width - 2 * PADDING, canvasRuler);
  if (text !== "…") pen.fillText(text, left + PADDING, middle);
}

/** An element with a name that fitNames() keeps within its parent. The caller gives it a title. */
export function nameElement(tag: "span" | "button", name: string, attributes: Record<string, string> = {}): HTMLElement {
  const asButton: Record<string, string> = tag === "button" ? { type: "button", class: "link", "aria-label": name } : {};
  return el(tag, { "data-name": name, ...asButton, ...attributes }, name);
}

/** Shortens the names in `root` that overflow. All are measured before any is changed, so that the page is laid out once. */
export function fitNames(root: HTMLElement): void {
  const all = [...root.querySelectorAll<HTMLElement>("[data-name]")].map((element) => ({ element, name: element.dataset["name"] ?? "" }));
  for (const { element, name } of all) if (element.textContent !== name) element.textContent = name;
  const changes = all.filter(({ element }) => element.scrollWidth > element.clientWidth).map(({ element, name }) => {
    const { fontWeight, fontSize, fontFamily } = getComputedStyle(element);
    return { element, text: shortName(name, element.clientWidth - 1, rulerFor(`${fontWeight} ${fontSize} ${fontFamily}`)) };
  });
  for (const { element, text } of changes) element.textContent = text;
}
