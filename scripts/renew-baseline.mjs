// @ts-check
// Records proto/ as the released contracts, which `buf breaking` checks later changes against. Run it at each release.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";

const root = join(import.meta.dirname, "..");
const BASELINE = ".ci/released-contracts.binpb";

/**
 * @param {string[]} args
 * @returns {boolean}
 */
function buf(...args) {
  return spawnSync(join(root, "node_modules/.bin/buf"), args, { cwd: root, stdio: "inherit" }).status === 0;
}

const mustAgree = existsSync(join(root, BASELINE)) && !process.argv.includes("--force");
if (mustAgree && !buf("breaking", "--against", BASELINE)) {
  console.error("These changes break the released contracts: undo them, or pass --force if they were never released.");
  process.exit(1);
}
if (!buf("build", "--exclude-source-info", "--output", BASELINE)) process.exit(1);
console.log(`Wrote ${BASELINE}.`);
