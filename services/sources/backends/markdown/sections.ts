export const COMMENT_END = "<!-- /onetaskgraph:comment -->";
const COMMENT_START = "<!-- onetaskgraph:comment ";
const ANSWERS_START = "<!-- onetaskgraph:template-answers";

/**
 * Returns undefined if the file has no front matter, or never closes it. `frontMatter` includes the opening `---`, so
 * that its line numbers and offsets are the file's.
 */
export function splitSections(text: string): { frontMatter: string; body: string } | undefined {
  const opening = /^\s*---[ \t]*(?=[\r\n])/.exec(text)?.[0].length;
  const closing = opening === undefined ? null : /(?<=[\r\n])---[ \t]*(?:\r\n|[\r\n]|$)/.exec(text.slice(opening));
  if (opening === undefined || !closing) return undefined;
  const end = opening + closing.index;
  return { frontMatter: text.slice(0, end), body: text.slice(end + closing[0].length) };
}

/** Returns the offset of `## Comments` if that section ends the body, and holds only comment blocks. */
export function commentsStart(body: string): number | undefined {
  if (!body.trimEnd().endsWith(COMMENT_END)) return undefined;
  const blocks = body.split(COMMENT_END).slice(0, -1);
  let start = body.lastIndexOf(COMMENT_END) + COMMENT_END.length;
  for (const block of blocks.toReversed()) {
    start -= block.length + COMMENT_END.length;
    if (block.trimStart().startsWith(COMMENT_START)) continue;
    const heading = /^## Comments\s+<!-- onetaskgraph:comment /m.exec(block);
    return heading ? start + heading.index : undefined;
  }
  return undefined;
}

/** Returns the body with LF line endings, and without the comments and template answers that onetaskgraph appends. */
export function contentOf(body: string): string {
  const text = `\n${body.slice(0, commentsStart(body))}`.replace(/\r\n?/g, "\n").trimEnd();
  const answers = text.lastIndexOf(`\n${ANSWERS_START}`);
  const endsInAnswers = answers !== -1 && text.indexOf("-->", answers) === text.length - "-->".length;
  return (endsInAnswers ? text.slice(0, answers) : text).replace(/^\s*\n/, "").trimEnd();
}
