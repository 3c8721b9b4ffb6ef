import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { useStack } from "../support/stack.js";
import { newTeam, type TeamOptions } from "./team.js";

const stack = useStack();

/** `release` is older than main, and has a fix of its own. */
const BRANCHES = `
  seq 1 20 > app.txt; land Base
  git checkout -qb release; echo hotfix > hotfix.txt; land Hotfix
  git checkout -q main; echo feature > feature.txt; sed -i 's/^1$/one/' app.txt; land Feature`;
const EDIT = "sed -i 's/^20$/twenty/' app.txt";

async function lands(options: TeamOptions, changes: string[], turns = 1) {
  const team = await newTeam(stack, options);
  const run = await team.work();
  expect([run.outcome, run.changes, run.prompts.length], run.log).toEqual(["landed", changes, turns]);
  return { ...team, run };
}

/** The agent is told, ignores it, and nothing lands. */
async function isRefused(options: TeamOptions, reason: RegExp) {
  const team = await newTeam(stack, options);
  const run = await team.work();
  expect([run.outcome, run.changes], run.log).toEqual(["failed", []]);
  expect(run.prompts[1]).toMatch(reason);
  expect(run.summary).toMatch(reason);
  expect(await team.worktrees()).toHaveLength(1);
  return team;
}

describe("what setup makes never lands", () => {
  const prepare = "printf '.env\\ndeps/\\n' > .gitignore; land Ignore";
  const setup = "echo secret > .env; mkdir -p deps/a; echo x > deps/a/x; echo y > generated.txt; echo z >> shared.txt";

  test.each([
    ["rewrites .gitignore", "echo '*.log' > .gitignore", ["M .gitignore"]],
    ["deletes .gitignore and commits all", "rm .gitignore; git add -A; git commit -qm All", ["D .gitignore"]],
    ["edits it and adds it by force", "echo more >> .env; git add -f .env deps; echo a > a", ["A a"]],
  ])("when the agent %s", (_name, turn, changes) =>
    lands({ prepare, setup, check: "test -f .env", turns: [turn] }, changes).then(() => {}),
  );

  test.each([
    ["adds it by force", "git add -f deps/mine"],
    ["stops ignoring it", "printf '.env\\ndeps/*\\n!deps/mine\\n' > .gitignore"],
  ])("and a file of the agent's in setup's ignored folder is not dropped, when it %s", async (_name, turn) => {
    const turns = [`echo a > a; echo mine > deps/mine; ${turn}`];
    await isRefused({ prepare, setup, turns }, /setup has made, and you have added:(?!.*deps\/a).*deps\/mine/s);
  });

  test("but the agent's file does, in a folder that setup made", async () => {
    await lands({ prepare, setup: "mkdir config; touch config/.env", turns: ["echo a > config/app.json"] }, [
      "A config/app.json",
    ]);
  });
});

describe("an edit on another commit lands alone", () => {
  test.each([
    ["an older branch", `git checkout -qb fix origin/release; ${EDIT}`],
    ["an older branch, committed", `git checkout -q release; ${EDIT}; git commit -qam Edit`],
    ["a hard reset", `git reset -q --hard HEAD~; ${EDIT}`],
    [
      "an older branch, squashed onto main",
      `git checkout -q release; ${EDIT}; git reset --soft origin/main; git commit -qam Edit`,
    ],
    ["a merge of another branch", `${EDIT}; git commit -qam Edit; git merge -q origin/release`],
    ["an uncommitted merge", `git merge -q --no-commit origin/release; ${EDIT}`],
    ["a rebase onto another branch", `${EDIT}; git commit -qam Edit; git rebase -q --onto origin/release HEAD~`],
  ])("after %s, and the agent is told", async (_name, turn) => {
    const { run, onMain } = await lands({ prepare: BRANCHES, turns: [turn] }, ["M app.txt"], 2);
    expect(await onMain("app.txt")).toMatch(/^one\n.*\ntwenty$/s);
    expect(run.prompts[1]).toMatch(/based on another commit.*(feature|hotfix)\.txt/s);
  });

  test.each([
    ["an amend of a colleague's commit", "echo mine > feature.txt; git commit -qam Mine --amend", ["M feature.txt"]],
    ["a soft reset", `git reset --soft HEAD~2; ${EDIT}`, ["M app.txt"]],
    [
      "a look at an old commit, and a revert",
      "git checkout -q HEAD~; git checkout -q main; git revert HEAD",
      ["M app.txt", "D feature.txt"],
    ],
    ["a cherry-pick", "git cherry-pick origin/release", ["A hotfix.txt"]],
    [
      "a fetch and a pull",
      `git fetch -q origin release; git pull -q; ${EDIT}; git commit -qam Edit; ! git push`,
      ["M app.txt"],
    ],
    ["a new repository in place of its own", `rm -rf .git; git init -q; ${EDIT}`, ["M app.txt"]],
    ["a sparse checkout", `git sparse-checkout set --no-cone /app.txt; ${EDIT}`, ["M app.txt"]],
    ["assume-unchanged", `git update-index --assume-unchanged app.txt; ${EDIT}`, ["M app.txt"]],
    ["an emptied index", `git rm -rq --cached .; ${EDIT}`, ["M app.txt"]],
    [
      "an untracked file",
      "git rm -q --cached feature.txt; echo feature.txt > .gitignore",
      ["A .gitignore", "D feature.txt"],
      2,
    ],
    ["a mode set in the index", "git update-index --chmod=+x app.txt", ["M app.txt"]],
    ["a file that became a folder", "rm app.txt; mkdir app.txt; echo a > app.txt/a", ["D app.txt", "A app.txt/a"]],
    ["a name that is not UTF-8", "echo a > \"$(printf 'caf\\351')\"", ["A caf\ufffd"]],
  ])("after %s", (_name, turn, changes, turns = 1) =>
    lands({ prepare: BRANCHES, turns: [turn] }, changes, turns).then(() => {}),
  );
});

describe("work that is not in the folder is not dropped", () => {
  test.each([
    ["a stash", `${EDIT}; git stash -q; echo a > a`, /in a stash or on another branch.*app\.txt/s],
    [
      "a stash of other lines of an edited file",
      `${EDIT}; git stash -q; sed -i 's/^5$/five/' app.txt`,
      /in a stash.*app\.txt/s,
    ],
    ["a name that git refuses", "echo a > a; echo b > git~1", /cannot store.*git~1/s],
    ["a stash of new files", "echo a > a; git stash -qu", /in a stash/],
    [
      "a branch",
      `git checkout -qb mine; ${EDIT}; git commit -qam Edit; git checkout -q main`,
      /on another branch.*app\.txt/s,
    ],
    ["a second worktree", "git worktree add -q .trees/x; echo a > .trees/x/a", /second git worktree/],
    [
      "an unfinished rebase",
      "echo b > hotfix.txt; git add .; git commit -qm B; ! git rebase origin/release",
      /is unfinished/,
    ],
    [
      "committed conflict markers",
      "echo b > hotfix.txt; git add .; git commit -qm B; ! git cherry-pick origin/release; git commit -qam C",
      /markers are left.*hotfix/s,
    ],
    ["a branch with no history", "git switch -q --orphan new; echo a > a", /no history/],
  ])("%s", (_name, turn, reason) => isRefused({ prepare: BRANCHES, turns: [turn] }, reason).then(() => {}));

  test("a stash that has been applied costs no turn", async () => {
    await lands({ prepare: BRANCHES, turns: [`${EDIT}; echo a > a; git stash -qu; git stash apply -q`] }, [
      "A a",
      "M app.txt",
    ]);
  });

  test.each([
    ["can get it back", "git cherry-pick HEAD@{1}", ["A a", "A b"]],
    ["may leave it", "", ["A b"]],
  ])("the agent is told of a commit on a detached HEAD, and %s", async (_name, answer, changes) => {
    const turn = "git checkout -q --detach; echo a > a; git add a; git commit -qm A; git checkout -q main; echo b > b";
    const { run } = await lands({ turns: [turn, answer] }, changes, 2);
    expect(run.prompts[1]).toContain("detached HEAD");
  });

  test("and lands once the agent has brought it back", async () => {
    await lands(
      { prepare: BRANCHES, turns: [`${EDIT}; git stash -q; echo a > a`, "git stash pop -q"] },
      ["A a", "M app.txt"],
      2,
    );
  });
});

describe("the user's checkout stays as it is", () => {
  test("when the agent pops a stash that it did not make", async () => {
    const prepare = "echo private >> shared.txt; git stash -q; echo draft > draft.txt; git add draft.txt";
    const turn = "git stash; ! git stash pop; ! git fsck --unreachable --no-reflogs | grep .; echo a > a";
    expect(await (await lands({ prepare, turns: [turn] }, ["A a"])).git("stash", "list")).toContain("stash@{0}");
  });

  test("when the agent and setup change settings, hooks, tags and branches", async () => {
    const setup =
      "printf '#!/bin/sh\\nexit 1\\n' > $(git rev-parse --git-path hooks)/pre-push; git config core.hooksPath .husky";
    const turn = `
      git config user.name Bot; git config --global user.email bot@example.com; git config core.fsmonitor "touch $FOLDER/ran; false"
      git tag v9; git checkout -qb other; git branch -D main; git remote remove origin; echo a > a; git gc -q --prune=now; rm -f $FOLDER/ran`;
    const { sh, origin, folder } = await lands({ setup, check: "true", turns: [turn] }, ["A a"]);
    expect(await sh("git log -1 --format='%an %ae %cn' main", origin)).toBe("User user@example.com User");
    expect(existsSync(join(folder, "ran"))).toBe(false);
  });
});

describe("the check sees what a fresh clone would", () => {
  const prepare = "printf 'lib/\\nout/\\n' > .gitignore; echo true > run.sh; echo sh run.sh > check.sh; land Ignore";
  const useIgnored = "mkdir -p src/lib; echo true > src/lib/util.sh; echo '. src/lib/util.sh' > run.sh";

  test("so an ignored file fails it, and the agent is told which", async () => {
    const turns = [useIgnored, "git add -f src/lib"];
    const { run, inClone } = await lands(
      { prepare, check: "sh check.sh", turns },
      ["M run.sh", "A src/lib/util.sh"],
      2,
    );
    expect(run.prompts[1]).toMatch(/check failed.*which git ignores.*src\/lib\//s);
    await inClone("sh run.sh");
  });

  test.each([
    ["a check that needs it", "sh check.sh"],
    ["a check that does not", "true"],
    ["no check", undefined],
  ])("and a change that uses an ignored file does not land, with %s", async (_name, check) => {
    await isRefused({ prepare, check, turns: [useIgnored] }, /git ignores.*src\/lib\//s);
  });

  test("another ignored file is pointed out once, and named in the summary", async () => {
    const { run } = await lands({ prepare, turns: ["mkdir lib; echo a > lib/plugin.sh; echo a > a"] }, ["A a"], 2);
    expect(run.summary).toContain("Left out, because git ignores them: lib/");
  });

  test("what the check itself makes costs no turn", async () => {
    const check = "mkdir -p out; echo built > out/app";
    await lands({ prepare, check, turns: [`${check}; echo a > a`] }, ["A a"]);
  });

  test.each([
    ["a dependency that the agent has patched", "echo ok > out/dep; echo a > a", "test ! -e a || grep -q ok out/dep"],
    ["an empty folder", "mkdir empty; echo a > a", "test ! -e a || test -d empty"],
    ["output of setup that is out of date", "echo two > shared.txt", "grep -q one out/dep"],
  ])("so it cannot pass through %s", async (_name, turn, check) => {
    await isRefused({ prepare, setup: "mkdir -p out; cp shared.* out/dep", check, turns: [turn] }, /check failed/);
  });

  test("and nothing that an earlier check has left", async () => {
    const check =
      "test ! -e left; grep -qx one shared.txt; touch left; echo owt > shared.txt; git config muster.left 1; mkdir ro; touch ro/x; chmod 500 ro";
    const team = await lands({ check: `! git config muster.left; ${check}`, turns: ["echo a > a", "echo b > b"] }, [
      "A a",
    ]);
    await team.add();
    team.script({ implement: [{ sh: "echo b > b" }] });
    expect((await team.work()).changes).toEqual(["A b"]);
  });
});

test("an agent finds nothing of the job before in its folder", async () => {
  const prepare = "mkdir src; echo a > src/a; echo out > .gitignore; land Source";
  const team = await lands(
    { prepare, turns: ["echo a > a; git init -q src; git config muster.left 1; git tag left; touch out"] },
    ["A a"],
    2,
  );
  await team.add();
  team.script({
    implement: [{ sh: 'test ! -e src/.git -a ! -e out -a -z "$(git tag; git config muster.left)"; echo b > b' }],
  });
  expect((await team.work()).changes).toEqual(["A b"]);
});

describe("a symbolic link", () => {
  test.each(["/etc/passwd", "../outside", "../t-1/shared.txt", ".git/config", "here/../outside"])(
    "to %s does not land",
    async (target) => {
      await isRefused({ turns: [`ln -s . here; touch ../outside; ln -s ${target} link`] }, /points outside.*link/s);
    },
  );

  test("that leads another link outside does not land", async () => {
    const prepare = "mkdir -p a/b; touch a/b/c a/x; ln -s a/b hop; ln -s hop/../x old; land Links";
    await isRefused({ prepare, turns: ["ln -sfn . hop"] }, /points outside.*old/s);
  });

  test("inside the tree does", () =>
    lands({ turns: ["mkdir a; ln -s ../shared.txt a/link"] }, ["A a/link"]).then(() => {}));
});
