// @ts-check
// Runs a TypeScript program of the checkout, such as a benchmark: node scripts/run-typescript.mjs FILE [ARGUMENT]...
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const [entry = ""] = process.argv.splice(2, 1);
// The bundle goes two levels below the root, because code in test/support finds the root relative to itself.
const outfile = join(import.meta.dirname, "../node_modules/.cache", `${basename(entry, ".ts")}.mjs`);
await build({ entryPoints: [entry], outfile, bundle: true, platform: "node", format: "esm", packages: "external" });
await import(pathToFileURL(outfile).href);
