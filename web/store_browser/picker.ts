// A button that opens a list to search and choose from. The server does the searching, so it can be any size.

import { button, el } from "../dom";
import { messageOf } from "../panel";

export type Lister = (search: string, signal: AbortSignal) => Promise<HTMLElement[]>;

export class Picker {
  readonly element: HTMLElement;
  readonly opener: HTMLButtonElement;
  private readonly search: HTMLInputElement;
  private readonly list = el("div", { class: "choices" });
  private readonly sheet: HTMLElement;
  private running = new AbortController();

  constructor(id: string, title: string, private readonly lister: Lister) {
    const hint = `Search ${title.toLowerCase()}`;
    this.search = el("input", { type: "search", placeholder: hint, "aria-label": hint, spellcheck: "false" });
    this.sheet = el("div", { id: `${id}-list`, class: "sheet", role: "dialog", "aria-label": title, hidden: "" }, this.search, this.list);
    this.opener = button(title, () => this.show(this.sheet.hidden), { id, title, "aria-haspopup": "dialog", "aria-expanded": "false" });
    this.element = el("div", { class: "picker" }, this.opener, this.sheet);
    this.search.addEventListener("input", () => void this.fill());
    this.sheet.addEventListener("keydown", (event) => this.press(event));
    for (const type of ["pointerdown", "focusin"]) {
      document.addEventListener(type, ({ target }) => {
        if (target instanceof Node && !this.element.contains(target)) this.show(false);
      });
    }
  }

  close(): void {
    this.show(false);
    this.opener.focus();
  }

  private show(isOpen: boolean): void {
    this.sheet.hidden = !isOpen;
    this.opener.setAttribute("aria-expanded", String(isOpen));
    if (!isOpen) return this.running.abort();
    this.search.value = "";
    this.list.replaceChildren();
    this.search.focus();
    void this.fill();
  }

  private async fill(): Promise<void> {
    this.running.abort();
    const { signal } = (this.running = new AbortController());
    this.list.setAttribute("aria-busy", "true");
    signal.addEventListener("abort", () => this.list.removeAttribute("aria-busy"));
    const failed = (error: unknown) => [el("p", { class: "error", role: "alert" }, messageOf(error))];
    const lines = await this.lister(this.search.value, signal).catch(failed);
    if (signal.aborted) return;
    this.list.removeAttribute("aria-busy");
    this.list.replaceChildren(...(lines.length > 0 ? lines : [el("p", { class: "empty" }, "Nothing found.")]));
  }

  private press(event: KeyboardEvent): void {
    // The page's own shortcuts do not apply in here.
    event.stopPropagation();
    const stops = [this.search, ...this.list.querySelectorAll<HTMLElement>(".choice")];
    const at = stops.findIndex((stop) => stop === event.target || stop === (event.target as Element).previousElementSibling);
    if (event.key === "Escape") this.close();
    else if (event.key === "ArrowDown") stops[at + 1]?.focus();
    else if (event.key === "ArrowUp") stops[at - 1]?.focus();
    else if (event.key === "Enter" && at === 0 && !this.list.hasAttribute("aria-busy")) stops[1]?.click();
    else return;
    event.preventDefault();
  }
}
