import { randomUUID } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { cacheFolder, findProgram, findUnpacked, type SearchContext } from "./find-program.js";
import { installCommand, type PackageSource, packageSources } from "./package-sources.js";
import type { Installation, Program } from "./program.js";

export interface FetchContext extends SearchContext {
  /** Called with a message for the user before a slow step. */
  onProgress(message: string): void;
  readonly signal?: AbortSignal | undefined;
}

/** Finds a program, or downloads it into the cache. If both fail, the error names the command that installs it. */
export async function obtainProgram(program: Program, context: FetchContext): Promise<Installation> {
  const present = await findProgram(program, context);
  if (present) return present;
  const failures: string[] = [];
  for (const source of packageSources(program, context.env)) {
    context.onProgress(
      `Fetching ${program.title} from ${source.title} into ${cacheFolder(context.env)}. This happens once.`,
    );
    try {
      return await fetchIntoCache(program, source, context);
    } catch (error) {
      context.signal?.throwIfAborted();
      failures.push(`${source.title}: ${(error as Error).message}`);
    }
  }
  const attempts = failures.length > 0 ? ` and could not be fetched (${failures.join("; ")})` : "";
  const message = `${program.title} is not installed${attempts}: run "${installCommand(program, context.env)}".`;
  throw new Refusal("unavailable", message, { program: program.key });
}

/**
 * Each download goes into a new folder, and a symbolic link then makes that the cached copy. So concurrent starts never
 * see a partial copy, and a conda environment, which cannot be moved, stays where it was created.
 */
async function fetchIntoCache(program: Program, source: PackageSource, context: FetchContext): Promise<Installation> {
  const cache = cacheFolder(context.env);
  const root = join(cache, `${program.key}.${randomUUID().slice(0, 8)}`);
  const scratch = `${root}.tmp`;
  if (!existsSync(cache)) {
    mkdirSync(cache, { recursive: true });
    chmodSync(cache, 0o755);
  }
  mkdirSync(scratch);
  try {
    await source.unpack(root, scratch, context.signal);
    chmodSync(root, 0o755);
    const fetched = await findUnpacked(program, root, context);
    if (!fetched) throw new Error(await whyUnusable(program, root, context));
    const link = join(cache, `${program.key}-${fetched.version}`);
    const existing = await findUnpacked(program, link, context);
    if (existing) {
      rmSync(root, { recursive: true });
      return existing;
    }
    symlinkSync(basename(root), join(scratch, "link"));
    renameSync(join(scratch, "link"), link);
    return fetched;
  } catch (error) {
    rmSync(root, { recursive: true, force: true });
    throw error;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function whyUnusable(program: Program, root: string, { env, account }: SearchContext): Promise<string> {
  return account && (await findUnpacked(program, root, { env }))
    ? "the unprivileged user who runs it cannot enter the cache, so set MUSTER_CACHE to a folder open to all"
    : "its version does not fit, or it does not run here";
}
