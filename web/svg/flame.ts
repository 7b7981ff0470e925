// The script of an SVG flame graph: zooming and searching. src/render/flame/svg.c describes the markup.

import { rulerFor, shortName } from "../short_name";

interface Box {
  group: SVGGElement;
  rect: SVGRectElement;
  label: SVGTextElement | null;
  parent: Box | null;
  /** Its place in `boxes`, and the place after its last descendant. */
  index: number;
  end: number;
  start: bigint;
  width: number;
  /** How much of the width has frames on top that are not drawn. */
  unseen: number;
  name: string;
  amounts: string;
  isFunction: boolean;
  matches: boolean;
}

const frames = document.querySelector("#frames") as SVGGElement;
const svg = frames.ownerSVGElement as SVGSVGElement;
const page = svg.viewBox.baseVal;
const span = Number(frames.dataset.span);
const margin = Number(frames.dataset.margin);
const inset = Number(frames.dataset.inset);
const barTop = Number(frames.dataset.bar);
const fullWidth = page.width - 2 * margin;
const fontSize = Number(svg.getAttribute("font-size"));
const ruler = rulerFor(`${fontSize}px ${getComputedStyle(frames).fontFamily}`);

/** Depth first, as in the document. */
function readBoxes(): Box[] {
  const path: Box[] = [];
  return Array.from(frames.querySelectorAll("g"), (group, index) => {
    const fields = (group.dataset.box ?? "").split(" ");
    const [depth, , width, unseen, characters] = fields.map(Number);
    const title = group.children[0].textContent ?? "";
    const name = Array.from(title).slice(0, characters).join("");
    path.length = depth;
    path.push({
      group, index, width, unseen, name,
      rect: group.children[1] as SVGRectElement,
      label: group.querySelector("text"),
      parent: path[depth - 1] ?? null,
      end: index + 1,
      start: BigInt(fields[1]),
      amounts: title.slice(name.length),
      isFunction: !group.classList.contains("stand-in"),
      matches: false,
    });
    return path[depth];
  });
}

const boxes = readBoxes();
for (const box of [...boxes].reverse()) {
  if (box.parent) box.parent.end = Math.max(box.parent.end, box.end);
}
const boxOfRect = new Map<EventTarget | null, Box>(boxes.map((box) => [box.rect, box]));
let zoomed: Box | null = null;

// The bar of controls

function html<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, attributes: Record<string, string>, ...content: (Node | string)[]) {
  const element = document.createElementNS("http://www.w3.org/1999/xhtml", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...content);
  return element as HTMLElementTagNameMap[Tag];
}

const details = html("span", { id: "details" });
const amounts = html("span", { id: "amounts" });
const input = html("input", {
  id: "search", type: "search", spellcheck: "false", placeholder: "Search by regular expression (Ctrl-F)",
});
const caseButton = html("button", { id: "case", title: "Match case (Ctrl-I)", "aria-pressed": "true" }, "Aa");
const matched = html("span", { id: "matched", role: "status" });
const resetButton = html("button", { id: "unzoom", title: "Escape" }, "Reset zoom");
const bar = document.createElementNS("http://www.w3.org/2000/svg", "foreignObject");
bar.setAttribute("width", String(page.width));
bar.setAttribute("height", String(page.height - barTop));
bar.append(html("div", { id: "bar" },
  html("div", {}, details, amounts),
  html("div", {}, input, caseButton, matched, resetButton)));

/** Keeps the bar in sight when the picture is taller than the window. */
function placeBar(): void {
  const { top, height } = svg.getBoundingClientRect();
  const bottom = (window.visualViewport?.height ?? window.innerHeight) - top;
  const below = height ? Math.max(0, page.height * (1 - bottom / height)) : 0;
  bar.setAttribute("y", String(barTop - below));
}

function showDetails(box: Box | null | undefined): void {
  const kind = box?.isFunction ? `${frames.dataset.nameType} ` : "";
  details.textContent = box ? kind + box.name : "Click a frame to zoom in";
  amounts.textContent = box ? box.amounts.trim() : "";
  if (box && details.scrollWidth > details.clientWidth) {
    details.textContent = kind + shortName(box.name, details.clientWidth - ruler(kind), ruler);
  }
}

// Zooming

function placeLabel(box: Box, x: number, width: number): void {
  const room = width - 2 * inset;
  if (room < 2 * fontSize || box.rect.height.baseVal.value < 0.75 * fontSize) {
    box.label?.remove();
    box.label = null;
    return;
  }
  if (!box.label) {
    const { y, height } = box.rect;
    box.label = box.group.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "text"));
    box.label.setAttribute("y", String(y.baseVal.value + height.baseVal.value / 2 + fontSize / 3));
  }
  box.label.setAttribute("x", String(x + inset));
  box.label.textContent = shortName(box.name, room, ruler);
}

const contains = (outer: Box, inner: Box): boolean => outer.index <= inner.index && inner.index < outer.end;

/** null shows everything. */
function zoom(target: Box | null): void {
  zoomed = target;
  const origin = target?.start ?? BigInt(0);
  const scale = fullWidth / (target?.width ?? span);
  for (const box of boxes) {
    const inside = !target || contains(target, box);
    const ancestor = !inside && contains(box, target);
    box.group.classList.toggle("hidden", !inside && !ancestor);
    box.group.classList.toggle("ancestor", ancestor);
    if (!inside && !ancestor) continue;
    const x = margin + (ancestor ? 0 : Number(box.start - origin) * scale);
    const width = ancestor ? fullWidth : box.width * scale;
    box.rect.setAttribute("x", String(x));
    box.rect.setAttribute("width", String(width));
    placeLabel(box, x, width);
  }
  resetButton.disabled = !target;
  showMatched();
}

// Searching

/**
 * The share of the stacks that pass through a match. Frames that are not drawn may match too, so it can be
 * a range. `range` holds whole subtrees.
 */
function matchedShare(range: Box[], whole: number): string {
  let sure = 0;
  let unseen = 0;
  let next = 0;
  for (const box of range) {
    if (box.index < next) continue;
    if (box.matches) {
      sure += box.width;
      next = box.end;
    } else {
      unseen += box.unseen;
    }
  }
  const [least, most] = [sure, sure + unseen].map((part) => `${(100 * part / whole).toFixed(2)}%`);
  return least === most ? least : `${least} (up to ${most} with frames not drawn)`;
}

function showMatched(): void {
  if (!frames.classList.contains("searching")) return;
  const inZoom = zoomed && `; in this zoom: ${matchedShare(boxes.slice(zoomed.index, zoomed.end), zoomed.width)}`;
  matched.title = matched.textContent = `Matched: ${matchedShare(boxes, span)}${inZoom ?? ""}`;
}

function search(): void {
  let pattern: RegExp | null = null;
  matched.title = matched.textContent = "";
  try {
    const flags = caseButton.getAttribute("aria-pressed") === "true" ? "" : "i";
    if (input.value) pattern = new RegExp(input.value, flags);
  } catch (error) {
    matched.textContent = (error as SyntaxError).message;
  }
  input.setAttribute("aria-invalid", String(Boolean(input.value) && !pattern));
  frames.classList.toggle("searching", Boolean(pattern));
  for (const box of boxes) {
    box.matches = box.isFunction && Boolean(pattern?.test(box.name));
    box.group.classList.toggle("match", box.matches);
  }
  showMatched();
}

function toggleCase(): void {
  caseButton.setAttribute("aria-pressed", String(caseButton.getAttribute("aria-pressed") !== "true"));
  search();
}

// Events

function handleKey(event: KeyboardEvent): void {
  const command = (event.ctrlKey || event.metaKey) && !event.shiftKey && !event.altKey ? event.key : "";
  if (command === "f" || event.key === "F3") {
    input.focus({ preventScroll: true });
    input.select();
  } else if (command === "i") {
    toggleCase();
  } else if (event.key !== "Escape") {
    return;
  } else if (zoomed && !(event.target === input && input.value)) {
    zoom(null);
  } else {
    input.value = "";
    input.blur();
    search();
  }
  event.preventDefault();
}

frames.addEventListener("click", (event) => {
  const box = boxOfRect.get(event.target);
  if (box) zoom(box.parent || box.isFunction ? box : null);
});
frames.addEventListener("mouseover", (event) => showDetails(boxOfRect.get(event.target)));
frames.addEventListener("mouseleave", () => showDetails(zoomed));
resetButton.addEventListener("click", () => {
  zoom(null);
  showDetails(null);
});
caseButton.addEventListener("click", toggleCase);
input.addEventListener("input", search);
window.addEventListener("keydown", handleKey);
window.addEventListener("scroll", placeBar);
window.addEventListener("resize", placeBar);

document.querySelector("#hint")?.remove();
frames.classList.add("live");
svg.append(bar);
resetButton.disabled = true;
showDetails(null);
for (const box of boxes) {
  if (box.label) placeLabel(box, box.rect.x.baseVal.value, box.rect.width.baseVal.value);
}
input.value = new URLSearchParams(location.search).get("s") ?? "";
if (input.value) search();
// A tall graph opens at its root, not at the tip of its highest tower.
if (window.parent === window) boxes[0].rect.scrollIntoView({ block: "center", inline: "nearest" });
placeBar();
