import { createHash } from "node:crypto";
import { type FileHandle, open } from "node:fs/promises";
import { pipeline, Readable } from "node:stream";
import { createGunzip, createGzip } from "node:zlib";
import { fileError } from "../../../libs/cli/io/file-error.js";
import { Refusal } from "../../../libs/contracts/refusal.js";

/**
 * A backup file is the line `muster-backup 1`, a gzip stream, and the SHA-256 of both. The stream is a sequence of
 * sections. A section is a sequence of chunks, each preceded by its length in four bytes, and ends with a length of 0.
 */

export type Section = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

const FORMAT = 1;
const FIRST_LINE = /^muster-backup (\d{1,6})\n/;
const FIRST_LINE_BYTES = 32;
const DIGEST_BYTES = 32;
const LENGTH_BYTES = 4;
const GZIP_CHUNK_BYTES = 256 * 1024;

/** Yields the bytes of a backup file. Each section is read to its end before the next one is started. */
export async function* packArchive(sections: Iterable<Section>): AsyncGenerator<Uint8Array> {
  const firstLine = Buffer.from(`muster-backup ${FORMAT}\n`);
  const digest = createHash("sha256").update(firstLine);
  yield firstLine;
  // The callback can be empty: an error destroys the gzip stream, and so is thrown by the loop below.
  const gzip = pipeline(Readable.from(frame(sections)), createGzip({ chunkSize: GZIP_CHUNK_BYTES }), () => {});
  for await (const bytes of gzip) {
    digest.update(bytes);
    yield bytes;
  }
  yield digest.digest();
}

async function* frame(sections: Iterable<Section>): AsyncGenerator<Buffer> {
  for (const section of sections) {
    for await (const chunk of section) {
      if (chunk.length === 0) continue;
      const length = Buffer.alloc(LENGTH_BYTES);
      length.writeUInt32BE(chunk.length);
      yield Buffer.concat([length, chunk]);
    }
    yield Buffer.alloc(LENGTH_BYTES);
  }
}

/** Whether a file starts with the header of a backup, in any format version. */
export async function looksLikeArchive(path: string): Promise<boolean> {
  const file = await open(path);
  return FIRST_LINE.test(await readStart(file).finally(() => file.close()));
}

/** A backup file whose checksum has been verified. */
export class Archive {
  readonly #file: FileHandle;
  readonly #content: AsyncIterator<Buffer>;
  #unread: Buffer = Buffer.alloc(0);

  /** Reads all of the file once, and refuses it if a single byte is missing or changed. */
  static async open(path: string): Promise<Archive> {
    let file: FileHandle | undefined;
    try {
      file = await open(path);
      return new Archive(file, await verify(file, path));
    } catch (error) {
      await file?.close();
      throw fileError("read", path, error);
    }
  }

  private constructor(file: FileHandle, range: { start: number; end: number }) {
    this.#file = file;
    const packed = file.createReadStream({ ...range, autoClose: false });
    this.#content = pipeline(packed, createGunzip({ chunkSize: GZIP_CHUNK_BYTES }), () => {})[Symbol.asyncIterator]();
  }

  async *nextSection(): AsyncGenerator<Buffer> {
    for (;;) {
      const length = (await this.#take(LENGTH_BYTES)).readUInt32BE();
      if (length === 0) return;
      yield await this.#take(length);
    }
  }

  async close(): Promise<void> {
    await this.#content.return?.();
    await this.#file.close();
  }

  async #take(length: number): Promise<Buffer> {
    const pieces = [this.#unread];
    for (let size = this.#unread.length; size < length; ) {
      const { done, value } = await this.#content.next();
      if (done) throw new Refusal("invalid_argument", "The backup ends before its last table: use another.");
      pieces.push(value);
      size += value.length;
    }
    const bytes = pieces.length > 1 ? Buffer.concat(pieces) : this.#unread;
    this.#unread = bytes.subarray(length);
    return bytes.subarray(0, length);
  }
}

/** Verifies the checksum, and returns the offsets of the first and last byte of the gzip stream. */
async function verify(file: FileHandle, path: string): Promise<{ start: number; end: number }> {
  const refuse = (problem: string): Refusal => new Refusal("invalid_argument", `${path} ${problem}.`, { file: path });
  const [firstLine, format] = FIRST_LINE.exec(await readStart(file)) ?? [];
  if (!firstLine) throw refuse('is not a Muster backup: name a file that "muster backup" wrote');
  if (Number(format) > FORMAT) throw refuse("is from a newer Muster: upgrade, and restore it then");

  const end = (await file.stat()).size - DIGEST_BYTES - 1;
  const damaged = refuse("is damaged or cut short, so nothing was restored: copy it again, or use another backup");
  if (end < firstLine.length) throw damaged;
  const digest = createHash("sha256");
  for await (const bytes of file.createReadStream({ start: 0, end, autoClose: false })) digest.update(bytes);
  const { buffer } = await file.read({ buffer: Buffer.alloc(DIGEST_BYTES), position: end + 1 });
  if (!digest.digest().equals(buffer)) throw damaged;
  return { start: firstLine.length, end };
}

async function readStart(file: FileHandle): Promise<string> {
  const { buffer } = await file.read({ buffer: Buffer.alloc(FIRST_LINE_BYTES), position: 0 });
  return buffer.toString("latin1");
}
