import { join } from "node:path";
import type { Git } from "../../../libs/checkout/git/git.js";
import type { AgentGit } from "./agent-git.js";
import { asInput, feedPaths, isCoveredBy, listDiff, listPaths, MODE, onDisk, statOf } from "./paths.js";

const REMOVE = ["update-index", "--force-remove", "-z", "--stdin"];
const PLACEHOLDER = ".muster-placeholder";

export interface Staging {
  /** The files of the base that have been written to or removed, even if their content is the same. */
  readonly touched: ReadonlySet<string>;
  /** New files that `git add --all` would stage or that the agent has staged, and that are excluded. */
  readonly heldBack: readonly string[];
  /** New files with a name that git does not store, such as `.GIT/x`. */
  readonly misnamed: readonly string[];
}

/**
 * Adds the folder's files to the worker's index, which is on the base, as `git add --all` would. The agent's index counts
 * only for what the files cannot show: a forced add, `git rm --cached`, a mode, and a sparse checkout.
 *
 * @param excluded Paths that are never added. A folder ends with a slash.
 */
export async function stageFiles(git: Git, agent: AgentGit, excluded: ReadonlySet<string>): Promise<Staging> {
  const isFile = (path: string): boolean => statOf(onDisk(git.cwd, path))?.isDirectory() === false;
  const changed = (await listDiff(git, ["diff-files"])).filter(
    ({ path, oldMode, newMode }) =>
      !isSubmodule(oldMode, newMode) && (newMode !== MODE.absent || !agent.skipped.has(path)),
  );
  const isGone = ({ newMode }: (typeof changed)[number]): boolean =>
    newMode === MODE.absent || newMode === MODE.submodule;
  // A file that left only the agent's index is added again below, unless it is ignored now.
  const untracked = agent.staged.filter(({ status, path }) => status === "D" && !excluded.has(`${path}/`));
  await feedPaths(
    git,
    REMOVE,
    [...changed.filter(isGone), ...untracked].map(({ path }) => path),
  );

  const removed = new Set(untracked.map(({ path }) => path));
  const modified = changed.filter((entry) => !isGone(entry) && !removed.has(entry.path)).map(({ path }) => path);
  const forced = agent.staged.filter(({ status, path }) => status === "A" && isFile(path)).map(({ path }) => path);
  const newFiles = [...new Set([...(await listNewFiles(git, excluded)), ...forced])];
  const misnamed = await addFiles(git, [...modified, ...newFiles.filter((path) => !isCoveredBy(excluded, path))]);

  const madeExecutable = agent.staged.filter(
    ({ path, oldMode, newMode }) =>
      newMode === MODE.executable &&
      oldMode !== newMode &&
      statOf(onDisk(git.cwd, path))?.isFile() &&
      !isCoveredBy(excluded, path),
  );
  await feedPaths(
    git,
    ["update-index", "--chmod=+x", "-z", "--stdin"],
    madeExecutable.map(({ path }) => path),
  );
  const heldBack = newFiles.filter((path) => isCoveredBy(excluded, path));
  return { touched: new Set(changed.map(({ path }) => path)), heldBack, misnamed };
}

/** Returns the files that git has skipped, which it reports only with a warning. */
async function addFiles(git: Git, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const { stderr } = await git.run(["update-index", "--add", "--replace", "-z", "--stdin"], { input: asInput(paths) });
  if (!stderr) return [];
  const stored = new Set(await listPaths(git, ["ls-files", "-z"]));
  return paths.filter((path) => !stored.has(path));
}

/** Returns the commit of each submodule in the index, and every folder that has tracked files, with its final slash. */
export async function listIndex(git: Git): Promise<{ links: Map<string, string>; folders: string[] }> {
  const [links, folders] = [new Map<string, string>(), new Set([""])];
  for (const entry of await listPaths(git, ["ls-files", "-z", "--stage"])) {
    const path = entry.slice(entry.indexOf("\t") + 1);
    if (entry.startsWith(MODE.submodule)) links.set(path, entry.split(" ")[1] ?? "");
    folders.add(path.slice(0, path.lastIndexOf("/") + 1));
  }
  // A set's iterator also visits the parents that this loop adds.
  for (const folder of folders) folders.add(folder.replace(/[^/]*\/$/, ""));
  return { links, folders: [...folders] };
}

/** Lists the ignored files and folders that are not in the index. A folder ends with a slash. */
export async function listIgnored(git: Git): Promise<string[]> {
  const paths = await listPaths(git, ["ls-files", "-z", "--others", "--ignored", "--directory", ...ignoreRules(git)]);
  // Git also lists a folder that no rule matches, followed by its contents, if all of those are ignored.
  return paths.filter((path, index) => !(path.endsWith("/") && paths[index + 1]?.startsWith(path)));
}

function isSubmodule(oldMode: string, newMode: string): boolean {
  return oldMode === MODE.submodule && newMode === MODE.submodule;
}

function ignoreRules({ cwd }: Git): string[] {
  const own = join(cwd, ".git/info/exclude");
  return ["--exclude-standard", ...(statOf(own)?.isFile() ? [`--exclude-from=${own}`] : [])];
}

/** Git lists a repository inside the folder as one entry, and lists its files only once the index has an entry there. */
async function listNewFiles(git: Git, excluded: ReadonlySet<string>): Promise<string[]> {
  const placeholders: string[] = [];
  for (;;) {
    const paths = await listPaths(git, ["ls-files", "-z", "--others", ...ignoreRules(git)]);
    const nested = paths
      .filter((path) => path.endsWith("/") && !isCoveredBy(excluded, path))
      .map((path) => path + PLACEHOLDER)
      .filter((path) => !placeholders.includes(path));
    if (nested.length === 0) {
      await feedPaths(git, REMOVE, placeholders);
      return paths.filter((path) => !path.endsWith("/"));
    }
    const blob = await git.text(["hash-object", "-w", "--stdin"]);
    await feedPaths(
      git,
      ["update-index", "-z", "--index-info"],
      nested.map((path) => `100644 ${blob}\t${path}`),
    );
    placeholders.push(...nested);
  }
}
