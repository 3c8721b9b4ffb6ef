const COMMENT = "<!-- onetaskgraph.metadata";
const SECTION = "+++ onetaskgraph metadata";

/** Each footer format's start, and a function that finds the JSON after it. Linear may escape the end of a comment. */
const FORMS: readonly (readonly [string, (rest: string) => string | undefined])[] = [
  [COMMENT, (rest) => /^\r?\n([^\r\n]*)\r?\n\\?-->$/.exec(rest)?.[1]],
  [COMMENT, (rest) => /^ `([^\r\n]*)` \\?-->$/.exec(rest)?.[1]],
  [SECTION, (rest) => (rest.endsWith("\n+++") ? [...rest.matchAll(/^`+ ?(\{.*\}) ?`+\r?$/gm)].at(-1)?.[1] : undefined)],
];

/** Splits an issue's text from the metadata block at its end. Such a block anywhere else is ordinary content. */
export function splitFooter(body: string | null | undefined): { content: string; json: string } {
  const text = `\n${body ?? ""}`.trimEnd();
  for (const [start, jsonIn] of FORMS) {
    const at = text.lastIndexOf(`\n${start}`);
    const json = at === -1 ? undefined : jsonIn(text.slice(at + 1 + start.length));
    if (json !== undefined) return { content: text.slice(1, Math.max(1, at)).trimEnd(), json };
  }
  return { content: body ?? "", json: "" };
}
