// Starts the viewer: picks the backend, lays out the page and keeps it in step with the state.

import type { Backend, Info } from "./api";
import { CulpritsStrip } from "./culprits";
import { Details } from "./details";
import { button, el } from "./dom";
import { eventStrip, eventTabs } from "./events";
import { exportMenu } from "./export";
import { filterFields, pickedFilters } from "./filters";
import { FlameTab } from "./flame/tab";
import { FunctionsTab } from "./functions";
import { Header } from "./header";
import { HttpBackend } from "./http";
import { helpDialog, listenForKeys } from "./keys";
import { notice } from "./notices";
import { OfflineBackend } from "./offline/backend";
import { Host, messageOf } from "./panel";
import type { Context } from "./panel";
import { choiceBar } from "./store_browser/bar";
import { HistoryStrip } from "./store_browser/history";
import { StoreBrowser } from "./store_browser/store_browser";
import { Store } from "./state";
import { Tabs } from "./tabs";
import { applyTheme, onSystemTheme } from "./theme";
import { hideTooltip } from "./tooltip";

const POLL_MS = 250;
const failure = el("p", { id: "failure", class: "error", role: "alert", hidden: "" });

/** For a failure that belongs to no panel. */
function report(error: unknown): void {
  failure.replaceChildren(messageOf(error), " ", button("Dismiss", () => (failure.hidden = true), { class: "link" }));
  failure.hidden = false;
}

function chooseBackend(): Backend {
  const stored = document.getElementById("profile")?.textContent;
  return stored ? new OfflineBackend(JSON.parse(stored)) : new HttpBackend();
}

function askInfo(backend: Backend): Promise<Info> {
  return backend.ask("info", {}, new AbortController().signal);
}

/** Fills the page, and returns what brings it up to date. */
function layOut(context: Context, browser?: StoreBrowser): () => void {
  const panels = [...(browser ? [new HistoryStrip(context)] : []), new CulpritsStrip(context), eventStrip(context)];
  const strips = panels.map((panel) => new Host(panel, context));
  const [bar, refreshBar] = browser ? choiceBar(browser) : [];
  const tabs = new Tabs([new FlameTab(context), new FunctionsTab(context), ...eventTabs.map((make) => make(context))], context);
  const [picked, refreshPicked] = pickedFilters(context.store);
  const details = new Details(context);
  const help = helpDialog();
  const menu = exportMenu(context, report);
  const header = new Header(context, menu, () => help.showModal());
  document.body.append(
    header.element,
    failure,
    el("div", { class: "notices" }, ...notice("left-out", "Left out", context.info.left_out)),
    bar ?? "",
    ...strips.map((strip) => strip.element),
    browser?.message ?? "",
    el("nav", {}, tabs.list, filterFields(context.store)),
    picked,
    tabs.element,
    details.element,
    help,
  );
  listenForKeys(context, tabs, help);
  const refresh = () => {
    applyTheme(context.store);
    header.refresh();
    refreshBar?.();
    refreshPicked();
    for (const strip of strips) {
      strip.element.hidden = !strip.panel.available(context.info);
      strip.refresh();
    }
    details.refresh();
    tabs.refresh();
  };
  context.store.subscribe(hideTooltip);
  context.store.subscribe(refresh);
  onSystemTheme(refresh);
  return refresh;
}

async function followLoading(context: Context, refresh: () => void): Promise<void> {
  while (context.info.events.state === "loading") {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    context.info = await askInfo(context.backend);
    refresh();
  }
}

async function showProfile(backend: Backend, store: Store): Promise<void> {
  const context = { backend, store, info: await askInfo(backend) };
  const refresh = layOut(context);
  refresh();
  await followLoading(context, refresh).catch(report);
}

async function start(): Promise<void> {
  const store = new Store();
  applyTheme(store);
  const backend = chooseBackend();
  const { start, now } = await backend.ask("store", {}, new AbortController().signal);
  if (!start) return showProfile(backend, store);
  const browser = new StoreBrowser(backend, store, start, now);
  browser.begin(layOut(browser.context, browser));
}

start().catch((error: unknown) => {
  document.body.append(el("p", { class: "error", role: "alert" }, messageOf(error)));
});
