// Shortening a function's name to fit its room, for the viewer and the script of an SVG. src/render/short_name.c is
// the same rule and gives the reasons; both must pass tests/vectors/short_names.tsv.

/** A text must be as wide as its characters together. */
export type Measure = (text: string) => number;

const TOKEN = /operator(?:<=>|<<?=? ?| [^(<>]*|[-+*/%^&|~!=>,]+)|[\w$\x80-\uffff]+|<(?:cl)?init>|:::?|->|[^]/g;
const SEPARATOR = /^(:::?|->|[\\/#.])$/;
const NUMBER_OR_HASH = /^(\d|h[\da-fA-F]{16}(?![\da-fA-F]))/;
const EXTENSION = /^(c|cc|cpp|h|go|rs|java|js|mjs|ts|php|py|rb|so|cold|part|isra|constprop|llvm)$/;
const CLOSERS: Record<string, string> = { "<": ">", "[": "]", "(": ")" };

/** The position of the token that closes the bracket at `i`, or the end. */
function closing(tokens: string[], i: number): number {
  const opener = tokens[i];
  for (let depth = 1, parentheses = 0; ++i < tokens.length; ) {
    const token = tokens[i];
    if (!parentheses && (token === opener || token === CLOSERS[opener])) depth += token === opener ? 1 : -1;
    else if (token === "(" || (token === ")" && parentheses)) parentheses += token === "(" ? 1 : -1;
    if (!depth) break;
  }
  return i;
}

function opensArguments(before: string, bracket: string, after = ""): boolean {
  if (bracket === "(" && /^\d/.test(after)) return false;
  return (/^[\w$\x80-\uffff]|[)\]>]$/.test(before) && before !== "->") || (bracket === "<" && before === "::");
}

/** The position of the last slash in the path that begins at `i`, if that has folders. */
function fileFrom(tokens: string[], i: number): number {
  let slash = 0;
  for (let k = i + 1; k < tokens.length && !":)}>".includes(tokens[k][0]); k++) if (tokens[k] === "/" && k > i + 1) slash = k;
  return slash;
}

/** Empties the brackets that begin with one of `openers`, drops the folders of a path, and finds the method. */
function outline(tokens: string[], openers: string): { text: string; start: number; end: number } {
  let isSettled = tokens[0] === "[";
  let [text, before, start, end, word] = ["", "", 0, 0, 0];
  for (let i = 0; i < tokens.length; i++) {
    const at = text.length;
    let token = tokens[i];
    if (before === " ") word = at;
    if (before === "::" || before === "->") isSettled = tokens[0] === "[";
    if (openers.includes(token) && opensArguments(before, token, tokens[i + 1])) {
      const last = closing(tokens, i);
      const inside = last - i > 2 ? "…" : tokens.slice(i + 1, last).join("");
      token += (/^[^\x80-\uffff]?$/.test(inside) ? inside : "…") + (tokens[last] ?? "");
      i = last;
      if (!isSettled && before !== "operator") {
        start = Math.max(start, word);
        if (end <= start) end = before === "::" ? at - 2 : at;
      }
    } else if (token === "/" && /[:{ ]$/.test(before) && fileFrom(tokens, i)) {
      i = fileFrom(tokens, i) - 1;
      [text, before] = [`${text}…`, token];
      if (!isSettled && word === at) [end, isSettled] = [end > start ? end : at - 1, true];
      continue;
    } else if (!isSettled && SEPARATOR.test(before) && !NUMBER_OR_HASH.test(token) && !(before === "." && EXTENSION.test(token))) {
      start = at;
    }
    text += before = token;
  }
  return { text, start, end: end > start ? end : text.length };
}

/** The name's place, as in "init (a/util.c)", with its space. */
function placeOf(name: string): string {
  let at = name.length;
  for (let depth = 0; name.endsWith(")") && at; ) {
    at--;
    depth += Number(name[at] === ")") - Number(name[at] === "(");
    if (!depth) return at > 1 && name[at - 1] === " " ? name.slice(at - 1) : "";
  }
  return "";
}

/** The first place from `at` to cut the front: after a separator, else at a word in the class's name. */
function cutFrom(front: string, at: number): number {
  for (const cut of [/(?<=[:.\\/# ]|->)[^:…]/g, /(?<![a-zA-Z])[a-zA-Z]|(?<=[a-z])[A-Z]/g]) {
    cut.lastIndex = at;
    const found = cut.exec(front);
    if (found) return found.index;
  }
  return front.length;
}

function startOf(text: string, room: number, measure: Measure): string {
  let [kept, left] = ["", room - measure("…")];
  for (const character of text) {
    if ((left -= measure(character)) < 0) break;
    kept += character;
  }
  return `${kept}…`;
}

/** What fits of the name, which is at least an ellipsis. Takes linear time. */
export function shortName(name: string, room: number, measure: Measure): string {
  if (measure(name) <= room) return name;
  if (/^\[(sql|http|cache|template|hook|span)\] /.test(name)) {
    const brief = name.replace(/^(\[sql\] select )(?!\* from ).+?( from )/is, "$1…$2");
    return measure(brief) <= room ? brief : startOf(brief, room, measure);
  }
  const place = placeOf(name);
  const bare = name.slice(0, name.length - place.length);
  const tokens = bare.match(TOKEN) ?? [];
  const { text, start, end } = outline(tokens, "<[(");
  const [front, method] = [text.slice(0, start), text.slice(start, end)];
  const forms = [bare, outline(tokens, "<[").text, text];
  for (const suffix of place ? [place, ""] : [""]) {
    const left = room - measure(suffix);
    const whole = forms.find((form) => measure(form) <= left);
    if (whole !== undefined) return whole + suffix;
    let [at, excess] = [0, measure(`…${text}`) - left];
    for (const character of front) {
      at += character.length;
      excess -= measure(character);
      if (excess <= 0) return `…${text.slice(cutFrom(front, at))}${suffix}`;
    }
    if (front && measure(`…${method}`) <= left) return `…${method}${suffix}`;
    if (measure(method) <= left) return method + suffix;
  }
  return startOf(method, room, measure);
}

const rulers = new Map<string, Measure>();

/** Measures in pixels, in a font as CSS gives it. Asking the browser is slow, so it is asked once for each character. */
export function rulerFor(font: string): Measure {
  const known = rulers.get(font);
  if (known) return known;
  const canvas = document.createElementNS("http://www.w3.org/1999/xhtml", "canvas") as HTMLCanvasElement;
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  const widths: number[] = [];
  const ruler = (text: string): number => {
    let width = 0;
    for (let i = 0; i < text.length; i++) {
      const code = text.codePointAt(i) ?? 0;
      width += widths[code] ??= pen.measureText(String.fromCodePoint(code)).width;
      if (code > 0xffff) i++;
    }
    return width;
  };
  pen.font = font;
  rulers.set(font, ruler);
  return ruler;
}
