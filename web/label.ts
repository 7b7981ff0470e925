// Writes a function's name in a box on a canvas, keeping its most telling part when it does not fit.

const PADDING = 3;
const NARROWEST = 24;

/** The name, then the name without each leading folder, namespace or class in turn, down to a short last part. */
function shorterForms(name: string): string[] {
  const head = name.replace(/([^.])[(<{ ].*/s, "$1");
  const tails = [...head.matchAll(/\\|\/|::|->|\./g)].map((cut) => name.slice(cut.index).slice(cut[0]?.length));
  return [name, ...tails.filter((tail) => tail.length > 4)];
}

/** Closures and included files are named after an absolute path, of which only the end tells them apart. */
function withoutFolders(name: string): string {
  return name.replace(/([{:(])\/[^{}():]*\/(?=[^/]+\.\w)/, "$1");
}

function fit(pen: CanvasRenderingContext2D, name: string, room: number): string {
  let text = name;
  let width = 0;
  for (text of shorterForms(withoutFolders(name))) {
    width = pen.measureText(text).width;
    if (width <= room) return text;
  }
  let length = Math.floor((text.length * room) / width);
  while (length > 1 && pen.measureText(`${text.slice(0, length)}…`).width > room) length--;
  return length > 1 ? `${text.slice(0, length)}…` : "";
}

/** Uses the pen's fill; `middle` is the box's vertical centre. */
export function drawLabel(pen: CanvasRenderingContext2D, name: string, left: number, middle: number, width: number): void {
  if (width >= NARROWEST) pen.fillText(fit(pen, name, width - 2 * PADDING), left + PADDING, middle);
}
