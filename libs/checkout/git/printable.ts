import { isUtf8 } from "node:buffer";

/** Over Latin-1: the shape of a character of several bytes, or else one byte that is not ASCII. */
const BEYOND_ASCII = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;
/** What could end a line, reorder it or hide a part of it. Tabs and both usual line ends stay. */
const DECEPTIVE = /(?![\t\n]|\r\n)[\p{Cc}\u2028-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gu;

/** Any bytes as text that shows them all: what is not printable UTF-8 becomes `\xNN`. */
export function printable(bytes: Buffer): string {
  const text = isUtf8(bytes)
    ? bytes.toString()
    : bytes.toString("latin1").replace(BEYOND_ASCII, (found) => {
        const sequence = Buffer.from(found, "latin1");
        return isUtf8(sequence) ? sequence.toString() : escaped(sequence);
      });
  return text.replace(DECEPTIVE, (character) => escaped(Buffer.from(character)));
}

/** A file's name as text, and no two names alike. One that is not UTF-8, or could pass for such, is put in quotes. */
export function pathText(bytes: Buffer): string {
  if (isUtf8(bytes) && bytes[0] !== 0x22) return bytes.toString();
  return `"${bytes.toString("latin1").replace(/[^ -~]|["\\]/g, (byte) => escaped(Buffer.from(byte, "latin1")))}"`;
}

function escaped(bytes: Buffer): string {
  return bytes.toString("hex").replace(/../g, "\\x$&");
}
