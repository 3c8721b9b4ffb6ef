import { mkdirSync, readdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { findProgram } from "../../deploy/local/programs/find-program.js";
import { obtainProgram } from "../../deploy/local/programs/obtain-program.js";
import type { Program } from "../../deploy/local/programs/program.js";
import { newFolder } from "../support/folder.js";

const WIDGET: Program = {
  title: "Widget",
  key: "widget",
  executables: ["widget", "widget-init"],
  versionFlag: "--version",
  accepts: (major) => major >= 9,
  defaultFolders: [],
  packages: { brew: "widget", conda: "widget" },
};

function script(path: string, body: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\nPATH=/usr/bin:/bin\n${body}\n`, { mode: 0o755 });
}

function install(folder: string, version: string): string {
  for (const name of WIDGET.executables) script(join(folder, name), `echo "widget v${version}"`);
  return folder;
}

test("a link on PATH is followed to the program's companions", async () => {
  const [path, real] = [newFolder(), install(newFolder(), "9.1")];
  symlinkSync(join(real, "widget"), join(path, "widget"));
  const found = await findProgram(WIDGET, { env: { PATH: path, MUSTER_CACHE: path } });
  expect(found).toMatchObject({ folder: realpathSync(real), version: "9.1" });
});

test("a version that does not fit is passed over, and the newest in the usual places is taken", async () => {
  const root = newFolder();
  for (const major of [9, 10]) install(join(root, `widget-${major}/bin`), `${major}.0`);
  const env = { PATH: install(join(root, "old"), "8.5"), MUSTER_CACHE: root };
  const found = await findProgram({ ...WIDGET, defaultFolders: [`${root}/widget-*/bin`] }, { env });
  expect(found?.version).toBe("10.0");
});

test("starts that race all get a whole copy, and later ones fetch nothing", async () => {
  const [path, cache, original] = [newFolder(), join(newFolder(), "a cache"), install(newFolder(), "9.2")];
  script(
    join(path, "micromamba"),
    `while [ "$1" != --prefix ]; do shift; done; mkdir "$2"; cp -R '${original}' "$2/bin"`,
  );
  const said: string[] = [];
  const context = {
    env: { PATH: path, MUSTER_CACHE: cache },
    onProgress: (sentence: string) => void said.push(sentence),
  };

  const copies = await Promise.all([1, 2, 3].map(() => obtainProgram(WIDGET, context)));

  for (const { folder } of copies) expect(readdirSync(folder)).toEqual(WIDGET.executables);
  expect(said.splice(0)[0]).toContain(`Fetching Widget from conda-forge into ${cache}`);
  expect((await obtainProgram(WIDGET, context)).version).toBe("9.2");
  expect(said).toEqual([]);
});

test("a failed fetch leaves nothing behind, and gives its cause and the command that installs the program", async () => {
  const [path, cache] = [newFolder(), newFolder()];
  script(join(path, "micromamba"), "echo 'error: no network' >&2; exit 1");
  script(join(path, "brew"), "");
  await expect(
    obtainProgram(WIDGET, { env: { PATH: path, MUSTER_CACHE: cache }, onProgress: () => {} }),
  ).rejects.toThrow(
    'Widget is not installed and could not be fetched (conda-forge: error: no network): run "brew install widget".',
  );
  expect(readdirSync(cache)).toEqual([]);
});
