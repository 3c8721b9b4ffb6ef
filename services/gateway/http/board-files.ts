import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { dirname, extname, join } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { Refusal } from "../../../libs/contracts/refusal.js";

export interface BoardFile {
  readonly type: string;
  readonly etag: string;
  readonly bytes: Buffer;
  readonly gzipped: Buffer;
}

const TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".woff2": "font/woff2",
};

/** Reads the built board's files by name. Requests only look up names in this map, so they cannot traverse paths. */
export async function readBoardFiles(): Promise<Map<string, BoardFile>> {
  const folder = findBuild(import.meta.dirname);
  const files = new Map<string, BoardFile>();
  for (const name of await readdir(folder)) {
    const type = TYPES[extname(name)];
    if (!type) continue;
    const bytes = await readFile(join(folder, name));
    const etag = `W/"${createHash("sha256").update(bytes).digest("base64url")}"`;
    files.set(name, { type, etag, bytes, gzipped: await promisify(gzip)(bytes) });
  }
  return files;
}

/** Searches upwards for the package's root, because this code runs from dist/, or from its source in tests. */
function findBuild(folder: string): string {
  const build = join(folder, "dist/board");
  if (existsSync(build)) return build;
  if (dirname(folder) !== folder && !existsSync(join(folder, "package.json"))) return findBuild(dirname(folder));
  throw new Refusal("not_found", 'The board has not been built: run "npm run build".');
}
