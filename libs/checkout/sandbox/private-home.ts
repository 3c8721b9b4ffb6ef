import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { resolvePath } from "./paths.js";

const MAX_SIGN_IN_BYTES = 1024 * 1024;

/**
 * The HOME of confined commands, as Muster changes it from outside. Those commands can put a link to any of the user's
 * files in it, so no method follows a link that it finds there.
 */
export class PrivateHome {
  readonly path: string;

  constructor(path: string) {
    fs.mkdirSync(path, { recursive: true, mode: 0o700 });
    this.path = fs.realpathSync(path);
  }

  link(place: string, target: string): void {
    const path = this.#prepare(place);
    if (statOf(path)?.isSymbolicLink() && fs.readlinkSync(path) === target) return;
    removeTree(path);
    fs.symlinkSync(target, path);
  }

  write(place: string, content: string): void {
    const path = this.#prepare(place);
    removeTree(path);
    fs.writeFileSync(path, content, { mode: 0o600, flag: "wx" });
  }

  remove(place: string): void {
    removeTree(this.#prepare(place));
  }

  /** If a program has replaced the link to a sign-in file with a newer sign-in, this copies that to the user's file. */
  writeBack(place: string, original: string): void {
    const path = this.#prepare(place);
    const [replaced, current] = [statOf(path), statOf(resolvePath(original)?.real ?? original)];
    if (!replaced?.isFile() || !current || replaced.size > MAX_SIGN_IN_BYTES || replaced.mtimeMs < current.mtimeMs)
      return;
    const content = fs.readFileSync(path);
    // The file is written in place, because other sandboxes have it mounted and would lose it if it were replaced.
    if (content.length > 0) fs.writeFileSync(original, content);
  }

  /** Makes `place` a real folder, and returns its full path. */
  folder(place: string): string {
    if (place === ".") return this.path;
    const path = this.#prepare(place);
    if (!statOf(path)?.isDirectory()) {
      removeTree(path);
      fs.mkdirSync(path, { mode: 0o700 });
    }
    return path;
  }

  #prepare(place: string): string {
    return join(this.folder(dirname(place)), basename(place));
  }
}

function statOf(path: string): fs.Stats | undefined {
  return fs.lstatSync(path, { throwIfNoEntry: false });
}

function removeTree(path: string): void {
  fs.rmSync(path, { recursive: true, force: true });
}
