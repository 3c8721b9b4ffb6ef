import { randomUUID } from "node:crypto";
import { closeSync, fchmodSync, fsyncSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

type Content = string | Uint8Array;

/** Replaces a file atomically: a reader sees the old content or the new, and a failure or a crash leaves the old. */
export function replaceFile(path: string, content: Content, mode: number | undefined): void {
  const temp = new TempFile(path, mode);
  try {
    temp.append(content);
    temp.commit();
  } finally {
    temp.close();
  }
}

/** Like {@link replaceFile}, for content that arrives in chunks. */
export async function replaceFileFrom(path: string, chunks: AsyncIterable<Content>, mode?: number): Promise<void> {
  const temp = new TempFile(path, mode);
  try {
    for await (const chunk of chunks) temp.append(chunk);
    temp.commit();
  } finally {
    temp.close();
  }
}

class TempFile {
  readonly #path: string;
  readonly #descriptor: number;

  constructor(
    private readonly target: string,
    private readonly mode: number | undefined,
  ) {
    this.#path = join(dirname(target), `.${basename(target)}.${randomUUID()}.tmp`);
    this.#descriptor = openSync(this.#path, "wx", mode);
  }

  append(content: Content): void {
    writeFileSync(this.#descriptor, content);
  }

  commit(): void {
    // The umask may have removed bits from the mode that the file was opened with.
    if (this.mode !== undefined) fchmodSync(this.#descriptor, this.mode);
    fsyncSync(this.#descriptor);
    renameSync(this.#path, this.target);
  }

  close(): void {
    closeSync(this.#descriptor);
    rmSync(this.#path, { force: true });
  }
}
