import { existsSync, lstatSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newGitFolder } from "../../../test/review/checkout.js";
import { newFolder } from "../../../test/support/folder.js";
import { asksToAmend } from "./amending.js";
import { changedFiles, readPatches } from "./changes.js";
import { openRepository, stagedTree } from "./repository.js";
import { writeSnapshot } from "./snapshot.js";

test("no attribute, driver, setting, byte or name keeps content out of a patch", async () => {
  const c = await newGitFolder();
  await c.stage({ "src/link": "was a file\n", "src/old.png": "\0image" });
  const base = await c.commit("Start");
  await c.git("config", "diff.quiet.textconv", "true");
  await c.git("config", "diff.external", "true");
  rmSync(join(c.root, "src/link"));
  symlinkSync("target", join(c.root, "src/link"));
  rmSync(join(c.root, "src/old.png"));
  for (const byte of [0xfe, 0xff])
    writeFileSync(Buffer.concat([Buffer.from(`${c.root}/src/`), Buffer.of(byte)]), `byte ${byte}\n`);
  await c.stage({
    ".gitattributes": "*.js -diff\n*.py diff=quiet\n",
    "src/nul.js": "\0evil()\n",
    "src/quiet.py": "hidden()\n",
    "src/latin.txt": Buffer.from("caf\xe9 \xc3\xa9\n", "latin1"),
    "src/bidi.ts": "a\u202eb\rdiff --git a/x b/x\n",
    "src/new\nline ü.ts": "diff --git a/y b/y\n",
    "src/real.png": "\x89PNG\0pixels",
    "src/script.png": "run()\n",
    "src/old.png/inside.ts": "inside\n",
    "src/empty": "",
  });
  const repository = await openRepository(join(c.root, "src"), { ...c.env, GIT_LITERAL_PATHSPECS: "1" });
  const change = { base, tree: await stagedTree(repository) };
  const files = await changedFiles(repository, change, ["src/**"]);
  const patches = Object.fromEntries(await readPatches(repository, change, ["src/**"], files, 100_000));
  const has = (text) => expect.stringContaining(text);
  expect(patches).toEqual({
    "src/link": expect.stringMatching(/-was a file[\s\S]*\+target/),
    "src/nul.js": has("+\\x00evil()"),
    "src/quiet.py": has("+hidden()"),
    "src/latin.txt": has("+caf\\xe9 é"),
    "src/bidi.ts": has("+a\\xe2\\x80\\xaeb\\x0ddiff"),
    "src/new\nline ü.ts": has("+diff --git a/y b/y"),
    "src/real.png": has("Binary media file added"),
    "src/script.png": has("+run()"),
    "src/old.png": has("-\\x00image"),
    "src/old.png/inside.ts": has("+inside"),
    "src/empty": has("new file mode"),
    '"src/\\xfe"': has("+byte 254"),
    '"src/\\xff"': has("+byte 255"),
  });
  await expect(readPatches(repository, change, ["src/**"], files, 100)).rejects.toMatchObject({ reason: "too_large" });
});

test("a snapshot has each blob's own bytes, runs no filter, and holds no link", async () => {
  const [c, folder] = [await newGitFolder(), newFolder()];
  symlinkSync(join(c.folder, "outside"), join(c.root, "link"));
  await c.stage({ ".gitattributes": "a filter=spy eol=crlf ident export-ignore\n", a: "$Id$\n" });
  const config = join(c.folder, "config");
  writeFileSync(config, `[filter "spy"]\n\tsmudge = touch '${c.folder}/ran'\n`);
  const repository = await openRepository(c.root, { ...c.env, GIT_CONFIG_GLOBAL: config });
  await writeSnapshot(repository, { base: repository.emptyTree, tree: await stagedTree(repository) }, folder);
  expect(readFileSync(join(folder, "a"), "utf8")).toBe("$Id$\n");
  expect([lstatSync(join(folder, "link")).isFile(), existsSync(join(c.folder, "ran"))]).toEqual([true, false]);
  expect(await c.git("-C", folder, "status", "--short")).toBe("A  .gitattributes\nA  a\nA  link");
});

test.each([
  ["git -C x commit -a --amend -m x", true],
  ["git commit --amen", true],
  ["git commit -am --amend", false],
  ["git commit --amend --no-amend", false],
  ["git commit -- --amend", false],
  ["git merge --amend", false],
])("%s amends: %s", (line, amends) => expect(asksToAmend(line.split(" "))).toBe(amends));
