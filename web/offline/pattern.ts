// Patterns, by the rule of src/filter/pattern.c: one matches a text if its regular expression does, or if the text
// holds it as it stands.

const TOKEN = /\\[pPu]\{[\w=]+\}|\\[^]|\[(?:\\[^]|[^\\\]])*\]|\{\d+(?:,\d*)?\}|[{}]/gu;
const WORD = "\\p{L}\\p{N}_";
const BOUNDARY = `(?:(?<=[${WORD}])(?![${WORD}])|(?<![${WORD}])(?=[${WORD}]))`;

/** PCRE2 takes any sign after a backslash, and a lone brace, as itself, and its \w and \b know every script. */
function fromPcre(source: string, isInSet = false): string {
  return source.replace(TOKEN, (token) => {
    if (token[0] === "[") return `[${fromPcre(token.slice(1), true)}`;
    if (token === "\\w") return isInSet ? WORD : `[${WORD}]`;
    if (token === "\\W" && !isInSet) return `[^${WORD}]`;
    if (token === "\\b" && !isInSet) return BOUNDARY;
    const sign = /^(?:\\\W|[{}])$/u.test(token) ? token.replace(/^\\/, "") : "";
    return sign ? `\\u{${sign.codePointAt(0)?.toString(16)}}` : token;
  });
}

export class Pattern {
  private readonly expression?: RegExp;

  constructor(private readonly text: string) {
    try {
      this.expression = new RegExp(fromPcre(text.replace(/^\(\?i\)/, "")), text.startsWith("(?i)") ? "iu" : "u");
    } catch {
      this.expression = undefined;
    }
  }

  matches(name: string): boolean {
    return name.includes(this.text) || this.expression?.test(name) === true;
  }

  /** For one that matched nothing: a warning, or an error if its brackets show that it is no whole name either. */
  warning(option: string): string {
    const start = `--${option} '${this.text}' matches no function in this file`;
    if (this.expression) return start;
    const reason = `${start} as plain text, and is no regular expression that this page can read`;
    const count = (bracket: string) => this.text.split(bracket).length;
    if (count("(") !== count(")") || count("[") !== count("]")) throw new Error(reason);
    return reason;
  }
}
