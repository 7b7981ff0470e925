// Colours of boxes. For colour-blind readers, hues follow Okabe and Ito's palette, and changes run from blue to
// orange, never from green to red. Every fill takes the theme's "--box-text".

/** Hue, saturation, lightness in the light theme, lightness in the dark one. */
const PALETTE = [
  [41, 88, 72, 33],
  [202, 72, 77, 37],
  [164, 48, 67, 28],
  [54, 78, 74, 28],
  [216, 68, 74, 43],
  [22, 88, 74, 39],
  [326, 48, 79, 39],
  [258, 52, 82, 46],
] as const;

function isDark(): boolean {
  return document.documentElement.dataset["theme"] === "dark";
}

function hash(text: string): number {
  let value = 2166136261;
  for (let i = 0; i < text.length; i++) value = Math.imul(value ^ text.charCodeAt(i), 16777619);
  return (value ^ (value >>> 15)) >>> 0;
}

/** A class, a namespace or a Go package. It says more than the module, since many programs are a single module. */
function namespaceOf(name: string): string {
  return /^([\w\\:]+)(?:->|::)|^((?:[\w.-]+\/)*\w+)\.[(A-Za-z]/.exec(name)?.slice(1).join("") ?? "";
}

/** The functions of a namespace, or else of a group, share a hue, and differ in lightness to stand apart. */
export function boxColour(name: string, group: string): string {
  const [hue, saturation, light, dark] = PALETTE[hash(namespaceOf(name) || group || name) % PALETTE.length] ?? PALETTE[0];
  const shade = ((hash(name) >>> 8) % 9) - 4;
  if (isDark()) return `hsl(${hue} ${saturation * 0.65}% ${dark + shade - 1}%)`;
  return `hsl(${hue} ${saturation}% ${light + shade + 2}%)`;
}

/** `change` runs from -1 (the largest fall) to 1 (the largest rise). */
export function changeColour(change: number): string {
  const strength = Math.sqrt(Math.min(1, Math.abs(change)));
  const lightness = isDark() ? 23 + 17 * strength : 90 - 26 * strength;
  return `hsl(${change > 0 ? 24 : 208} ${90 * Math.sqrt(strength)}% ${lightness}%)`;
}
