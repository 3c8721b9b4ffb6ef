import { readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newFolder } from "../../../test/support/folder.js";
import { tryLock } from "./locks.js";

test("a name that a worker in another container holds is free once that has long given no sign of life", () => {
  const folder = newFolder();
  const theirs = join(folder, "t-1@elsewhere@1@a");
  writeFileSync(theirs, "");
  expect(tryLock(folder, "t-1")).toBeUndefined();

  const longAgo = new Date(Date.now() - 11 * 60_000);
  utimesSync(theirs, longAgo, longAgo);
  const unlock = tryLock(folder, "t-1");
  expect(tryLock(folder, "t-1")).toBeUndefined();
  unlock();
  expect(readdirSync(folder)).toEqual([]);
});

test("a dead worker's lock is free to the worker that has its process id, as in a restarted container", () => {
  const folder = newFolder();
  const unlockFirst = tryLock(folder, "t-1");
  const [left] = readdirSync(folder);
  unlockFirst();
  writeFileSync(join(folder, left), "");

  const unlock = tryLock(folder, "t-1");
  expect(unlock).toBeDefined();
  unlock();
  expect(readdirSync(folder)).toEqual([]);
});
