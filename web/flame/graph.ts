// The flame graph's canvas, with its scrolling, pointer and keys. The canvas is only as tall as the window onto
// it, so a stack of any depth can be shown.

import { el } from "../dom";
import { hideTooltip } from "../tooltip";
import { neighbour } from "./boxes";
import type { Box, Step } from "./boxes";
import { drawFlame, heightOf, ROW_HEIGHT } from "./draw";
import type { Scene } from "./draw";
import { Glide } from "./glide";

const STEPS: Record<string, Step> = { ArrowUp: "up", ArrowDown: "down", ArrowLeft: "left", ArrowRight: "right" };
const ANCESTORS_IN_VIEW = 3;

export interface GraphListener {
  choose(box: Box): void;
  describe(box: Box, at: { clientX: number; clientY: number }): void;
}

export class Graph {
  private readonly canvas = el("canvas", {
    id: "flame",
    tabindex: "0",
    role: "application",
    "aria-label": "Flame graph. Arrow keys move, Enter zooms in, Backspace zooms out.",
  });
  private readonly sheet = el("div", { class: "flame-sheet" }, this.canvas);
  private readonly spoken = el("div", { id: "flame-cursor", class: "unseen", "aria-live": "polite" });
  readonly element = el("div", { class: "flame-window" }, this.sheet, this.spoken);
  private readonly glide = new Glide();
  private scene: Scene | undefined;
  private nextFrame = 0;

  constructor(private readonly listener: GraphListener) {
    this.canvas.addEventListener("mousemove", (event) => this.hover(event));
    this.canvas.addEventListener("mouseleave", () => this.leave());
    this.canvas.addEventListener("blur", hideTooltip);
    this.canvas.addEventListener("keydown", (event) => this.press(event));
    this.canvas.addEventListener("click", (event) => {
      const box = this.boxUnder(event);
      // A double click's second half would land on whatever the zoom had put there.
      if (box && event.detail < 2) listener.choose(box);
    });
    this.element.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  get width(): number {
    return Math.max(1, this.element.clientWidth);
  }

  show(scene: Omit<Scene, "cursor" | "hovered">, isSameTree: boolean): void {
    const hasMoved = !isSameTree || scene.path !== this.scene?.path;
    if (this.scene && isSameTree && hasMoved) this.glide.start(this.scene, scene);
    this.scene = { ...scene, cursor: scene.zoomed?.parent && scene.zoomed, hovered: undefined };
    this.sheet.style.height = `${heightOf(this.scene)}px`;
    if (hasMoved) this.reveal(scene.zoomed?.depth ?? 0);
    this.leave();
  }

  /** Scrolls only if the row, or most of the room for its callees, is out of view. */
  private reveal(depth: number): void {
    const offset = depth * ROW_HEIGHT - this.element.scrollTop;
    if (offset >= 0 && offset < this.element.clientHeight / 2) return;
    this.element.scrollTop = (depth - ANCESTORS_IN_VIEW) * ROW_HEIGHT;
  }

  private draw(): void {
    if (!this.scene) return;
    const height = Math.min(this.element.clientHeight, heightOf(this.scene));
    cancelAnimationFrame(this.nextFrame);
    if (this.glide.isMoving) this.nextFrame = requestAnimationFrame(() => this.draw());
    const view = { lens: this.glide.lens, top: this.element.scrollTop, width: this.width, height, ratio: devicePixelRatio };
    drawFlame(this.canvas, this.scene, view);
  }

  private boxUnder(event: MouseEvent): Box | undefined {
    const row = this.scene?.rows[Math.floor((event.offsetY + this.element.scrollTop) / ROW_HEIGHT)];
    const x = (event.offsetX + 0.5) / this.width;
    return row?.find((box) => x >= box.x && x < box.x + box.w);
  }

  private hover(event: MouseEvent): void {
    const box = this.boxUnder(event);
    if (box) this.listener.describe(box, event);
    else hideTooltip();
    if (!this.scene || box === this.scene.hovered) return;
    this.scene.hovered = box;
    this.canvas.style.cursor = box ? "pointer" : "";
    this.draw();
  }

  private leave(): void {
    hideTooltip();
    if (this.scene) this.scene.hovered = undefined;
    this.draw();
  }

  private press(event: KeyboardEvent): void {
    const box = this.scene?.cursor ?? this.scene?.zoomed;
    if (!this.scene || !box || event.altKey || event.ctrlKey || event.metaKey) return;
    const step = STEPS[event.key];
    if (step) this.moveCursor(this.scene, neighbour(this.scene.rows, box, step));
    else if (event.key === "Enter") this.listener.choose(box);
    else if (event.key === "Backspace") this.listener.choose(this.scene.zoomed?.parent ?? box);
    else return;
    event.preventDefault();
  }

  private moveCursor(scene: Scene, box: Box): void {
    scene.cursor = box;
    const top = box.depth * ROW_HEIGHT;
    const lowest = top + ROW_HEIGHT - this.element.clientHeight;
    this.element.scrollTop = Math.min(top, Math.max(lowest, this.element.scrollTop));
    this.draw();
    this.spoken.textContent = box.name;
    const frame = this.element.getBoundingClientRect();
    const clientY = frame.top + top + ROW_HEIGHT / 2 - this.element.scrollTop;
    this.listener.describe(box, { clientX: frame.left + box.x * this.width, clientY });
  }
}
