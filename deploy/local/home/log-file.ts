import { closeSync, fstatSync, mkdirSync, openSync, renameSync, statSync, writeSync } from "node:fs";
import { dirname } from "node:path";

const ROTATE_AT_BYTES = 20 * 1024 * 1024;

/** Opens a log for appending. One that has grown large is first moved to `<path>.1`. */
export function openLogFile(path: string): number {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > ROTATE_AT_BYTES) renameSync(path, `${path}.1`);
  return openSync(path, "a", 0o600);
}

/** A log destination that rotates its file as it grows. */
export class LogWriter {
  #descriptor: number | undefined;

  constructor(private readonly path: string) {
    this.#descriptor = openLogFile(path);
  }

  write(line: string): void {
    if (this.#descriptor === undefined) return;
    try {
      writeSync(this.#descriptor, line);
      if (fstatSync(this.#descriptor).size <= ROTATE_AT_BYTES) return;
      const next = openLogFile(this.path);
      this.close();
      this.#descriptor = next;
    } catch {
      // A full disk must not fail the call that only wanted to log.
    }
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }
}
