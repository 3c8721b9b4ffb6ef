import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { builtCli, PROJECT_ROOT } from "../support/cli.js";
import { newFolder } from "../support/folder.js";

const IMPORTS = [
  ["services/a/one.ts", "services/b/service.ts", "service-imports-service"],
  ["libs/x/two.ts", "services/b/service.ts", "library-imports-service"],
  ["scripts/three.ts", "services/b/service.ts", "services-assembled-elsewhere"],
  ["deploy/local/four.ts", "services/b/inner.ts", "deploy-reaches-into-service"],
  ["libs/x/five.ts", "deploy/local/target.ts", "imports-deploy"],
  ["libs/x/six.ts", "test/target.ts", "source-imports-test"],
  ["libs/domain/seven.ts", "libs/client/target.ts", "imports-higher-layer"],
  ["libs/server/eight.ts", "libs/client/target.ts", "imports-higher-layer"],
  ["services/triage/store/nine.ts", "services/triage/features/inbox/target.ts", "imports-higher-layer"],
  ["services/worker/model/ten.ts", "services/worker/service.ts", "imports-higher-layer"],
  ["services/triage/features/inbox/fine.ts", "services/triage/model/target.ts"],
  ["deploy/local/fine.ts", "services/b/service.ts"],
  ["services/b/fine.ts", "services/b/inner.ts"],
  ["services/b/also-fine.ts", "libs/x/target.ts"],
  ["libs/x/fine.test.ts", "deploy/local/target.ts"],
];

/** Returns what dependency-cruiser finds in a project with these imports of a type, and these other files. */
function violations(imports: string[][], others = {}) {
  const importOf = (from: string, to: string) =>
    `import type { Thing } from "./${relative(dirname(from), to).replace(/ts$/, "js")}";\n`;
  const project = newFolder({
    ...Object.fromEntries(imports.map(([, to]) => [to, "export type Thing = string;\n"])),
    ...Object.fromEntries(imports.map(([from, to]) => [from, importOf(from, to)])),
    ...others,
  });
  const args = [
    "--config",
    join(PROJECT_ROOT, ".dependency-cruiser.mjs"),
    ...readdirSync(project).filter((name) => name !== "test"),
  ];
  const { status, stdout } = spawnSync(join(PROJECT_ROOT, "node_modules/.bin/depcruise"), args, { cwd: project });
  expect(status).not.toBe(0);
  return stripVTControlCharacters(String(stdout))
    .match(/(?<=error )\S+: \S+/g)
    ?.sort();
}

test("the boundary check fails on each forbidden import, even of a type, and on no other", () => {
  const found = violations(IMPORTS, {
    "libs/x/spawns.ts": 'import { spawn } from "node:child_process";\n',
    "services/a/spawns.ts": 'process.getBuiltinModule("node:child_process");\n',
    "libs/common/process.ts": 'import { spawn } from "node:child_process";\n',
  });
  const spawners = ["libs/x/spawns.ts", "services/a/spawns.ts"].map((file) => `starts-process-directly: ${file}`);
  const importers = IMPORTS.flatMap(([from, , rule]) => (rule ? [`${rule}: ${from}`] : []));
  // Some of these imports also close a circle, which the next test is about.
  expect(found.filter((line) => !line.startsWith("circle-"))).toEqual([...importers, ...spawners].sort());
});

test("it fails on a circle of files, and on a circle of folders whose files have none", () => {
  const found = violations([
    ["libs/x/one.ts", "libs/x/two.ts"],
    ["libs/x/two.ts", "libs/x/one.ts"],
    ["services/a/left/one.ts", "services/a/right/target.ts"],
    ["services/a/right/two.ts", "services/a/left/target.ts"],
  ]);
  expect(found).toEqual(
    expect.arrayContaining(["circle-of-files: libs/x/one.ts", "circle-of-folders: services/a/left"]),
  );
});

test("the command starts without loading any package", async () => {
  const importsOf = (path: string): string[] =>
    [...readFileSync(path, "utf8").matchAll(/^(?:import|import .* from|\} from) "([^"]+)";$/gm)].flatMap(([, name]) =>
      name.startsWith(".") ? importsOf(join(dirname(path), name)) : [name],
    );
  const launcher = await builtCli();
  const required = [...readFileSync(launcher, "utf8").matchAll(/require\("([^"]+)"\)/g)].map(([, name]) => name);
  for (const loaded of [required, importsOf(join(dirname(launcher), "muster.js"))]) {
    expect(loaded).toContain("node:fs");
    expect(loaded.filter((name) => !name.startsWith("node:"))).toEqual([]);
  }
});
