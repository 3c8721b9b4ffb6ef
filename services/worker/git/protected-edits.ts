import { posix } from "node:path";
import * as z from "zod";
import { type Comparison, changedFiles, literal } from "../../../libs/checkout/git/changes.js";
import { printable } from "../../../libs/checkout/git/printable.js";
import type { Repository } from "../../../libs/checkout/git/repository.js";
import { readTreeFiles } from "../../../libs/checkout/git/tree-files.js";
import { gitPathspecs } from "../../../libs/checkout/review/pathspecs.js";
import { SETTINGS_FILE } from "../../../libs/client/checkout.js";
import { treePath } from "../../../libs/common/files/tree-path.js";
import type { ChangedFile } from "../../../libs/contracts/index.js";
import type { WorkerSettings } from "../../../libs/domain/settings/worker-settings.js";
import { CI_PATHS, namedBy } from "../model/protected-paths.js";

/** A change's edits to protected paths. */
export interface ProtectedEdits {
  readonly paths: readonly string[];
  readDiff(): Promise<string>;
}

type Settings = Pick<WorkerSettings, "protected" | "setup" | "check">;

const LFS_SETTINGS = ".lfsconfig";
/** How many changes of folder in a row are followed. */
const MAX_FOLDER_DEPTH = 2;
const packageSchema = z.object({ scripts: z.record(z.string(), z.string()) });

export async function findProtectedEdits(
  repository: Repository,
  change: Comparison,
  settings: Settings,
): Promise<ProtectedEdits | undefined> {
  const files = await protectedFiles(repository, change, settings);
  if (files.length === 0) return undefined;
  const paths = files.map(({ path }) => path);
  const args = ["diff-tree", "-p", "--no-renames", change.base, change.tree, "--", ...paths.map(literal)];
  return {
    paths,
    readDiff: async () => printable((await repository.git.run(args)).stdout),
  };
}

async function protectedFiles(repository: Repository, change: Comparison, settings: Settings): Promise<ChangedFile[]> {
  if (settings.protected?.length === 0) return [];
  const changed = await changedFiles(repository, change);
  const listed = settings.protected
    ? (await changedFiles(repository, change, gitPathspecs(settings.protected))).map(({ path }) => path)
    : [
        SETTINGS_FILE,
        ...changed.map(({ path }) => path).filter((path) => CI_PATHS.some((ci) => `${path}/`.startsWith(`${ci}/`))),
        ...(await commandFiles(repository, change, [settings.setup ?? [], settings.check ?? []], ".")),
      ];
  const paths = new Set([...listed, ...(await storageFiles(repository, change, changed))]);
  return changed.filter(({ path }) => paths.has(path));
}

/** Returns the files that commands name when they start in `folder`, and a package.json if a script of theirs has changed. */
async function commandFiles(
  repository: Repository,
  change: Comparison,
  commands: readonly (readonly string[])[],
  folder: string,
  depth = 0,
): Promise<string[]> {
  const inFolder = (word: string): string[] => {
    const path = posix.isAbsolute(word) ? undefined : treePath(posix.join(folder, word));
    return path ? [path] : [];
  };
  const packageFile = posix.join(folder, "package.json");
  const [before = {}, after = {}] = await Promise.all(
    [change.base, change.tree].map((revision) => readScripts(repository, revision, packageFile)),
  );
  const { paths, taskFiles, scripts, folders } = namedBy(commands, before);
  const named = await readTreeFiles(repository, change.base, [SETTINGS_FILE, ...paths.flatMap(inFolder)]);
  const files = [
    ...taskFiles.flatMap(inFolder),
    // A file that is named through a symbolic link is protected together with the link.
    ...[...named.values()].flatMap((file) => file.paths),
    ...(scripts.some((name) => before[name] !== after[name]) ? [packageFile] : []),
  ];
  for (const { path, words } of depth < MAX_FOLDER_DEPTH ? folders : []) {
    for (const next of inFolder(path))
      files.push(...(await commandFiles(repository, change, [words], next, depth + 1)));
  }
  return files;
}

/**
 * Returns the changed files that could take a filter away from other files, or move the Git LFS server. A fresh clone
 * would then have pointers in place of contents, and a file that a filter encrypts would land as plain text.
 */
async function storageFiles(
  repository: Repository,
  change: Comparison,
  changed: readonly ChangedFile[],
): Promise<string[]> {
  const paths = changed.map(({ path }) => path).filter((path) => posix.basename(path) === ".gitattributes");
  const found = changed.some(({ path }) => path === LFS_SETTINGS) ? [LFS_SETTINGS] : [];
  for (const path of paths) {
    const [before = [], after = []] = await Promise.all(
      [change.base, change.tree].map(async (revision) => filterRules(await readText(repository, revision, path))),
    );
    const isLost = before.some((rule) => !after.includes(rule));
    if (isLost || after.some((rule) => /[-!]filter$/.test(rule) && !before.includes(rule))) found.push(path);
  }
  return found;
}

/** Returns each line of a `.gitattributes` that is about a filter, as its pattern and that attribute. */
function filterRules(text: string): string[] {
  return Array.from(
    text.matchAll(/^[ \t]*([^#\s]\S*).*[ \t](filter=\S+|[-!]filter)(?!\S)/gm),
    ([, pattern, rule]) => `${pattern} ${rule}`,
  );
}

async function readText(repository: Repository, revision: string, path: string): Promise<string> {
  return new TextDecoder().decode((await readTreeFiles(repository, revision, [path])).get(path)?.bytes);
}

/** A package.json that is missing or invalid has no scripts. */
async function readScripts(repository: Repository, revision: string, path: string): Promise<Record<string, string>> {
  const text = await readText(repository, revision, path);
  try {
    return packageSchema.parse(JSON.parse(text)).scripts;
  } catch {
    return {};
  }
}
