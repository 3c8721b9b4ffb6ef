import { closeSync, fchmodSync, fsyncSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { removeLeftovers, tempPathFor } from "./temp-names.js";

type Content = string | Uint8Array;

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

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

/**
 * Like {@link replaceFile}, for content that arrives in chunks. A signal that ends the process removes the temporary
 * file. After `kill -9`, the next call for the same folder does.
 */
export async function replaceFileFrom(path: string, chunks: AsyncIterable<Content>, mode?: number): Promise<void> {
  removeLeftovers(dirname(path));
  const remove = (): void => temp.remove();
  const onSignal = (signal: NodeJS.Signals): void => {
    // With another listener, it is up to that one whether the process ends.
    if (process.listenerCount(signal) > 1) return;
    remove();
    process.off(signal, onSignal).kill(process.pid, signal);
  };
  const temp = new TempFile(path, mode);
  process.on("exit", remove);
  for (const signal of ENDING_SIGNALS) process.prependListener(signal, onSignal);
  try {
    for await (const chunk of chunks) temp.append(chunk);
    temp.commit();
  } finally {
    process.off("exit", remove);
    for (const signal of ENDING_SIGNALS) process.off(signal, onSignal);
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
    this.#path = tempPathFor(target);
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
    this.remove();
  }

  remove(): void {
    rmSync(this.#path, { force: true });
  }
}
