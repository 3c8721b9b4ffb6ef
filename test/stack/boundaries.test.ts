import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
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
  ["deploy/local/fine.ts", "services/b/service.ts"],
  ["services/b/fine.ts", "services/b/inner.ts"],
  ["services/b/also-fine.ts", "libs/x/target.ts"],
  ["libs/x/fine.test.ts", "deploy/local/target.ts"],
];

test("the boundary check fails on each forbidden import, even of a type, and on no other", () => {
  const project = newFolder();
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(project, path)), { recursive: true });
    writeFileSync(join(project, path), text);
  };
  for (const [from, to] of IMPORTS) {
    write(to, "export type Thing = string;\n");
    write(from, `import type { Thing } from "./${relative(dirname(from), to).replace(/ts$/, "js")}";\n`);
  }
  write("libs/x/spawns.ts", 'import { spawn } from "node:child_process";\n');
  write("services/a/spawns.ts", 'process.getBuiltinModule("node:child_process");\n');
  write("libs/common/process.ts", 'import { spawn } from "node:child_process";\n');
  const args = ["--config", join(PROJECT_ROOT, ".dependency-cruiser.mjs"), "deploy", "libs", "scripts", "services"];

  const { status, stdout } = spawnSync(join(PROJECT_ROOT, "node_modules/.bin/depcruise"), args, { cwd: project });

  const found = stripVTControlCharacters(String(stdout)).match(/(?<=error )\S+: \S+/g);
  const spawners = ["libs/x/spawns.ts", "services/a/spawns.ts"].map((file) => `starts-process-directly: ${file}`);
  const importers = IMPORTS.flatMap(([from, , rule]) => (rule ? [`${rule}: ${from}`] : []));
  expect(found?.sort()).toEqual([...importers, ...spawners].sort());
  expect(status).not.toBe(0);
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
