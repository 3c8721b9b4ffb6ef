import * as z from "zod";
import { type Comparison, changedFiles, literal } from "../../../libs/checkout/git/changes.js";
import { printable } from "../../../libs/checkout/git/printable.js";
import type { Repository } from "../../../libs/checkout/git/repository.js";
import { readTreeFiles } from "../../../libs/checkout/git/tree-files.js";
import { gitPathspecs } from "../../../libs/checkout/review/pathspecs.js";
import { SETTINGS_FILE } from "../../../libs/client/checkout.js";
import type { ChangedFile } from "../../../libs/contracts/index.js";
import type { WorkerSettings } from "../../../libs/domain/settings/worker-settings.js";
import { CI_PATHS, namedBy } from "../model/protected-paths.js";

/** A change's edits to protected paths. */
export interface ProtectedEdits {
  readonly paths: readonly string[];
  readDiff(): Promise<string>;
}

type Settings = Pick<WorkerSettings, "protected" | "setup" | "check">;

const PACKAGE_FILE = "package.json";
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
  if (settings.protected) return changedFiles(repository, change, gitPathspecs(settings.protected));

  const [changed, before] = await Promise.all([changedFiles(repository, change), readScripts(repository, change.base)]);
  const { paths, taskFiles, scripts } = namedBy([settings.setup ?? [], settings.check ?? []], before);
  const isChanged = changed.some(({ path }) => path === PACKAGE_FILE);
  const after = isChanged ? await readScripts(repository, change.tree) : before;
  const named = await readTreeFiles(repository, change.base, [SETTINGS_FILE, ...paths]);
  const exact = new Set([
    SETTINGS_FILE,
    ...taskFiles,
    // A file that is named through a symbolic link is protected together with the link.
    ...[...named.values()].flatMap((file) => file.paths),
    ...(scripts.some((name) => before[name] !== after[name]) ? [PACKAGE_FILE] : []),
  ]);
  return changed.filter(
    ({ path }) => exact.has(path) || CI_PATHS.some((folder) => `${path}/`.startsWith(`${folder}/`)),
  );
}

/** A package.json that is missing or invalid has no scripts. */
async function readScripts(repository: Repository, revision: string): Promise<Record<string, string>> {
  const file = (await readTreeFiles(repository, revision, [PACKAGE_FILE])).get(PACKAGE_FILE);
  try {
    return packageSchema.parse(JSON.parse(new TextDecoder().decode(file?.bytes))).scripts;
  } catch {
    return {};
  }
}
