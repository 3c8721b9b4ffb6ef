import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { newFolder } from "../../../test/support/folder.js";
import { replaceFileFrom } from "./replace-file.js";

/** Starts a process that writes the start of a file, and then waits. Returns a function that kills it. */
async function startWriter(path: string) {
  const contents = `
    import { replaceFileFrom } from "./replace-file.ts";
    replaceFileFrom(${JSON.stringify(path)}, (async function* () { yield "start"; console.log(); yield* process.stdin; })());`;
  const stdin = { contents, resolveDir: import.meta.dirname };
  const { outputFiles } = await build({ stdin, bundle: true, platform: "node", write: false });
  const child = spawn(process.execPath, ["-e", outputFiles[0].text]);
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child.stdout, "data");
  return async (signal: NodeJS.Signals) => {
    child.kill(signal);
    expect(await once(child, "exit")).toEqual([null, signal]);
  };
}

test.each(["SIGINT", "SIGTERM"] as const)("%s leaves no temporary file", async (signal) => {
  const folder = newFolder();
  await (await startWriter(join(folder, "backup")))(signal);
  expect(readdirSync(folder)).toEqual([]);
});

test("the next write to a folder removes the file of a killed process, and not that of a running one", async () => {
  const folder = newFolder();
  await startWriter(join(folder, "running"));
  await (await startWriter(join(folder, "monday")))("SIGKILL");
  expect(readdirSync(folder)).toHaveLength(2);
  await replaceFileFrom(join(folder, "tuesday"), Readable.from(["whole"]));
  expect(readdirSync(folder).sort()).toEqual([expect.stringMatching(/^\.running\./), "tuesday"]);
});
