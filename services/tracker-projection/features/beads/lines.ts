import { isUtf8 } from "node:buffer";
import { detectEncoding } from "../../../../libs/common/files/text-decoder.js";
import { type Reason, Refusal } from "../../../../libs/contracts/refusal.js";

export interface Line {
  /** Counted from 1. */
  readonly number: number;
  /** Trimmed, and never empty. */
  readonly text: string;
}

const MAX_LINE_BYTES = 16 * 1024 * 1024;
const LINE_FEED = 0x0a;

export function badLine(line: number, problem: string, reason: Reason = "invalid_import"): Refusal {
  const message = `Line ${line} ${problem}, so nothing was imported: correct or remove that line.`;
  return new Refusal(reason, message, { line: String(line) });
}

/** Splits chunks of bytes into lines. It accepts a byte order mark, UTF-16 and CRLF, and skips blank lines. */
export async function* linesOf(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Line> {
  let number = 1;
  let pieces: Uint8Array[] = [];
  let size = 0;
  const add = (piece: Uint8Array): void => {
    pieces.push(piece);
    size += piece.length;
    if (size > MAX_LINE_BYTES) throw badLine(number, "is over 16 MiB", "too_large");
  };
  const finish = (): Line => {
    const bytes = Buffer.concat(pieces);
    if (!isUtf8(bytes)) throw badLine(number, "is not UTF-8 text");
    [pieces, size] = [[], 0];
    // Trimming also removes a byte order mark, which can start any line if files were concatenated.
    return { number: number++, text: bytes.toString().trim() };
  };

  for await (const chunk of asUtf8(chunks, () => number)) {
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end !== -1; end = chunk.indexOf(LINE_FEED, start)) {
      add(chunk.subarray(start, end));
      start = end + 1;
      const line = finish();
      if (line.text !== "") yield line;
    }
    add(chunk.subarray(start));
  }
  const last = finish();
  if (last.text !== "") yield last;
}

async function* asUtf8(chunks: AsyncIterable<Uint8Array>, lineNumber: () => number): AsyncGenerator<Uint8Array> {
  let head: Uint8Array | undefined = new Uint8Array();
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  const convert = (bytes: Uint8Array, stream: boolean): Uint8Array => {
    try {
      return decoder ? Buffer.from(decoder.decode(bytes, { stream })) : bytes;
    } catch {
      throw badLine(lineNumber(), "or one soon after it is not valid UTF-16, although the file starts as UTF-16");
    }
  };
  for await (let chunk of chunks) {
    if (head) {
      // The first two bytes are needed to detect the encoding.
      chunk = Buffer.concat([head, chunk]);
      head = chunk.length < 2 ? chunk : undefined;
      if (head) continue;
      const encoding = detectEncoding(chunk);
      if (encoding !== "utf-8") decoder = new TextDecoder(encoding, { fatal: true });
    }
    yield convert(chunk, true);
  }
  yield convert(head ?? new Uint8Array(), false);
}
