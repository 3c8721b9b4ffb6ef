import { readFileSync } from "node:fs";
import { join } from "node:path";
import { musterHome } from "../common/home.js";
import { VERSION } from "../contracts/version.js";
import { readCheckoutSettings, SETTINGS_FILE } from "./checkout.js";

/** A `muster.yaml` that this version has already validated, and the repository that it names. */
interface CacheEntry {
  readonly version: string;
  readonly bytes: string;
  readonly repository?: string | undefined;
}

const MAX_ENTRIES = 8;
const MAX_FILE_BYTES = 16 * 1024;

/**
 * Returns the repository that the `muster.yaml` in `root` names. Loading the YAML parser would double a command's time,
 * so the result is cached in `MUSTER_HOME` for the last few files, by their content.
 */
export async function repositoryInSettings(root: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const cacheFile = join(musterHome(env), "checked-settings.json");
  const read = (): string | undefined => ignoreErrors(() => readFileSync(join(root, SETTINGS_FILE), "latin1"));
  const bytes = read();
  if (bytes === undefined || bytes.length > MAX_FILE_BYTES) return (await readCheckoutSettings(root)).repository;

  const isCurrent = ({ version }: CacheEntry): boolean => version === VERSION;
  const entries = ignoreErrors<CacheEntry[]>(() => JSON.parse(readFileSync(cacheFile, "utf8")).filter(isCurrent)) ?? [];
  const known = entries.find((one) => one.bytes === bytes);
  if (known) return known.repository;

  const { repository } = await readCheckoutSettings(root);
  const { replaceFile } = await import("../common/files/replace-file.js");
  const newest = [{ version: VERSION, bytes, repository }, ...entries].slice(0, MAX_ENTRIES);
  if (read() === bytes) ignoreErrors(() => replaceFile(cacheFile, JSON.stringify(newest), 0o600));
  return repository;
}

/** The cache only saves time, so a cache error must not fail a command. */
function ignoreErrors<Result>(step: () => Result): Result | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}
