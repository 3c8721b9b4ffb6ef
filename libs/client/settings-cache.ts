import { readFileSync } from "node:fs";
import { join } from "node:path";
import { musterHome } from "../common/home.js";
import { VERSION } from "../contracts/version.js";
import { readCheckoutSettings, SETTINGS_FILE } from "./checkout.js";

/** A `muster.yaml` that this version has read whole and found sound, and the repository that it names. */
interface Checked {
  readonly version: string;
  readonly bytes: string;
  readonly repository?: string | undefined;
}

const MOST_KEPT = 8;
const LARGEST_KEPT = 16 * 1024;

/**
 * The repository that the `muster.yaml` in `root` names. Loading the parser would double a command's time, so the home,
 * if there is one, keeps the answer for the last few files. Any change to a file has it checked again.
 */
export async function repositoryInSettings(root: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const memory = join(musterHome(env), "checked-settings.json");
  const read = (): string | undefined => unlessFailing(() => readFileSync(join(root, SETTINGS_FILE), "latin1"));
  const bytes = read();
  if (bytes === undefined || bytes.length > LARGEST_KEPT) return (await readCheckoutSettings(root)).repository;

  const isCurrent = ({ version }: Checked): boolean => version === VERSION;
  const kept = unlessFailing<Checked[]>(() => JSON.parse(readFileSync(memory, "utf8")).filter(isCurrent)) ?? [];
  const known = kept.find((one) => one.bytes === bytes);
  if (known) return known.repository;

  const { repository } = await readCheckoutSettings(root);
  const { replaceFile } = await import("../common/files/replace-file.js");
  const newest = [{ version: VERSION, bytes, repository }, ...kept].slice(0, MOST_KEPT);
  if (read() === bytes) unlessFailing(() => replaceFile(memory, JSON.stringify(newest), 0o600));
  return repository;
}

/** The memory only saves time, so nothing that goes wrong with it may stop a command. */
function unlessFailing<Result>(step: () => Result): Result | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}
