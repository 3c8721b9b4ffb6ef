const FENCE = /^\s*(`{3,}|~{3,})/;
/** Matches code spans and URLs. */
const NOT_PROSE = /`[^`]*`|(?::\/\/|\bwww\.)[^\s)>]*/g;
/** A dot is part of a name only if more of the name follows. A name with a slash is a team or a package. */
const MENTION = /(?<![\p{L}\p{N}/@=\\])@([\p{L}\p{N}_-]+(?:[./][\p{L}\p{N}_-]+)*)/gu;

export function isSameLogin(a: string | undefined, b: string): boolean {
  return b !== "" && a?.toLowerCase() === b.toLowerCase();
}

/** Whether the text @-mentions the login. A match in a URL, code, a quotation or a longer name does not count. */
export function mentions(markdown: string, login: string): boolean {
  // A GitHub App's login ends in `[bot]`, and people leave that out.
  const wanted = login.replace(/\[bot\]$/, "");
  let fence: string | undefined;
  for (const line of markdown.split(/\r\n?|\n/)) {
    const marker = FENCE.exec(line)?.[1];
    if (fence) {
      if (marker?.startsWith(fence)) fence = undefined;
    } else if (marker && !line.includes(marker, line.indexOf(marker) + marker.length)) {
      fence = marker;
    } else if (!line.trimStart().startsWith(">")) {
      const names = [...line.replace(NOT_PROSE, " ").matchAll(MENTION)];
      if (names.some(([, name]) => isSameLogin(name, wanted))) return true;
    }
  }
  return false;
}
