export const PRIVATE_KEY_HEADER = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/;

/** One character of base64. Some JSON encoders escape `/`, `+` and `=`. */
const CHARACTER = String.raw`(?:[A-Za-z\d/+=]|\\/|\\u00(?:2[Bb]|3[Dd]))`;
/** Base64 does not start at a patch's `+`, or at the `n` of a line break that JSON has escaped. */
const FIRST_CHARACTER = String.raw`(?<!\\)[A-Za-z\d/]`;
/** A longer run is matched in pieces, because megabytes in one match overflow the stack. */
const LONG_BASE64 = `${FIRST_CHARACTER}${CHARACTER}{31,10000}`;
/** A key's short last line. The lookahead leaves out the file name that grep prints before each line. */
const SHORT_BASE64 = String.raw`${FIRST_CHARACTER}${CHARACTER}{9,31}(?![\w/+=.:-])`;
const KEY_TEXT = new RegExp(`${LONG_BASE64}|${SHORT_BASE64}`, "g");

/**
 * A real header is followed by a line break, the cipher's description or base64, or the text ends too soon to tell.
 * A header that code or prose only mentions is followed by something else.
 */
const AFTER_HEADER = String.raw`[ \r$]*(?:\n|\\+[rn]|Proc-Type:|${CHARACTER}{32}|[\w/+=\\-]*$)`;
const HEADER = `${PRIVATE_KEY_HEADER.source}(?=${AFTER_HEADER})`;
const FOOTER = "-----END [A-Z ]{0,20}PRIVATE KEY";
/** Also matches the `BEGIN` and `END` of a certificate or a public key, which end the block before them. */
const PART = new RegExp(`(?<header>${HEADER})|(?<footer>${FOOTER})|-----(?:BEGIN|END)|(?<base64>${LONG_BASE64})`, "g");
const UNFINISHED_HEADER = /(?:-----(?:B|BE|BEG|BEGI|BEGIN(?: [A-Z ]{0,37}-{0,4})?)|-+)$/;
const MAX_HEADER_LENGTH = 60;

/** The most text between two parts of one key: enough for three lines about its cipher, each with a log's prefix. */
const MAX_GAP = { lineBreaks: 4, length: 600 };
/** Room for an RSA key of 8,192 bits, with a long prefix before each line. */
const MAX_KEY_LENGTH = 30_000;

/** Lines of base64 that are close together, by their positions in a text. */
interface Block {
  /** Where a private key's header is, if one comes right before the lines. */
  readonly headerStart: number | undefined;
  /** Where the header ends, or else where the first line begins. */
  readonly start: number;
  end: number;
  hasLines: boolean;
  hasFooter: boolean;
  /** Whether more lines can still join the block. A `BEGIN`, an `END` or a long gap closes it. */
  isOpen: boolean;
}

/**
 * Masks the base64 next to a private key's header or footer. One of the two is enough, because a patch or `tail` shows
 * only a part of a key. Everything else stays, so a patch keeps its lines.
 */
export function maskPrivateKeys(text: string): string {
  if (!text.includes("PRIVATE KEY")) return text;
  let [masked, done] = ["", 0];
  for (const { headerStart, start, end, hasLines, hasFooter } of findBlocks(text)) {
    if (!hasLines || (headerStart === undefined && !hasFooter)) continue;
    masked += text.slice(done, start) + text.slice(start, end).replace(KEY_TEXT, "[secret]");
    done = end;
  }
  return masked + text.slice(done);
}

/** Returns where a private key may begin that the text's end cuts off, or else the text's length. */
export function findUnfinishedKey(text: string): number {
  const start = Math.max(0, text.length - MAX_KEY_LENGTH);
  const last = text.includes("PRIVATE KEY", start) ? findBlocks(text.slice(start)).at(-1) : undefined;
  if (last?.isOpen && last.headerStart !== undefined) return start + last.headerStart;
  return text.length - (UNFINISHED_HEADER.exec(text.slice(-MAX_HEADER_LENGTH))?.[0].length ?? 0);
}

function findBlocks(text: string): Block[] {
  const blocks: Block[] = [];
  for (const { 0: part, index, groups: { header, footer, base64 } = {} } of text.matchAll(PART)) {
    if (base64 && !looksRandom(base64)) continue;
    const end = index + part.length;
    const last = blocks.at(-1);
    if (last?.isOpen) last.isOpen = isShortGap(text.slice(last.end, index));

    if (last?.isOpen && base64) {
      last.end = end;
      last.hasLines = true;
    } else if (last?.isOpen) {
      last.end = index;
      last.hasFooter = footer !== undefined;
      last.isOpen = false;
    } else if (base64) {
      blocks.push({ headerStart: undefined, start: index, end, hasLines: true, hasFooter: false, isOpen: true });
    }
    if (header) blocks.push({ headerStart: index, start: end, end, hasLines: false, hasFooter: false, isOpen: true });
  }
  const last = blocks.at(-1);
  if (last?.isOpen) last.isOpen = isShortGap(text.slice(last.end));
  return blocks;
}

function isShortGap(gap: string): boolean {
  return gap.length <= MAX_GAP.length && gap.split("\n").length - 1 <= MAX_GAP.lineBreaks;
}

/** Tells a key's line from most paths, names and hexadecimal hashes. */
function looksRandom(base64: string): boolean {
  return [/[A-Z]/, /[a-z]/, /\d/].every((kind) => kind.test(base64));
}
