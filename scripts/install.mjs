// @ts-check
// Runs `npm ci`, unless node_modules already holds what the lockfile asks for.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

// This avoids `import.meta.dirname`, so that an old Node reaches the version check below.
const root = join(dirname(fileURLToPath(import.meta.url)), "..");

/**
 * @param {string} file
 * @returns {Record<string, { version?: string, integrity?: string, optional?: boolean }>}
 */
function packagesIn(file) {
  const path = join(root, file);
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")).packages : {};
}

/** @returns {boolean} */
function isInstalled() {
  // npm writes this file last, so an install that was cut short has none.
  const installed = packagesIn("node_modules/.package-lock.json");
  return Object.entries(packagesIn("package-lock.json")).every(([path, { version, integrity, optional }]) => {
    const present = installed[path];
    if (!present) return path === "" || optional;
    return present.version === version && present.integrity === integrity && existsSync(join(root, path));
  });
}

const oldest = JSON.parse(readFileSync(join(root, "package.json"), "utf8")).engines.node.replace(">=", "");
if (process.versions.node.localeCompare(oldest, "en", { numeric: true }) < 0) {
  console.error(`Muster needs Node ${oldest} or newer, and this is ${process.versions.node}: install a newer one.`);
  process.exitCode = 1;
} else if (!isInstalled()) {
  console.error("Installing Muster's dependencies with npm ci.");
  // The build needs the development tools even where NODE_ENV is production. No dependency needs its install script.
  const args = ["ci", "--include=dev", "--include=optional", "--ignore-scripts"];
  process.exitCode = spawnSync("npm", args, { cwd: root, stdio: ["ignore", 2, 2] }).status ?? 1;
}
