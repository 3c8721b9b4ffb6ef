import type { ChangedFile } from "../../contracts/index.js";
import { Refusal } from "../../contracts/refusal.js";
import { pathText, printable } from "./printable.js";
import type { Repository } from "./repository.js";

/** Two commits or trees to compare. */
export interface Comparison {
  readonly base: string;
  readonly tree: string;
}

/** Plumbing, with all switched off that could join two files into one entry, or leave one out. */
const DIFF_TREE = ["diff-tree", "-r", "--no-renames", "--ignore-submodules=none"];
/** No attribute or driver has a say in what is shown. */
const AS_PATCH = ["--patch", "--text", "--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short"];

const MEDIA = /\.(png|jpe?g|gif|webp|avif|ico|bmp|tiff?|pdf|woff2?|[ot]tf|eot|mp[34]|ogg|wav|webm|mov)$/i;
const PLAIN_MODES = ["000000", "100644"];
const SNIFFED_BYTES = 8_000;

export function literal(path: string): string {
  return `:(literal)${path}`;
}

/** The files that differ, of those that the pathspecs match. No pathspec matches all. */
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
 * The patch of each of `files`, by path, where `files` is what `changedFiles` gives for the same pathspecs. Every byte
 * is shown, but for images, fonts and recordings, which are named. More than `maxBytes` is refused, and never cut.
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
  return new Refusal(
    "too_large",
    `The diff is over ${maxBytes / 2 ** 20} MiB, and is never cut: make the change in smaller steps, or leave generated files out of the gate's paths.`,
  );
}

/** Each line of content has a prefix, so none passes for a header. A file that changes its type has the same header twice. */
function splitByFile(patch: Buffer): Buffer[] {
  const headers = [...patch.toString("latin1").matchAll(/(?<=^|\n)diff --git [^\n]*/g)];
  const starts = headers.filter(([header], index) => header !== headers[index - 1]?.[0]).map(({ index }) => index);
  return starts.map((start, index) => patch.subarray(start, starts[index + 1]));
}

/** Both its name and its bytes must say so: a NUL in a script, or a script that is named `.png`, hides nothing. */
async function isMedia({ git }: Repository, file: ChangedFile, all: readonly ChangedFile[]): Promise<boolean> {
  const { path, old_mode, new_mode, old_blob, new_blob } = file;
  if (!MEDIA.test(path) || ![old_mode, new_mode].every((mode) => PLAIN_MODES.includes(mode))) return false;
  // Leaving it out would also leave out a folder that has taken its name.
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
