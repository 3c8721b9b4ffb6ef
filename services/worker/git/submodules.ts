import { existsSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import type { Git } from "../../../libs/checkout/git/git.js";
import { findCommit } from "../../../libs/checkout/git/repository.js";
import { REMOTE_BRANCHES, Remote } from "./remote.js";
import { retryGit } from "./retry-git.js";
import { configValue, readConfig } from "./user-checkout.js";

/** An entry of `.gitmodules`. */
export interface Submodule {
  readonly name: string;
  readonly url: string;
  /** `update = none`, there or in the user's settings. */
  readonly isSkipped: boolean;
}

/** Parses the text of a `.gitmodules`, by path. */
export async function readSubmodules(git: Git, text: string, { mirror }: Remote): Promise<Map<string, Submodule>> {
  const config = text ? await readConfig(git, text) : [];
  const entries = config.flatMap(([key, path]): [string, Submodule][] => {
    const name = /^submodule\.(.+)\.path$/s.exec(key)?.[1];
    const url = configValue(config, `submodule.${name}.url`);
    const isSkipped = configValue([...config, ...mirror.user.config], `submodule.${name}.update`) === "none";
    return name && url ? [[Buffer.from(path).toString("latin1"), { name, url, isSkipped }]] : [];
  });
  return new Map(entries);
}

/** Resolves a URL that starts with `./` or `../` against the parent's, as git does. */
export function resolveUrl(url: string, parentUrl: string): string {
  let [parent, rest, separator] = [parentUrl.replace(/\/+$/, ""), url, "/"];
  if (!/^\.\.?\//.test(url)) return url;
  for (let step = /^\.\.?\//.exec(rest); step; step = /^\.\.?\//.exec(rest)) {
    rest = rest.slice(step[0].length);
    if (step[0] === "../") [, parent = "", separator = "/"] = /^(.*)([/:])[^/:]*$/s.exec(parent) ?? [];
  }
  return parent + separator + rest;
}

/** Whether a URL names a folder of this machine. */
export function isLocalUrl(url: string): boolean {
  return url.startsWith("file:") || !/^[^/]+:/.test(url);
}

/** @param isNew The change under way has added the submodule or changed its URL, so the user's settings do not apply. */
export async function openSubmoduleRemote(parent: Remote, { name, url }: Submodule, isNew: boolean): Promise<Remote> {
  const { user } = parent.mirror;
  const parentUrl = await parent.url();
  const own = isNew || !isTopLevel(parent) ? undefined : configValue(user.config, `submodule.${name}.url`);
  const address =
    own ??
    resolveUrl(
      url,
      isLocalUrl(parentUrl) && !parentUrl.startsWith("file:") && !isAbsolute(parentUrl)
        ? resolve(user.root, parentUrl)
        : parentUrl,
    );
  const gitDir = join(user.commonDir, "modules", name);
  const clone = own && existsSync(gitDir) ? { gitDir, branches: REMOTE_BRANCHES } : undefined;
  return Remote.open(parent.mirror.siblingFor(address), user, address, clone);
}

/** Makes sure that the mirror has a commit which a published tree refers to. */
export async function fetchRecorded(remote: Remote, commit: string, signal?: AbortSignal): Promise<void> {
  const isThere = (): Promise<string | undefined> => findCommit(remote.mirror.repository(), commit);
  if (!(await isThere())) await retryGit(() => remote.fetchBranches(["*"], signal), signal);
  if (!(await isThere())) await remote.fetchCommit(commit, signal);
}

/** Whether a fresh clone of the submodule has this commit. */
export async function isPublished(remote: Remote, commit: string, signal?: AbortSignal): Promise<boolean> {
  await retryGit(() => remote.fetchBranches(["*"], signal), signal);
  const repository = remote.mirror.repository();
  if (!(await findCommit(repository, commit))) return false;
  return (await repository.git.text(["for-each-ref", "--count=1", "--contains", commit])) !== "";
}

function isTopLevel({ mirror }: Remote): boolean {
  return mirror.path.endsWith("/main.git");
}
