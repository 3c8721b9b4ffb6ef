import { chmodSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "../../../deploy/local/programs/find-program.js";
import { runOrThrow } from "../../../deploy/local/programs/run-program.js";
import { TESTED } from "../../../libs/checkout/runners/tested-versions.js";

const PINS = Object.values(TESTED).map((program) => `${program.package}@${program.version}`);

/** The folder with the commands of the pinned agent programs. They are fetched from npm into the cache if need be. */
export async function obtainAgents(): Promise<string> {
  const cache = cacheFolder(process.env);
  const folder = join(
    cache,
    `agents-${Object.values(TESTED)
      .map(({ version }) => version)
      .join("-")}`,
  );
  if (!existsSync(folder)) {
    console.error(`Fetching ${PINS.join(", ")} into ${cache}. This happens once.`);
    mkdirSync(cache, { recursive: true, mode: 0o755 });
    const cwd = mkdtempSync(`${folder}.`);
    try {
      writeFileSync(join(cwd, "package.json"), "{}");
      await runOrThrow("npm", ["install", "--ignore-scripts", "--no-audit", "--include=optional", ...PINS], { cwd });
      // Only these two need their scripts, which put a binary in place. Others would download or compile something.
      // A script may start its program, which must not see the user's home or keys.
      const env = { PATH: process.env.PATH, HOME: mkdtempSync(join(cwd, "home-")) };
      const packages = [TESTED.claude.package, TESTED.opencode.package];
      await runOrThrow("npm", ["rebuild", "--no-update-notifier", ...packages], { cwd, env });
      chmodSync(cwd, 0o755);
      if (!existsSync(folder)) renameSync(cwd, folder);
    } finally {
      rmSync(cwd, { recursive: true, force: true });
    }
  }
  return join(folder, "node_modules/.bin");
}
