import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { stringify } from "yaml";
import { startBenchStack } from "./bench-stack.js";
import { atMost, median, printTable, type Suite, timed } from "./measure.js";

const [FILES, COMMITS, ROUNDS] = [20_000, 50_000, 7];
const run = promisify(execFile);

const AGENT = `cat >/dev/null; echo "$MUSTER_ISSUE" >> src/0/0.txt; echo '{"text": "Done."}'`;

/** Input for `git fast-import`: one commit with every file, and then many that each change one. */
function history(settings: string): string {
  const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const file = (number: number, version: number) => {
    const lines = Array.from(
      { length: 80 },
      (_, line) => `export const value${line} = "${number} ${line ? line : version}";\n`,
    );
    return `M 100644 inline src/${number % 1000}/${number}.txt\n${data(lines.join(""))}`;
  };
  const commit = (number: number, changes: string) =>
    `commit refs/heads/main\ncommitter bench <bench@example.com> ${1_600_000_000 + number} +0000\n${data("Work")}${changes}`;
  const files = Array.from({ length: FILES }, (_, number) => file(number, 0)).join("");
  const later = Array.from({ length: COMMITS }, (_, number) =>
    commit(number + 1, file((number * 7) % FILES, number + 1)),
  );
  return commit(0, `${files}M 100644 inline muster.yaml\n${data(settings)}`) + later.join("");
}

export const overhead: Suite = {
  name: "overhead",
  about: `a worker's run from its start to a landed commit, with an agent and a check that take no time, in a repository of ${FILES} files and ${COMMITS} commits`,
  async run() {
    const stack = await startBenchStack();
    const folder = join(stack.home, "..", "overhead");
    const cwd = join(folder, "clone");
    mkdirSync(folder);
    const settings = (sandbox: boolean) =>
      stringify({
        runners: { default: { kind: "command", command: ["sh", "-c", AGENT] } },
        worker: { check: ["true"], land: "merge", sandbox },
      });
    await run("git", ["init", "-q", "--bare", "-b", "main", "origin.git"], { cwd: folder });
    const importing = run("git", ["fast-import", "--quiet"], { cwd: join(folder, "origin.git") });
    importing.child.stdin?.end(history(settings(false)));
    await importing;
    await run("git", ["clone", "-q", "origin.git", "clone"], { cwd: folder });

    let count = 0;
    const addWorktree = () => timed(() => run("git", ["worktree", "add", "-q", `../worktree-${count++}`], { cwd }));
    const work = async (sandbox: boolean) => {
      writeFileSync(join(cwd, "muster.yaml"), settings(sandbox));
      await stack.cli(["create", `Change ${count++}`]);
      return timed(async () => {
        const { stdout } = await stack.cli(["worker", "--once", "--json"], { cwd });
        assert.equal(JSON.parse(stdout).run.outcome, "landed");
      });
    };
    const first = await work(false);
    const times: number[][] = [[], [], []];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, contender] of [addWorktree, () => work(false), () => work(true)].entries())
        times[index].push(await contender());
    }
    const [worktree, plain, sandboxed] = times.map(median);
    const limit = 1.5 * worktree + 1000;
    const row = (name: string, ms: number) => [name, Math.round(ms), ...atMost(ms / limit, 1)];
    printTable(
      ["Work", "ms", "Of 1.5 worktrees plus 1 s", "Target", ""],
      [
        ["`git worktree add`", Math.round(worktree)],
        row("`muster worker --once`", plain),
        row("The same in the sandbox", sandboxed),
        ["The first run in a clone, which makes the mirror and a check folder", Math.round(first)],
      ],
    );
  },
};
