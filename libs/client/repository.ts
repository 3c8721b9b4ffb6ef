import { readOutputSync } from "../common/process.js";
import { quote, Refusal } from "../contracts/refusal.js";
import { findCheckoutRoot } from "./checkout.js";
import { repositoryInSettings } from "./settings-cache.js";

/** The two fields that name a repository in a request. */
export interface RepositoryName {
  readonly owner: string;
  readonly name: string;
}

interface RepositoryLookup {
  /** The value of `--repo`. */
  readonly flag?: string | undefined;
  readonly env: NodeJS.ProcessEnv;
  readonly cwd: string;
}

/** Splits `owner/name`. The server validates the two parts. */
export function parseRepository(text: string): RepositoryName {
  const [owner, name, ...rest] = text.trim().split("/");
  if (!owner || !name || rest.length > 0) {
    throw new Refusal("invalid_repository", `${quote(text)} is not a repository: write it as owner/name.`);
  }
  return { owner, name };
}

export function fullName({ owner, name }: RepositoryName): string {
  return `${owner}/${name}`;
}

/** The repository in use: `--repo`, then `MUSTER_REPO`, then `muster.yaml`, then the git remote. */
export async function findRepository({ flag, env, cwd }: RepositoryLookup): Promise<RepositoryName | undefined> {
  const named = flag ?? (env.MUSTER_REPO?.trim() || undefined);
  if (named !== undefined) return parseRepository(named);
  const root = findCheckoutRoot(cwd);
  const repository = await repositoryInSettings(root ?? cwd, env);
  if (repository) return parseRepository(repository);
  const remote = root && remoteAddress(root, env);
  return remote ? repositoryOfRemote(remote) : undefined;
}

/** Returns the last two path segments of an https, ssh or scp-style remote. A local path returns undefined. */
export function repositoryOfRemote(address: string): RepositoryName | undefined {
  const [, path] = /^(?:https?|ssh|git|git\+ssh):\/\/[^/]+\/(.+)$/i.exec(address) ??
    /^[^/:]{2,}:(?!\/\/)(.+)$/.exec(address) ?? [undefined, ""];
  const [name, owner] = (path ?? "")
    .replace(/(\.git)?\/*$/, "")
    .split("/")
    .reverse();
  return owner && name ? { owner, name } : undefined;
}

function remoteAddress(root: string, env: NodeJS.ProcessEnv): string | undefined {
  const listing = readOutputSync("git", ["remote", "-v"], { cwd: root, env });
  const remotes = [...listing.matchAll(/^(\S+)\t(.+) \(fetch\)/gm)];
  return (remotes.find(([, name]) => name === "origin") ?? remotes[0])?.[2];
}
