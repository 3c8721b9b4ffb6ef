import type { ChangedFile } from "../../contracts/index.js";
import { Refusal } from "../../contracts/refusal.js";
import { pathText, printable } from "./printable.js";
import type { Repository } from "./repository.js";

/** Two commits or trees to compare. */
export interface Comparison {
  readonly base: string;
  readonly tree: string;
}

/** Rename detection and submodule settings are off, because they could merge two files' entries or hide one. */
const DIFF_TREE = ["diff-tree", "-r", "--no-renames", "--ignore-submodules=none"];
/** These flags keep `.gitattributes` and diff drivers from changing the patch. */
const AS_PATCH = ["--patch", "--text", "--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short"];

const MEDIA = /\.(png|jpe?g|gif|webp|avif|ico|bmp|tiff?|pdf|woff2?|[ot]tf|eot|mp[34]|ogg|wav|webm|mov)$/i;
const PLAIN_MODES = ["000000", "100644"];
const SNIFFED_BYTES = 8_000;

export function literal(path: string): string {
  return `:(literal)${path}`;
}

/** Returns the changed files that match the pathspecs, or all changed files if there is no pathspec. */
export async function changedFiles(
  { git }: Repository,
  { base, tree }: Comparison,
  pathspecs: readonly string[] = [],
): Promise<ChangedFile[]> {
  const { stdout } = await git.run([...DIFF_TREE, "-z", "--raw", "--no-abbrev", base, tree, "--", ...pathspecs]);
  const entries = stdout.toString("latin1").matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/gy);
  return [...entries].map(([, old_mode = "", new_mode = "", old_blob = "", new_blob = "", name = ""]) => ({
    path: pathText(Buffer.from(name, "latin1")),
    old_mode,
    new_mode,
    old_blob,
    new_blob,
  }));
}

/**
 * Returns each file's patch by path. `files` must be the result of `changedFiles` for the same pathspecs. Media files
 * are only named, and all others are shown in full. A diff over `maxBytes` is refused, never truncated.
 */
export async function readPatches(
  repository: Repository,
  { base, tree }: Comparison,
  pathspecs: readonly string[],
  files: readonly ChangedFile[],
  maxBytes: number,
): Promise<Map<string, string>> {
  const patches = new Map<string, string>();
  for (const file of files) if (await isMedia(repository, file, files)) patches.set(file.path, mediaNote(file));
  const shown = files.filter(({ path }) => !patches.has(path));
  if (shown.length === 0) return patches;

  const exclusions = [...patches.keys()].map((path) => `:(exclude,literal)${path}`);
  const args = [...DIFF_TREE, ...AS_PATCH, base, tree, "--", ...pathspecs, ...exclusions];
  const { stdout, truncated } = await repository.git.run(args, { maxBytes });
  if (truncated) throw diffTooLarge(maxBytes);
  const sections = splitByFile(stdout);
  if (sections.length !== shown.length)
    throw new Error(`git listed ${shown.length} files and showed ${sections.length}`);
  for (const [index, section] of sections.entries()) patches.set(shown[index]?.path ?? "", printable(section));
  return patches;
}

export function diffTooLarge(maxBytes: number): Refusal {
  const message = `The diff is over ${maxBytes / 2 ** 20} MiB, and is never cut: make the change in smaller steps, or leave generated files out of the gate's paths.`;
  return new Refusal("too_large", message);
}

/** Content lines have a prefix, so none can look like a header. A file whose type changes has its header twice. */
function splitByFile(patch: Buffer): Buffer[] {
  const headers = [...patch.toString("latin1").matchAll(/(?<=^|\n)diff --git [^\n]*/g)];
  const starts = headers.filter(([header], index) => header !== headers[index - 1]?.[0]).map(({ index }) => index);
  return starts.map((start, index) => patch.subarray(start, starts[index + 1]));
}

/** A file is media only if both its name and its bytes say so. Otherwise a script could hide from the review. */
async function isMedia({ git }: Repository, file: ChangedFile, all: readonly ChangedFile[]): Promise<boolean> {
  const { path, old_mode, new_mode, old_blob, new_blob } = file;
  if (!MEDIA.test(path) || ![old_mode, new_mode].every((mode) => PLAIN_MODES.includes(mode))) return false;
  // Excluding this path from the diff would also exclude a folder of the same name that replaced the file.
  if (all.some((other) => other.path.startsWith(`${path}/`))) return false;
  const blob = new_mode === "000000" ? old_blob : new_blob;
  return (await git.run(["cat-file", "blob", blob], { maxBytes: SNIFFED_BYTES })).stdout
    .subarray(0, SNIFFED_BYTES)
    .includes(0);
}

function mediaNote({ path, old_mode, new_mode }: ChangedFile): string {
  const verb = old_mode === "000000" ? "added" : new_mode === "000000" ? "deleted" : "changed";
  const names = printable(Buffer.from(`${JSON.stringify(`a/${path}`)} ${JSON.stringify(`b/${path}`)}`));
  return `diff --git ${names}\nBinary media file ${verb}. Its bytes are not shown.\n`;
}
