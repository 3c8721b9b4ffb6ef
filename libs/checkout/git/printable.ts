import { isUtf8 } from "node:buffer";

/** In text decoded as Latin-1, matches a multi-byte UTF-8 sequence, or else any single non-ASCII byte. */
const BEYOND_ASCII = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;
/** Characters that could end a line, reorder it or hide part of it. Tabs, LF and CRLF are allowed. */
const DECEPTIVE = /(?![\t\n]|\r\n)[\p{Cc}\u2028-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gu;

/** Converts bytes to text without hiding any: whatever is not printable UTF-8 becomes `\xNN`. */
export function printable(bytes: Buffer): string {
  const text = isUtf8(bytes)
    ? bytes.toString()
    : bytes.toString("latin1").replace(BEYOND_ASCII, (found) => {
        const sequence = Buffer.from(found, "latin1");
        return isUtf8(sequence) ? sequence.toString() : escaped(sequence);
      });
  return text.replace(DECEPTIVE, (character) => escaped(Buffer.from(character)));
}

/** Converts a file name to a unique text. A name that is not UTF-8, or starts with a quote, is escaped and quoted. */
export function pathText(bytes: Buffer): string {
  if (isUtf8(bytes) && bytes[0] !== 0x22) return bytes.toString();
  return `"${bytes.toString("latin1").replace(/[^ -~]|["\\]/g, (byte) => escaped(Buffer.from(byte, "latin1")))}"`;
}

function escaped(bytes: Buffer): string {
  return bytes.toString("hex").replace(/../g, "\\x$&");
}
