// @ts-check
// Bundles the `muster` command and the board into dist/, unless that is up to date.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { build } from "esbuild";
import { buildLauncher, LAUNCHER_SOURCES } from "./build-launcher.mjs";

const root = join(import.meta.dirname, "..");
const entries = ["dist/muster.js", "dist/muster.cjs"].map((path) => join(root, path));
const chunks = join(root, "dist/chunks");
const stamp = join(root, "node_modules/.cache/muster-build.json");

/** These packages are bundled, because client commands use them and one file loads much faster than many. */
const INLINED = ["commander", "get-east-asian-width", "p-retry", "yaml"];
/** Some bundled packages are CommonJS, and require Node's own modules. */
const REQUIRE_BUILTINS = "const require = (name) => process.getBuiltinModule(name);";
/** A process that started from an earlier build may still load its chunks. */
const KEEP_OLD_CHUNKS_MS = 24 * 60 * 60 * 1000;

/**
 * @param {string} path
 * @returns {number | undefined}
 */
function changedAt(path) {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs;
}

/** @returns {boolean} */
function isCurrent() {
  if (!existsSync(stamp)) return false;
  /** @type {{ startedAt: number, inputs: string[], outputs: string[] }} */
  const { startedAt, inputs, outputs } = JSON.parse(readFileSync(stamp, "utf8"));
  return (
    inputs.every((path) => (changedAt(join(root, path)) ?? Infinity) < startedAt) &&
    outputs.every((path) => existsSync(join(root, path)))
  );
}

/**
 * @param {string} path
 * @param {string | Uint8Array} content
 * @returns {void}
 */
function replaceFile(path, content) {
  const draft = `${path}.${randomUUID()}.tmp`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(draft, content, { mode: entries.includes(path) ? 0o755 : 0o644 });
  renameSync(draft, path);
}

/** @returns {Promise<import("esbuild").BuildResult<{ write: false, metafile: true }>>} */
function bundleBoard() {
  const source = "services/gateway/board";
  return build({
    absWorkingDir: root,
    entryPoints: { app: `${source}/main.tsx`, index: `${source}/index.html`, icon: `${source}/icon.svg` },
    outdir: "dist/board",
    assetNames: "[name]",
    chunkNames: "[name]-[hash]",
    splitting: true,
    loader: { ".html": "copy", ".svg": "copy", ".woff2": "file" },
    bundle: true,
    minify: true,
    format: "esm",
    jsx: "automatic",
    target: ["chrome120", "firefox121", "safari17.4"],
    write: false,
    metafile: true,
    logLevel: "error",
  });
}

/**
 * The sandbox's launcher starts once for each confined command, so its library is bundled too.
 *
 * @returns {Promise<import("esbuild").BuildResult<{ write: false, metafile: true }>>}
 */
function bundleSandbox() {
  return build({
    absWorkingDir: root,
    entryPoints: { sandbox: "libs/checkout/sandbox/launcher.ts" },
    outdir: "dist",
    bundle: true,
    minifyWhitespace: true,
    format: "esm",
    platform: "node",
    target: "node20",
    banner: { js: REQUIRE_BUILTINS },
    write: false,
    metafile: true,
    logLevel: "error",
  });
}

/** @returns {Promise<void>} */
async function bundle() {
  const startedAt = Date.now();
  const { dependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: { muster: "deploy/local/main.ts", client: "libs/client/index.ts" },
    outdir: "dist",
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    external: Object.keys(dependencies).filter((name) => !INLINED.includes(name)),
    banner: { js: REQUIRE_BUILTINS },
    write: false,
    metafile: true,
    logLevel: "error",
  });
  const [board, sandbox] = await Promise.all([bundleBoard(), bundleSandbox()]);
  for (const { path, contents } of [...board.outputFiles, ...sandbox.outputFiles]) replaceFile(path, contents);
  for (const name of readdirSync(join(root, "dist/board"))) {
    const isStale = /\.(js|css)$/.test(name) && !board.outputFiles.some(({ path }) => basename(path) === name);
    if (isStale) rmSync(join(root, "dist/board", name), { force: true });
  }
  // Chunks have content hashes in their names and are written first, so a command never sees a partial build.
  const isChunk = (/** @type {{ path: string }} */ { path }) => Number(dirname(path) === chunks);
  for (const { path, contents } of outputFiles.toSorted((a, b) => isChunk(b) - isChunk(a))) replaceFile(path, contents);
  const launcher = await buildLauncher(root, Object.keys(dependencies));
  for (const [path, contents] of Object.entries(launcher)) replaceFile(join(root, path), contents);
  for (const path of readdirSync(chunks).map((name) => join(chunks, name))) {
    if ((changedAt(path) ?? startedAt) < startedAt - KEEP_OLD_CHUNKS_MS) rmSync(path, { force: true });
  }
  const sources = Object.keys({ ...metafile.inputs, ...board.metafile.inputs, ...sandbox.metafile.inputs }).map(
    (path) => path.replace(/ with \{.*$/, ""),
  );
  const inputs = [...sources, "package.json", "scripts/build.mjs", ...LAUNCHER_SOURCES];
  const outputs = Object.keys({
    ...metafile.outputs,
    ...launcher,
    ...board.metafile.outputs,
    ...sandbox.metafile.outputs,
  });
  // `.npmignore` keeps the chunks of earlier builds out of a package.
  const current = outputs.filter((path) => path.startsWith("dist/chunks/")).map((path) => `!${basename(path)}\n`);
  replaceFile(join(chunks, ".npmignore"), `*\n${current.join("")}`);
  replaceFile(stamp, JSON.stringify({ startedAt, inputs, outputs }));
}

if (!isCurrent()) await bundle();
