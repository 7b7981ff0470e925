// Where a flame chart's tracks and spans lie, and how they are drawn.

import type { Chart, Track } from "../api";
import { boxColour } from "../colours";
import { themeValue } from "../dom";
import { drawLabel } from "../label";
import type { Scale, Span } from "./axis";

const ROW_HEIGHT = 18;
const TITLE_HEIGHT = 24;

export interface Box extends Span {
  /** 0, and no name, where several functions were too brief to tell apart. */
  id: number;
  name: string;
  track: string;
}

export class ChartPicture {
  readonly height: number;
  private readonly lanes: { track: Track; top: number }[] = [];

  constructor(private readonly chart: Chart) {
    let top = 0;
    for (const track of chart.tracks) {
      this.lanes.push({ track, top: top + TITLE_HEIGHT });
      top += TITLE_HEIGHT + ROW_HEIGHT * track.depth.reduce((most, depth) => Math.max(most, depth + 1), 0);
    }
    this.height = top;
  }

  boxAt(position: number, y: number): Box | null {
    const lane = this.lanes.filter(({ top }) => top <= y).pop();
    if (!lane) return null;
    const { depth, start, end, name_index, name } = lane.track;
    const row = Math.floor((y - lane.top) / ROW_HEIGHT);
    const i = depth.findIndex((each, k) => each === row && start[k] <= position && position < end[k]);
    const { function_ids, names } = this.chart;
    return i < 0 ? null : { start: start[i], end: end[i], id: function_ids[name_index[i]], name: names[name_index[i]], track: name };
  }

  /** Draws what lies from `top` to `bottom`. What does not match a search is paled. */
  draw(pen: CanvasRenderingContext2D, scale: Scale, top: number, bottom: number, search: string): void {
    const { names, groups } = this.chart;
    const [plain, ink, title] = ["--box-plain", "--box-text", "--text"].map(themeValue);
    const fills = names.map((name, i) => (name && name.toLowerCase().includes(search.toLowerCase()) ? boxColour(name, groups[i]) : plain));
    for (const { track, top: laneTop } of this.lanes) {
      pen.fillStyle = title;
      pen.fillText(track.name, 4, laneTop - 10);
      track.depth.forEach((depth, i) => {
        const y = laneTop + depth * ROW_HEIGHT;
        const left = Math.max(0, scale.x(track.start[i]));
        const width = Math.min(scale.width, scale.x(track.end[i])) - left;
        if (width <= 0 || y > bottom || y + ROW_HEIGHT < top) return;
        pen.fillStyle = fills[track.name_index[i]];
        pen.fillRect(left, y, width > 3 ? width - 1 : Math.max(width, 0.5), ROW_HEIGHT - 1);
        pen.fillStyle = ink;
        drawLabel(pen, names[track.name_index[i]], left, y + ROW_HEIGHT / 2, width);
      });
    }
  }
}
