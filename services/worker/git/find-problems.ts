import { existsSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, normalize, parse, relative } from "node:path";
import type { Comparison } from "../../../libs/checkout/git/changes.js";
import type { FolderProblem } from "../model/folder-problems.js";
import { findNewMatches } from "./commits.js";
import type { Folder, Reading } from "./folder.js";
import { isCoveredBy, listDiff, MODE, onDisk, showPath, statOf } from "./paths.js";

const CONFLICT_MARKER = "^(<{7}|>{7}) ";
/** Tools make these on their own, and no change needs them. */
const CACHES = /(^|\/)(__pycache__|node_modules|\.DS_Store|\.\w+_cache|\.claude\/settings\.local\.json)(\/|$)/;
/** A folder with more files than this was made by a tool. */
const MAX_WRITTEN_FILES = 200;

/** What `setup` has left in a folder. */
export interface SetupOutput {
  /** Paths that are no part of the work. */
  readonly paths: ReadonlySet<string>;
  readonly endedAt: number | undefined;
}

/** Returns the reasons why the tree in `reading` is not the agent's whole work, or would not be whole in a fresh clone. */
export async function findProblems(
  folder: Folder,
  base: string,
  reading: Reading,
  setup: SetupOutput,
): Promise<FolderProblem[]> {
  const { tree, agent, unpublished, heldBack, misnamed } = reading;
  if (agent.hasUnfinishedMerge) return [{ kind: "unfinished_merge", paths: [] }];
  if (agent.hasWorktrees) return [{ kind: "worktree", paths: [] }];
  const changes = await listDiff(folder.repository.git, ["diff-tree", "-r", base, tree]);
  const changed = new Set(changes.map(({ path }) => path));
  const withMode = (mode: string): string[] =>
    changes.filter(({ newMode }) => newMode === mode).map(({ path }) => path);
  const hidden =
    agent.otherBases.length > 0 ? [] : agent.staged.map(({ path }) => path).filter((path) => agent.skipped.has(path));
  const elsewhere = [...new Set([...agent.changedElsewhere, ...hidden])].filter(
    (path) => !isCoveredBy(setup.paths, path),
  );
  // A file that has changed in the folder too may have only some of the edits.
  const inBoth = elsewhere.filter((path) => changed.has(path));
  const setAside = await folder.findMissingEdits(reading, inBoth.length > 0 ? agent.setAside : []);
  const abandoned = await folder.findMissingEdits(reading, agent.abandoned);
  const isNewInSetupFolder = (path: string): boolean =>
    !setup.paths.has(path) &&
    isCoveredBy(setup.paths, path) &&
    !CACHES.test(path) &&
    (statOf(onDisk(folder.path, path))?.mtimeMs ?? 0) > (setup.endedAt ?? Number.POSITIVE_INFINITY);
  const found: Partial<Record<FolderProblem["kind"], readonly string[]>> = {
    left_behind: elsewhere.filter((path) => !changed.has(path) || setAside.missing.includes(showPath(path))),
    in_setup_folder: heldBack.filter(isNewInSetupFolder),
    misnamed,
    orphan: agent.isOrphan ? withMode(MODE.absent) : [],
    submodule: [...unpublished.keys()],
    symlink: (await withLinksThrough(folder, tree, withMode(MODE.symlink))).filter((path) =>
      pointsOutside(folder.path, path),
    ),
  };
  const problems = Object.entries(found).map(
    ([kind, paths]) => ({ kind, paths: paths.map(showPath) }) as FolderProblem,
  );
  const marked = agent.hasMerged
    ? await findNewMatches(folder.repository, { base, tree }, [CONFLICT_MARKER], "--extended-regexp")
    : [];
  const otherVersions = new Set([
    ...inBoth.map(showPath).filter((path) => setAside.differing.includes(path)),
    ...abandoned.missing,
    ...abandoned.differing,
  ]);
  return [
    ...problems,
    { kind: "conflict_markers", paths: marked } as const,
    { kind: "other_version", paths: [...otherVersions] } as const,
  ].filter(({ paths }) => paths.length > 0);
}

/** Looks at the ignored files that the agent has made, which will not land. */
export async function findIgnoredWork(
  folder: Folder,
  change: Comparison,
  ignored: readonly string[],
): Promise<FolderProblem | undefined> {
  const paths = ignored.filter((path) => !CACHES.test(path) && filesIn(folder.path, path).length > 0);
  if (paths.length === 0) return undefined;
  const files = paths.flatMap((path) => filesIn(folder.path, path)).filter((file) => !CACHES.test(file));
  const users = await findNewMatches(
    folder.repository,
    change,
    files.length > MAX_WRITTEN_FILES ? [] : files.flatMap(namesOf),
  );
  const isUsed = users.some((path) => !/(^|\/)\.\w*ignore$|\.md$/.test(path));
  return { kind: isUsed ? "ignored_and_used" : "ignored", paths: paths.map(showPath) };
}

function filesIn(folder: string, path: string): string[] {
  if (!path.endsWith("/") || !statOf(onDisk(folder, path.slice(0, -1)))?.isDirectory()) return [showPath(path)];
  return readdirSync(onDisk(folder, path), { withFileTypes: true, encoding: "latin1" }).flatMap((entry) =>
    filesIn(folder, path + entry.name + (entry.isDirectory() ? "/" : "")),
  );
}

/** How code may refer to a file: `src/lib/util.py` as `lib/util` or `lib.util`. */
function namesOf(file: string): string[] {
  const { dir, name, base } = parse(file);
  const parent = parse(dir).base;
  return (parent ? [`${parent}/${name}`, `${parent}.${name}`] : [base]).filter((text) => !text.includes("\n"));
}

/** Adds the tree's other links whose target names one of `links`, since they may now lead somewhere else. */
async function withLinksThrough(folder: Folder, tree: string, links: readonly string[]): Promise<string[]> {
  if (links.length === 0) return [];
  const names = new Set(links.map((path) => basename(path)));
  const others = (await listDiff(folder.repository.git, ["diff-tree", "-r", folder.repository.emptyTree, tree]))
    .filter(({ path, newMode }) => newMode === MODE.symlink && statOf(onDisk(folder.path, path))?.isSymbolicLink())
    .map(({ path }) => path)
    .filter((path) =>
      readlinkSync(onDisk(folder.path, path), "latin1")
        .split("/")
        .some((name) => names.has(name)),
    );
  return [...new Set([...links, ...others])];
}

function pointsOutside(folder: string, path: string): boolean {
  const target = readlinkSync(onDisk(folder, path), "utf8");
  // Not `join`, which would cancel a `..` against a name that may be another link.
  const place = `${dirname(showPath(path))}/${target}`;
  const existing = [place, dirname(place)].map((part) => `${folder}/${part}`).filter((part) => existsSync(part));
  // Leaving the folder counts even if the path comes back, because another clone's folder has another name.
  const places = [normalize(place), ...existing.map((part) => relative(folder, realpathSync.native(part)))];
  return isAbsolute(target) || places.some((one) => /^\.\.(\/|$)|(^|\/)\.git(\/|$)/i.test(one));
}
