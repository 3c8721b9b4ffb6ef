import { isMap, isNode, isScalar, parseDocument, stringify } from "yaml";
import type { Comment } from "../backend.js";
import { COMMENT_END, commentsStart, splitSections } from "./sections.js";

function lineEndOf(text: string): string {
  return /\r\n|[\r\n]/.exec(text)?.[0] ?? "\n";
}

/** Sets the status in a file that parses, and changes no other byte. A file without a status gains one line. */
export function withStatus(text: string, word: string): string {
  const { frontMatter = "" } = splitSections(text) ?? {};
  const { contents } = parseDocument(frontMatter.replace(/\r(?!\n)/g, "\n"));
  const map = isMap(contents) ? contents : undefined;
  const spelled = map?.flow ? JSON.stringify(word) : stringify(word, { lineWidth: 0 }).trimEnd();
  const splice = (start: number, end: number, put: string): string => text.slice(0, start) + put + text.slice(end);

  const value = map?.items.find(({ key }) => isScalar(key) && key.value === "status")?.value;
  if (isNode(value)) {
    const [start, end] = value.range;
    if (start < end) return splice(start, start + text.slice(start, end).trimEnd().length, spelled);
    const afterColon = text.lastIndexOf(":", start) + 1;
    return splice(afterColon, afterColon, ` ${spelled}`);
  }
  if (map?.flow)
    return splice(map.range[0] + 1, map.range[0] + 1, `status: ${spelled}${map.items.length > 0 ? ", " : ""}`);
  const indent = map ? (/[ ]*$/.exec(frontMatter.slice(0, map.range[0]))?.[0] ?? "") : "";
  return splice(frontMatter.length, frontMatter.length, `${indent}status: ${spelled}${lineEndOf(text)}`);
}

/** Appends a comment in onetaskgraph's format, unless the file has that comment already. */
export function withComment(text: string, { id, author, text: body, created_at }: Comment): string {
  const opening = `<!-- onetaskgraph:comment id="${id}"`;
  if (text.includes(opening)) return text;
  const time = `${created_at.slice(0, 19)}Z`;
  const lines = [
    ...(/[\r\n]$/.test(text) ? [] : [""]),
    ...(commentsStart(splitSections(text)?.body ?? "") === undefined ? ["", "## Comments"] : []),
    "",
    `${opening} author="${author}" created_at="${time}" updated_at="${time}" -->`,
    `### ${author} — ${time}`,
    "",
    // Markers in the text are escaped, or the comment could end its own block or imitate another comment.
    ...body.replace(/<(?=!-- \/?onetaskgraph:)/g, "&lt;").split(/\r\n|[\r\n]/),
    "",
    COMMENT_END,
    "",
  ];
  return text + lines.join(lineEndOf(text));
}
