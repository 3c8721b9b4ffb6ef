#!/usr/bin/env node
/**
 * The entry point of the `muster` command. Loading and compiling code takes longer than a call to the server, so this
 * file is built as CommonJS and runs the commands in `precompiled/` from V8's code cache. All others go to `main.ts`.
 */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";
import type { CommandSet } from "./precompiled/command-set.js";

/** Set by the build. Each file is a function that takes `require` and `module`. */
declare const BUNDLES: readonly { file: string; firstWords: CommandSet["firstWords"] }[];

function load(filename: string): CommandSet {
  const loaded = { exports: {} as { default: CommandSet } };
  // Another version of Node ignores the compiled code, and compiles the source.
  const cachedData = readFileSync(`${filename}.compiled`);
  new Script(readFileSync(filename, "utf8"), { filename, cachedData }).runInThisContext()(require, loaded);
  return loaded.exports.default;
}

const argv = process.argv.slice(2);
const bundle = BUNDLES.find(({ firstWords }) => firstWords.includes(argv[0] ?? ""));
if (bundle) {
  const running = load(join(__dirname, bundle.file)).run(argv);
  void running.then((code) => (process.exitCode = code));
} else void import("./main.js");
