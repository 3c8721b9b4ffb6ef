import { expect, test } from "vitest";
import { openRepository } from "../../../libs/checkout/git/repository.js";
import { newGitFolder } from "../../../test/review/checkout.js";
import { findProtectedEdits } from "./protected-edits.js";

const manifest = (scripts = {}, rest = {}) =>
  JSON.stringify({ scripts: { test: "npm run unit", unit: "node ./scripts/unit.js", docs: "x", ...scripts }, ...rest });
const LFS = "*.bin filter=lfs -text\n";
const START = {
  "muster.yaml": "",
  "package.json": manifest(),
  "scripts/unit.js": "",
  "ci/run all.sh": "",
  "a.js": "",
  "web/package.json": manifest(),
  "web/check.sh": "",
  ".gitattributes": LFS,
};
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
  [
    "a script in another folder",
    { check: ["sh", "-c", "cd web && ./check.sh"] },
    { "web/check.sh": "1" },
    ["web/check.sh"],
  ],
  ["a makefile in another folder", { check: ["make", "-C", "web"] }, { "web/Makefile": "" }, ["web/Makefile"]],
  [
    "a package in another folder",
    { check: ["npm", "test", "--prefix=web"] },
    { "web/package.json": manifest({ unit: "true" }) },
    ["web/package.json"],
  ],
  ["an install script", { setup: ["npm", "ci"] }, { "package.json": manifest({ postinstall: "x" }) }, ["package.json"]],
  ["npm's settings", NPM, { ".npmrc": "script-shell=/bin/true" }, [".npmrc"]],
  ["a filter that is lost", { protected: ["x"] }, { ".gitattributes": "*.sh eol=lf" }, [".gitattributes"]],
  ["a filter that is switched off", {}, { "web/.gitattributes": "* -filter\r\n" }, ["web/.gitattributes"]],
  ["a new filter", {}, { ".gitattributes": `*.psd filter=lfs\n${LFS}*.sh eol=lf` }, undefined],
  ["the Git LFS server", {}, { ".lfsconfig": "[lfs]\nurl = file:///tmp" }, [".lfsconfig"]],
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
