import { lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newFolder } from "../../../test/support/folder.js";
import { writeOutputFile } from "./write-output-file.js";

function oldFile() {
  const folder = newFolder();
  const file = join(folder, "issues.jsonl");
  writeFileSync(file, "old", { mode: 0o600 });
  return { folder, file };
}

test("a failure half-way leaves the old file, and nothing beside it", async () => {
  const { folder, file } = oldFile();
  async function* content() {
    yield "new";
    throw new Error("the server went away");
  }
  await expect(writeOutputFile(file, content())).rejects.toThrow("went away");
  expect(readFileSync(file, "utf8")).toBe("old");
  expect(readdirSync(folder)).toEqual(["issues.jsonl"]);
});

test("a link stays a link, and the file keeps its mode", async () => {
  const { folder, file } = oldFile();
  const link = join(folder, "link");
  symlinkSync(file, link);
  await writeOutputFile(link, ["a", "b"]);
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect([readFileSync(file, "utf8"), statSync(file).mode & 0o777]).toEqual(["ab", 0o600]);
});

test("a folder, and a path in a missing one, are refused", async () => {
  const { folder } = oldFile();
  await expect(writeOutputFile(folder, [])).rejects.toThrow("is not a plain file");
  await expect(writeOutputFile(join(folder, "no/file"), [])).rejects.toThrow("no such file or folder");
});
