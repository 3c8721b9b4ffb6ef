import { mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "vitest";
import { newFolder } from "../../../test/support/folder.js";
import type { Backend } from "./backend.js";
import { beadsBackend } from "./beads.js";
import { markdownBackend } from "./markdown/backend.js";

function newRoot() {
  const root = newFolder();
  return (...names: string[]) => join(root, ...names);
}

test("a read of what changed notices a folder that was moved into place, and a link that was turned", async () => {
  const at = newRoot();
  for (const title of ["old", "new"]) {
    mkdirSync(at(title, "tasks"), { recursive: true });
    writeFileSync(at(title, "tasks/a.md"), `---\ntitle: ${title}\n---\n`);
    writeFileSync(at(title, "issues.jsonl"), JSON.stringify({ id: "a", title }));
  }
  symlinkSync("old", at("current"));
  // The times of a change cannot be set, so the clock has to pass them. A read allows for one that is two seconds off.
  await delay(50);
  const since = Date.now() + 2_000;
  await delay(50);
  const titles = async (backend: Backend) => {
    const found = [];
    const request = { since, resume: undefined, known: new Set(["task a"]), keepable: [] };
    for await (const { entries } of backend.read(request))
      found.push(...entries.map((entry) => ("title" in entry ? entry.title : [])));
    return found.flat();
  };
  const read = async (folder: string) => [
    await titles(markdownBackend({ path: at(folder) }, { source: "s" })),
    await titles(beadsBackend({ path: at(folder, "issues.jsonl") }, { source: "s" })),
  ];

  writeFileSync(at("old/tasks/notes.txt"), "");
  expect(await read("current")).toEqual([[], []]);
  rmSync(at("current"));
  symlinkSync("new", at("current"));
  expect(await read("current")).toEqual([["new"], ["new"]]);
  renameSync(at("old"), at("older"));
  renameSync(at("new"), at("old"));
  expect(await read("old")).toEqual([["new"], ["new"]]);
});

test.each([
  [null, "number"],
  [[{ id: 1, text: "Older" }], "number"],
  [[{ id: "c-1", text: "Newer" }], "string"],
])("beside the comments %j, one is written to a beads file once, with a %s as its id", async (comments, type) => {
  const path = newRoot()("issues.jsonl");
  writeFileSync(path, `{"id":"a","title":"a"}\n${JSON.stringify({ id: "b", title: "b", comments })}\n`);
  const comment = { id: crypto.randomUUID(), author: "admin", text: "Noted", created_at: "2026-01-01T00:00:00.000Z" };
  const backend = beadsBackend({ path }, { source: "s" });
  for (let attempt = 0; attempt < 2; attempt++) await backend.comment({ id: "a" }, comment);
  const written = JSON.parse(readFileSync(path, "utf8").split("\n")[0]).comments;
  expect(written.map(({ id, text }) => [typeof id, text])).toEqual([[type, "Noted"]]);
});
