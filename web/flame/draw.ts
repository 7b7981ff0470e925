// Paints the rows of a flame graph that are in view.

import { boxColour, changeColour } from "../colours";
import { sizeCanvas, themeValue } from "../dom";
import { drawLabel } from "../label";
import type { Box, Rows, Span } from "./boxes";

export const ROW_HEIGHT = 20;
/** In pixels. Marks on anything narrower would only be noise. */
const NARROWEST_MARK = 5;

export interface Scene {
  rows: Rows;
  path: string;
  zoomed: Box | undefined;
  isSearching: boolean;
  /** A function's id; all its boxes are outlined. */
  selected: number;
  cursor: Box | undefined;
  hovered: Box | undefined;
}

export interface Viewport {
  /** Where the zoomed box lies, in shares of the width: 0 and 1, except during a zoom. */
  lens: Span;
  top: number;
  width: number;
  height: number;
  /** devicePixelRatio, which is too slow to read for every box. */
  ratio: number;
}

function colourOf(box: Box): string {
  if (box.before === null) return boxColour(box.name, box.group);
  return changeColour((box.total - box.before) / (Math.max(Math.abs(box.total), Math.abs(box.before)) || 1));
}

/** Edges fall on device pixels, or they would blur. */
function snap(position: number, { ratio }: Viewport): number {
  return Math.round(position * ratio) / ratio;
}

function edgeAt(share: number, view: Viewport): number {
  return snap(Math.min(1, Math.max(0, view.lens.x + share * view.lens.w)) * view.width, view);
}

function rectangleOf(box: Span & { depth: number }, view: Viewport): [left: number, top: number, width: number, height: number] {
  const hairline = 1 / view.ratio;
  const left = edgeAt(box.x, view);
  const width = edgeAt(box.x + box.w, view) - left;
  const top = snap(box.depth * ROW_HEIGHT - view.top, view);
  return [left, top, width > 2 ? width - hairline : Math.max(width, hairline), snap(ROW_HEIGHT - 1, view)];
}

function fillBoxes(pen: CanvasRenderingContext2D, boxes: Box[], scene: Scene, view: Viewport): void {
  const plain = themeValue("--box-plain");
  const ink = themeValue("--box-text");
  const muted = themeValue("--muted");
  const accent = themeValue("--accent");
  for (const box of boxes) {
    const [left, top, width, height] = rectangleOf(box, view);
    if (left >= view.width) continue;
    const isDimmed = scene.isSearching && box.match !== 1;
    const isAncestor = box.depth < (scene.zoomed?.depth ?? 0);
    if (isAncestor) pen.globalAlpha = 0.45;
    pen.fillStyle = isDimmed || !box.parent ? plain : (box.colour ??= colourOf(box));
    pen.fillRect(left, top, width, height);
    if (isAncestor) pen.globalAlpha = 1;
    if (width >= NARROWEST_MARK) {
      pen.fillStyle = isDimmed ? muted : ink;
      drawLabel(pen, box.name, left, top + height / 2 + 0.5, width);
    }
    if (box.match !== 2) continue;
    pen.fillStyle = accent;
    pen.fillRect(left, top + height - 2, width, 2);
  }
}

/** Without these, callees too narrow to draw would look like their caller's own cost. */
function fillRests(pen: CanvasRenderingContext2D, boxes: Box[], view: Viewport): void {
  const surface = themeValue("--surface");
  const muted = themeValue("--muted");
  for (const { rest, depth } of boxes) {
    if (!rest || rest.w * view.width < NARROWEST_MARK) continue;
    const [left, top, width, height] = rectangleOf({ ...rest, depth: depth + 1 }, view);
    pen.fillStyle = surface;
    pen.fillRect(left, top, width, height);
    pen.fillStyle = muted;
    drawLabel(pen, "others", left, top + height / 2 + 0.5, width);
  }
}

function outlineBoxes(pen: CanvasRenderingContext2D, boxes: Box[], scene: Scene, view: Viewport): void {
  pen.strokeStyle = themeValue("--text");
  for (const box of boxes) {
    const isSelected = box.id > 0 && box.id === scene.selected && box.w * view.width >= NARROWEST_MARK;
    if (box !== scene.cursor && box !== scene.hovered && !isSelected) continue;
    const [left, top, width, height] = rectangleOf(box, view);
    const line = box === scene.cursor ? 2 : 1;
    pen.lineWidth = line;
    pen.strokeRect(left + line / 2, top + line / 2, Math.max(0, width - line), height - line);
  }
}

/** One row more than the boxes take, for the rests of the last. */
export function heightOf(scene: Scene): number {
  return (scene.rows.length + 1) * ROW_HEIGHT;
}

export function drawFlame(canvas: HTMLCanvasElement, scene: Scene, view: Viewport): void {
  const pen = sizeCanvas(canvas, view.width, view.height);
  const first = Math.max(0, Math.floor(view.top / ROW_HEIGHT) - 1);
  const boxes = scene.rows.slice(first, Math.ceil((view.top + view.height) / ROW_HEIGHT)).flat();
  fillRests(pen, boxes, view);
  fillBoxes(pen, boxes, scene, view);
  outlineBoxes(pen, boxes, scene, view);
}
