/** The bytes are not valid text in the detected encoding. */
export class NotTextError extends Error {
  override readonly name = "NotTextError";
}

/** Detects the encoding from the first two bytes: a byte order mark, or an ASCII character next to a zero byte. */
export function detectEncoding([first, second]: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return "utf-16be";
  return "utf-8";
}

/** Decodes UTF-8 or UTF-16, with or without a byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  try {
    return new TextDecoder(detectEncoding(bytes), { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new NotTextError("it is neither UTF-8 nor UTF-16 text: save it as UTF-8", { cause });
  }
}

/** Encodes `text` in the same encoding as `original`, with a byte order mark if `original` has one. */
export function encodeLike(original: Uint8Array, text: string): Buffer {
  const encoding = detectEncoding(original);
  const hadMark = new TextDecoder(encoding, { ignoreBOM: true }).decode(original.subarray(0, 4)).startsWith("\uFEFF");
  const bytes = Buffer.from(hadMark ? `\uFEFF${text}` : text, encoding === "utf-8" ? "utf8" : "utf16le");
  return encoding === "utf-16be" ? bytes.swap16() : bytes;
}
