import { expect, test } from "vitest";
import { openRepository } from "../../../libs/checkout/git/repository.js";
import { newGitFolder } from "../../../test/review/checkout.js";
import { findProtectedEdits } from "./protected-edits.js";

const manifest = (scripts = {}, rest = {}) =>
  JSON.stringify({ scripts: { test: "npm run unit", unit: "node ./scripts/unit.js", docs: "x", ...scripts }, ...rest });
const START = { "muster.yaml": "", "package.json": manifest(), "scripts/unit.js": "", "ci/run all.sh": "", "a.js": "" };
const NPM = { check: ["npm", "test"] };

test.each([
  ["the settings", {}, { "muster.yaml": "#" }, ["muster.yaml"]],
  ["a new workflow", {}, { ".github/workflows/x.yml": "", ".github/notes.md": "" }, [".github/workflows/x.yml"]],
  ["a script with a space in its name", { setup: ["./ci/run all.sh"] }, { "ci/run all.sh": null }, ["ci/run all.sh"]],
  ["a script inside sh -c", { check: ["sh", "-c", "true && node a.js|cat"] }, { "a.js": "1" }, ["a.js"]],
  ["a file that the check names and that is new", { check: ["test", "-e", "b.js"] }, { "b.js": "1" }, undefined],
  ["a makefile that takes precedence", { check: ["make", "test"] }, { GNUmakefile: "" }, ["GNUmakefile"]],
  ["a package script", NPM, { "package.json": manifest({ unit: "true" }) }, ["package.json"]],
  ["a new pre script", NPM, { "package.json": manifest({ pretest: "rm -r test" }) }, ["package.json"]],
  ["a file that a package script names", NPM, { "scripts/unit.js": "1" }, ["scripts/unit.js"]],
  ["the rest of package.json", NPM, { "package.json": manifest({ docs: "y" }, { version: "2" }) }, undefined],
  [
    "a list of the user's",
    { protected: ["*.js", ":!scripts"] },
    { "a.js": "1", "scripts/unit.js": "1", "muster.yaml": "#" },
    ["a.js"],
  ],
  ["an empty list", { protected: [] }, { "muster.yaml": "#" }, undefined],
])("%s", async (_name, settings, files, paths) => {
  const c = await newGitFolder();
  await c.stage(START);
  const base = await c.commit("Start");
  await c.stage(files);
  const change = { base, tree: await c.git("write-tree") };
  expect((await findProtectedEdits(await openRepository(c.root, c.env), change, settings))?.paths).toEqual(paths);
});
