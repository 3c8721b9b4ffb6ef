// Installs Muster outside the checkout from its packed file and its git URL, and uses it: npm run check:package
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { runOrThrow } from "../../deploy/local/programs/run-program.js";
import { downloadEnv, PROJECT_ROOT } from "../support/cli.js";
import { useInstalled } from "./use-installed.js";

const { devDependencies } = JSON.parse(readFileSync(join(PROJECT_ROOT, "package.json"), "utf8"));
const COMPILER = ["typescript", "@types/node"].map((name) => `${name}@${devDependencies[name]}`);
const INSTALL = ["install", "--no-audit", "--no-fund", "--prefer-offline"];

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "muster-package-")));
// The checkout's own programs, which `npm run` puts on PATH, must not make up for what the package lacks.
const PATH = process.env.PATH.split(":").filter((folder) => !folder.includes("node_modules"));
const env = { ...downloadEnv(), PATH: PATH.join(":") };
const run = (cwd: string, program: string, ...args: string[]) => runOrThrow(program, args, { cwd, env });

async function check(way: string, from: string, { global = false } = {}): Promise<void> {
  const started = Date.now();
  const folder = join(scratch, way.replace(/\W+/g, "-"));
  mkdirSync(folder);
  try {
    if (global) {
      await run(folder, "npm", ...INSTALL, "--global", "--prefix", folder, from);
      await useInstalled({ folder, env, muster: join(folder, "bin/muster"), withClient: false });
    } else {
      writeFileSync(join(folder, "package.json"), JSON.stringify({ name: "app", private: true, type: "module" }));
      await run(folder, "npm", ...INSTALL, from, ...COMPILER);
      await useInstalled({ folder, env, muster: join(folder, "node_modules/.bin/muster"), withClient: true });
    }
    console.log(`ok    ${way} (${Math.round((Date.now() - started) / 1000)} s)`);
  } catch (error) {
    console.log(`FAIL  ${way}`, error);
    process.exitCode = 1;
  }
}

try {
  const packed = await run(PROJECT_ROOT, "npm", "pack", "--silent", "--pack-destination", scratch);
  const file = join(scratch, packed.trim().split("\n").at(-1));
  const commit = (await run(PROJECT_ROOT, "git", "rev-parse", "HEAD")).trim();
  await check("the packed file", file);
  await check("the packed file, globally", file, { global: true });
  await check("a git URL", `git+${pathToFileURL(PROJECT_ROOT)}#${commit}`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
