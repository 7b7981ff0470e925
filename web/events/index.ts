// The views of single events: the strip above the tabs, and the tabs that it adds.

import type { PanelMaker } from "../panel";
import { ChartTab } from "./chart";
import { MemoryTab } from "./memory";
import { EventStrip } from "./strip";
import { TableTab } from "./table";

export const eventStrip: PanelMaker = (context) => new EventStrip(context);

export const eventTabs: PanelMaker[] = [
  (context) => new ChartTab(context),
  (context) => new MemoryTab(context),
  (context) => new TableTab(context),
];
