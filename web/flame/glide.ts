// Eases a zoom, so that the eye can follow where the boxes went.

import { boxAtPath, pathOf } from "./boxes";
import type { Span } from "./boxes";
import type { Scene } from "./draw";

const DURATION_MS = 160;
const WHOLE: Span = { x: 0, w: 1 };
const prefersStill = matchMedia("(prefers-reduced-motion: reduce)");

type Zoom = Pick<Scene, "rows" | "zoomed">;

/** Where the newly zoomed box lay, or would have lain, in the earlier picture of the same tree. */
function originOf(before: Zoom, after: Zoom): Span {
  if (!before.zoomed || !after.zoomed) return WHOLE;
  if (after.zoomed.depth > before.zoomed.depth) return boxAtPath(before.rows, pathOf(after.zoomed)) ?? WHOLE;
  const left = boxAtPath(after.rows, pathOf(before.zoomed));
  return left && left.w > 0 ? { x: -left.x / left.w, w: 1 / left.w } : WHOLE;
}

export class Glide {
  private origin = WHOLE;
  private started = -Infinity;

  start(before: Zoom, after: Zoom): void {
    if (prefersStill.matches) return;
    this.origin = originOf(before, after);
    this.started = performance.now();
  }

  get isMoving(): boolean {
    return performance.now() - this.started < DURATION_MS;
  }

  get lens(): Span {
    const rest = Math.max(0, 1 - (performance.now() - this.started) / DURATION_MS) ** 3;
    return { x: this.origin.x * rest, w: 1 + (this.origin.w - 1) * rest };
  }
}
