// Starts the viewer: picks the backend, lays out the page and keeps it in step with the state.

import type { Backend, Info } from "./api";
import { CulpritsStrip } from "./culprits";
import { Details } from "./details";
import { el } from "./dom";
import { eventStrip, eventTabs } from "./events";
import { exportMenu } from "./export";
import { filterFields } from "./filters";
import { FlameTab } from "./flame/tab";
import { FunctionsTab } from "./functions";
import { header } from "./header";
import { HttpBackend } from "./http";
import { helpDialog, listenForKeys } from "./keys";
import { Notices } from "./notices";
import { OfflineBackend } from "./offline/backend";
import { Host, messageOf } from "./panel";
import type { Context } from "./panel";
import { Store } from "./state";
import { Tabs } from "./tabs";
import { applyTheme, onSystemTheme } from "./theme";
import { hideTooltip } from "./tooltip";

const POLL_MS = 250;

function chooseBackend(): Backend {
  const stored = document.getElementById("profile")?.textContent;
  return stored ? new OfflineBackend(JSON.parse(stored)) : new HttpBackend();
}

function askInfo(backend: Backend): Promise<Info> {
  return backend.ask("info", {}, new AbortController().signal);
}

/** Fills the page, and returns what brings it up to date. */
function layOut(context: Context, notices: Notices): () => void {
  const strips = [new CulpritsStrip(context), eventStrip(context)].map((panel) => new Host(panel, context));
  const tabs = new Tabs([new FlameTab(context), new FunctionsTab(context), ...eventTabs.map((make) => make(context))], context);
  const details = new Details(context);
  const help = helpDialog();
  const menu = exportMenu(context, (error) => notices.report(error));
  document.body.append(
    header(context, menu, () => help.showModal()),
    notices.element,
    ...strips.map((strip) => strip.element),
    el("nav", {}, tabs.list, filterFields(context.store)),
    tabs.element,
    details.element,
    help,
  );
  listenForKeys(context, tabs, help);
  return () => {
    applyTheme(context.store);
    for (const strip of strips) {
      strip.element.hidden = !strip.panel.available(context.info);
      strip.refresh();
    }
    details.refresh();
    tabs.refresh();
  };
}

async function followLoading(context: Context, refresh: () => void): Promise<void> {
  while (context.info.events.state === "loading") {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    context.info = await askInfo(context.backend);
    refresh();
  }
}

async function start(): Promise<void> {
  const store = new Store();
  applyTheme(store);
  const backend = chooseBackend();
  const info = await askInfo(backend);
  const notices = new Notices(info);
  const context = { backend: notices.watch(backend), store, info };
  const refresh = layOut(context, notices);
  document.title = `${info.title} – stackmill`;
  store.subscribe(hideTooltip);
  store.subscribe(refresh);
  onSystemTheme(refresh);
  refresh();
  await followLoading(context, refresh).catch((error: unknown) => notices.report(error));
}

start().catch((error: unknown) => {
  document.body.append(el("p", { class: "error", role: "alert" }, messageOf(error)));
});
