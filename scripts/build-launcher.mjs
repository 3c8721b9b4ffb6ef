// @ts-check
// Bundles each set of commands in deploy/local/precompiled into one precompiled file, and the launcher that runs them.
import { createHash } from "node:crypto";
import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import { runInThisContext, Script } from "node:vm";
import { build } from "esbuild";

/** The packages that are bundled into each set. Other packages stay external, and are loaded only when needed. */
const INLINED_BY_SET = {
  everyday: ["commander", "get-east-asian-width", "p-retry"],
  review: ["commander", "get-east-asian-width", "p-retry", "yaml", "zod"],
};

/** The sources that only these bundles have. All their other sources are inputs of the main bundle too. */
export const LAUNCHER_SOURCES = [
  "scripts/build-launcher.mjs",
  "deploy/local/launcher.ts",
  ...["command-set", ...Object.keys(INLINED_BY_SET)].map((name) => `deploy/local/precompiled/${name}.ts`),
];

/**
 * @param {string} source
 * @returns {Buffer}
 */
function compile(source) {
  // V8 normally compiles a function on its first call. A code cache is valid only under the same flags, so the flag is
  // restored before the cache is created.
  setFlagsFromString("--no-lazy");
  const script = new Script(source);
  setFlagsFromString("--lazy");
  return script.createCachedData();
}

/**
 * @param {string} source
 * @returns {string[]}
 */
function firstWordsOf(source) {
  const loaded = { exports: { default: { firstWords: [] } } };
  runInThisContext(source)(createRequire(import.meta.url), loaded);
  return loaded.exports.default.firstWords;
}

/**
 * @param {string} root
 * @param {string[]} packages The project's dependencies.
 * @returns {Promise<Record<string, string | Uint8Array>>} Files by their path in the project, the launcher last.
 */
export async function buildLauncher(root, packages) {
  /** @param {import("esbuild").BuildOptions} options */
  const bundle = async (options) => {
    const shared = { absWorkingDir: root, bundle: true, target: "node20" };
    const built = await build({ ...shared, ...options, format: "cjs", platform: "node", write: false });
    return built.outputFiles[0]?.text ?? "";
  };
  /** @type {Record<string, string | Uint8Array>} */
  const files = {};
  const bundles = [];
  for (const [set, inlined] of Object.entries(INLINED_BY_SET)) {
    const source = await bundle({
      entryPoints: [`deploy/local/precompiled/${set}.ts`],
      external: packages.filter((name) => !inlined.includes(name)),
      minifyWhitespace: true,
      // A script has no loader for `import()`.
      supported: { "dynamic-import": false },
      banner: { js: '(function (require, module) { "use strict";' },
      footer: { js: "})" },
    });
    // V8 accepts a code cache for any source of the same length, so the file's name includes a hash of the source.
    const file = `chunks/${set}-${createHash("sha256").update(source).digest("hex").slice(0, 8)}.cjs`;
    files[`dist/${file}`] = source;
    files[`dist/${file}.compiled`] = compile(source);
    bundles.push({ file, firstWords: firstWordsOf(source) });
  }
  const launcher = await bundle({
    entryPoints: ["deploy/local/launcher.ts"],
    define: { BUNDLES: JSON.stringify(bundles) },
    plugins: [
      {
        name: "main",
        setup: ({ onResolve }) =>
          onResolve({ filter: /^\.\/main\.js$/ }, () => ({ path: "./muster.js", external: true })),
      },
    ],
  });
  return { ...files, "dist/muster.cjs": launcher };
}
