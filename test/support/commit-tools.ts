import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "../../deploy/local/programs/find-program.js";
import { runOrThrow } from "../../deploy/local/programs/run-program.js";
import { orSkip } from "./tool.js";

const HUSKY = "9.1.7";
const COMMITLINT = "19.8.1";

/** Returns a `node_modules` folder with husky and commitlint, or undefined if the tests that need it are to be skipped. */
export function findCommitTools(): Promise<string | undefined> {
  return orSkip("husky and commitlint", install());
}

async function install(): Promise<string> {
  const cache = cacheFolder(process.env);
  const folder = join(cache, `husky-${HUSKY}-commitlint-${COMMITLINT}`);
  if (!existsSync(folder)) {
    mkdirSync(cache, { recursive: true, mode: 0o755 });
    const cwd = mkdtempSync(`${folder}.`);
    try {
      writeFileSync(join(cwd, "package.json"), "{}");
      const pins = [`husky@${HUSKY}`, `@commitlint/cli@${COMMITLINT}`, `@commitlint/config-conventional@${COMMITLINT}`];
      await runOrThrow("npm", ["install", "--ignore-scripts", "--no-audit", ...pins], { cwd });
      renameSync(cwd, folder);
    } finally {
      rmSync(cwd, { recursive: true, force: true });
    }
  }
  return join(folder, "node_modules");
}
