import { createReadStream } from "node:fs";
import { decodeText, NotTextError } from "../../common/files/text-decoder.js";
import { Refusal } from "../../contracts/refusal.js";
import { UsageError } from "../framework/usage-error.js";
import { fileError } from "./file-error.js";

export const STDIN = "-";
export const MIB = 1024 * 1024;

/** The gateway's limit on the size of a request. */
const MAX_INPUT_BYTES = 8 * MIB;

export function inputName(path: string): string {
  return path === STDIN ? "stdin" : path;
}

/** The bytes of a file, or of stdin for `-`, as they arrive. */
export async function* streamInput(path: string): AsyncGenerator<Buffer> {
  if (path === STDIN && process.stdin.readableEnded) {
    throw new UsageError("Only one value can come from stdin: give the others as text or in files.");
  }
  try {
    yield* path === STDIN ? process.stdin : createReadStream(path, { highWaterMark: MIB });
  } catch (error) {
    throw fileError("read", inputName(path), error);
  }
}

/** A whole file, or stdin for `-`, if it fits in one request. */
export async function readInput(path: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of streamInput(path)) {
    size += chunk.length;
    if (size > MAX_INPUT_BYTES)
      throw new Refusal("too_large", `${inputName(path)} is over 8 MiB: shorten or split it.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** The text in a file or on stdin, with LF line ends and without the last one. */
export async function readText(path: string): Promise<string> {
  return textOf(path, await readInput(path));
}

/** Like `readText`, for bytes that have been read from `path` already. */
export function textOf(path: string, bytes: Uint8Array): string {
  let text: string;
  try {
    text = decodeText(bytes);
  } catch (error) {
    if (!(error instanceof NotTextError)) throw error;
    throw new Refusal("invalid_argument", `Cannot read ${inputName(path)}: ${error.message}.`);
  }
  // If the command before the pipe failed, stdin is empty, which would silently clear a field.
  if (text.trim() === "") {
    const message = `${inputName(path)} is empty: put the text there, or pass "" to clear a field.`;
    throw new Refusal("invalid_argument", message);
  }
  return text.replaceAll("\r\n", "\n").replace(/\n$/, "");
}

/** The text as typed or, for `-`, what is on stdin. */
export async function textOrStdin<Text extends string | undefined>(text: Text): Promise<Text | string> {
  return text === STDIN ? readText(STDIN) : text;
}
