import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { COMMANDS } from "../../../libs/cli/definitions/index.js";
import { commandWords } from "../../../libs/cli/framework/command.js";
import { scratchFolder } from "../../../libs/common/files/scratch-folder.js";
import { runCli } from "../../../test/support/cli.js";
import { STACK_COMMANDS } from "../definitions.js";
import everyday from "./everyday.js";
import review from "./review.js";

test.each(Object.entries({ everyday, review }))("the set %s hides no command that starts like its own", (_, set) => {
  const sentThere = [...COMMANDS, ...STACK_COMMANDS].filter((command) =>
    set.firstWords.includes(commandWords(command)[0]),
  );
  expect(new Set(sentThere)).toEqual(new Set(set.commands));
});

test("a review loads no package, and not the main bundle", async () => {
  const { path: cwd, remove } = scratchFolder();
  onTestFinished(remove);
  execFileSync("git", ["init", "--quiet"], { cwd });
  const env = { MUSTER_HOME: cwd, MUSTER_REPO: "acme/shop", NODE_V8_COVERAGE: `${cwd}/loaded` };
  expect((await runCli(["review", "--intent", "Add nothing"], { cwd, env })).stdout).toContain("There are no gates");
  const loaded = execFileSync("sh", ["-c", "cat loaded/*"], { cwd, encoding: "utf8", maxBuffer: 1e8 });
  expect(loaded).toContain("dist/muster.cjs");
  expect(loaded.match(/node_modules\/[\w@-]+(?=[^"]*","functions")|dist\/muster\.js|undici/g)).toBeNull();
});
