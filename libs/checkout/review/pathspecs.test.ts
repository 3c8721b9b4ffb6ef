import { expect, test } from "vitest";
import { newGitFolder } from "../../../test/review/checkout.js";
import { changedFiles } from "../git/changes.js";
import { openRepository } from "../git/repository.js";
import { gitPathspecs } from "./pathspecs.js";

test("paths match what they do in git, and what they would in a shell", async () => {
  const c = await newGitFolder();
  const names = ["a.ts", "src/a.js", "src/a.test.ts", "src/a.ts", "src/lib/b.ts", "{x,y}.md"];
  await c.stage(Object.fromEntries(names.map((name) => [name, ""])));
  const repository = await openRepository(c.root, c.env);
  const change = { base: repository.emptyTree, tree: await c.commit("Start") };
  for (const [paths, matched] of [
    ["src/**/*.ts", "src/a.test.ts src/a.ts src/lib/b.ts"],
    ["src/*.ts", "src/a.test.ts src/a.ts src/lib/b.ts"],
    [":(glob)src/*.{js,ts}", "src/a.js src/a.test.ts src/a.ts"],
    ["**/a.ts", "a.ts src/a.ts"],
    [":(icase)SRC/**/A.ts", "src/a.ts"],
    ["src/**/*.ts :!src/**/*.test.ts", "src/a.ts src/lib/b.ts"],
    ["src :(exclude)**/a.{js,test.ts}", "src/a.ts src/lib/b.ts"],
    ["{a,src/{a,lib/b}}.ts", "a.ts src/a.ts src/lib/b.ts"],
    ["{x,y}.md", "{x,y}.md"],
    [":(literal){a,b}.ts", ""],
  ]) {
    const files = await changedFiles(repository, change, gitPathspecs(paths.split(" ")));
    expect(files.map(({ path }) => path).join(" "), paths).toBe(matched);
  }
});

test("braces that multiply without end are refused", () => {
  expect(() => gitPathspecs(["{a,b}".repeat(40)])).toThrow(/over 1,000 alternatives/);
});
