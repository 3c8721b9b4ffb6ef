import { stripVTControlCharacters } from "node:util";

const ESCAPE = "\x1b";
const MAX_CODE_LENGTH = 40;

/** Removes the codes that colour a terminal's text or move its cursor. */
export function withoutTerminalCodes(text: string): string {
  return text.includes(ESCAPE) ? stripVTControlCharacters(text) : text;
}

/** Returns where a code begins that the text's end cuts off, or else the text's length. */
export function findUnfinishedCode(text: string): number {
  const start = text.indexOf(ESCAPE, text.length - MAX_CODE_LENGTH) === -1 ? -1 : text.lastIndexOf(ESCAPE);
  return start !== -1 && /^(?:\[[\d;?]*|\()?$/.test(text.slice(start + 1)) ? start : text.length;
}
