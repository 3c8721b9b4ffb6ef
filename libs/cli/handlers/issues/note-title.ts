import { clipEnd } from "../../../common/text/clip.js";

const FRONT_MATTER = /^---\n(.*?)\n---\s*\n/s;
const MAX_TITLE_LENGTH = 120;

/** Returns the title in a note's front matter, or else its first line with words, without a heading's marks. */
export function titleOfNote(note: string): string {
  const [matter = "", settings = ""] = FRONT_MATTER.exec(note) ?? [];
  const stated = /^title:[ \t]*(["']?)(\S.*?)\1[ \t]*$/im.exec(settings)?.[2];
  const lines = note
    .slice(matter.length)
    .replace(/<!--.*?-->/gs, "")
    .split("\n");
  const first = lines.find((line) => /[\p{L}\p{N}]/u.test(line)) ?? "Plan this note";
  return clipEnd(stated ?? first.replace(/^\s*[#=]+\s+|\s+#+\s*$/g, "").trim(), MAX_TITLE_LENGTH);
}
