// The menu that saves the current view as a file.

import type { ExportFormat } from "./api";
import { el } from "./dom";
import type { Context } from "./panel";
import { queryOptionsOf } from "./state";

const FORMATS = {
  svg: { title: "Flame graph (SVG)", extension: "svg" },
  pprof: { title: "pprof", extension: "pb.gz" },
  folded: { title: "Folded stacks", extension: "folded" },
};
/** The browser reads the blob after the click has returned. */
const KEEP_MS = 60_000;

async function save({ backend, store, info }: Context, as: ExportFormat): Promise<void> {
  const { state } = store;
  const question = { ...queryOptionsOf(state), as, invert: state.invert ? 1 : 0, path: state.path } as const;
  const href = URL.createObjectURL(await backend.ask("export", question, new AbortController().signal));
  const stem = info.title.replace(/.*\//, "").replace(/\..*/, "") || "profile";
  el("a", { href, download: `${stem}.${FORMATS[as].extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
}

export function exportMenu(context: Context, report: (error: unknown) => void): HTMLElement {
  const choices = context.backend.exports.map((value) => el("option", { value }, FORMATS[value].title));
  const menu = el("select", { id: "export", "aria-label": "Export" }, el("option", { value: "" }, "Export"), ...choices);
  menu.addEventListener("change", () => {
    const format = context.backend.exports.find((known) => known === menu.value);
    menu.value = "";
    if (format) save(context, format).catch(report);
  });
  return menu;
}
