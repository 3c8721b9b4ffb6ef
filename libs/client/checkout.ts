import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Refusal } from "../contracts/refusal.js";
import type { CheckoutSettings } from "../domain/settings/checkout-settings.js";

export const SETTINGS_FILE = "muster.yaml";

const ONLY_REPOSITORY = /^repository: (\w[\w.-]*\/[\w.-]+)\r?\n?$/;

/** Returns the root of the git checkout that contains `folder`, without starting git. */
export function findCheckoutRoot(folder: string): string | undefined {
  for (let at = resolve(folder); ; at = dirname(at)) {
    if (existsSync(join(at, ".git"))) return at;
    if (dirname(at) === at) return undefined;
  }
}

/** Reads the `muster.yaml` in `root`. A missing file counts as empty. */
export async function readCheckoutSettings(root: string): Promise<CheckoutSettings> {
  const path = join(root, SETTINGS_FILE);
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (code === "ENOENT") return {};
    throw new Refusal("invalid_argument", `${path} cannot be read (${code}): fix it, or pass --repo.`, {}, { cause });
  }
  // A file with only this one line is read without a parser, which would double a command's time.
  const [, repository] = ONLY_REPOSITORY.exec(bytes.toString()) ?? [];
  if (repository) return { repository };
  const { parseCheckoutSettings } = await import("../domain/settings/checkout-settings.js");
  return parseCheckoutSettings(path, bytes);
}
