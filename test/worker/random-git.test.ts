import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { useStack } from "../support/stack.js";
import { newTeam } from "./team.js";

const stack = useStack();

/** `RANDOM_GIT="SEED COUNT" npm test -- test/worker/random-git` tries other cases. */
const [seed = 1, numRuns = 20] = process.env.RANDOM_GIT?.split(" ").map(Number) ?? [];

/** Each edit of the agent's is a word of its own that starts with `mine-`, in a new file or on a line of its own. */
const EDITS = [
  "echo mine-@ > new-@.txt",
  "mkdir -p dir && echo mine-@ > dir/new-@.txt",
  "sed -i 's/^slot-@$/mine-@/' slots.txt",
];

const COMMANDS = [
  ...["add -A", "commit -qam Work", "add -A && git commit -qm Work", "commit -qa --amend -m Again", "add -f .env"],
  ...["stash", "stash -u", "stash pop", "stash apply", "stash drop", "clean -fdx", "checkout -- ."],
  ...[
    "checkout -b topic-@",
    "checkout -b fix-@ origin/release",
    "checkout release",
    "checkout main",
    "checkout HEAD~2",
  ],
  ...[
    "reset --soft HEAD~",
    "reset HEAD~2",
    "reset --hard HEAD~",
    "reset --soft origin/main",
    "reset --hard origin/main",
  ],
  ...[
    "merge origin/release",
    "merge origin/main",
    "rebase origin/main",
    "rebase --abort",
    "rebase --autostash origin/main",
  ],
  ...[
    "fetch --all",
    "pull --rebase",
    "push origin HEAD:main --force",
    "config user.name Bot",
    "config --global core.autocrlf true",
  ],
  ...["rm -r --cached .", "gc --prune=now", "tag -f v1", "update-index --assume-unchanged slots.txt"],
].map((command) => `git ${command}`);

const step = fc.oneof(
  { arbitrary: fc.constantFrom(...EDITS), weight: 4 },
  { arbitrary: fc.constantFrom(...COMMANDS), weight: 7 },
  { arbitrary: fc.constant("sh $FOLDER/colleague.sh @"), weight: 1 },
);
const STEPS = 12;

test("whatever an agent does with git while main moves, exactly its edits land, or nothing", {
  timeout: 60_000 * numRuns,
}, async () => {
  const team = await newTeam(stack, {
    prepare: `
      for run in $(seq 0 ${numRuns}); do for step in $(seq 0 ${STEPS}); do printf 'slot-%s-%s\\n\\n\\n' $run $step; done; done > slots.txt
      echo .env > .gitignore; land Base
      git checkout -qb release; echo foreign > hotfix.txt; land Hotfix
      git checkout -q main; echo theirs > one.txt; land One; echo theirs > two.txt; land Two
      git clone -q $ORIGIN $FOLDER/colleague
      echo 'cd $FOLDER/colleague && git pull -q && echo theirs > theirs-$1.txt && git add . && git commit -qm Theirs && git push -q' > $FOLDER/colleague.sh
      echo foreign >> shared.txt; git stash -q; echo foreign > draft.txt`,
    setup: "echo foreign > .env",
    check: 'git rev-parse HEAD^{tree} >> $FOLDER/checked; test -z "$(git status --porcelain)"',
  });
  const { sh, origin, folder } = team;
  const wordsIn = (text: string) => [...new Set(text.match(/mine-\d+-\d+/g))].sort();
  let landed = 0;

  for (const [number, steps] of fc
    .sample(fc.array(step, { minLength: 4, maxLength: STEPS }), { seed, numRuns })
    .entries()) {
    const script = steps.map(
      (command, index) => `(${command.replaceAll("@", `${number}-${index}`)}) >/dev/null 2>&1 || true`,
    );
    // The edits that the agent still has at the end: in its folder, or in a stash or a branch.
    const record = `(cat slots.txt *.txt dir/*; git stash list -p; git log -p --branches --not origin/main) > $FOLDER/edits 2>&1 || true`;
    const id = await team.add();
    team.script({ [id]: [{ sh: [...script, record].join("\n") }, { sh: "" }] });
    const before = team.userFiles();
    const run = await team.once();
    const story = `${steps.join("\n")}\n\n${run.log}`;
    expect(team.userFiles(), story).toEqual(before);
    const commits = await sh(`git log --format=%H --grep='^Muster-Issue: ${id}$' main`, origin);
    if (run.outcome !== "landed") {
      expect(commits, story).toBe("");
      expect(run.summary, story).toMatch(/changed nothing|was told, and did not fix it/);
      const edits = wordsIn(readFileSync(join(folder, "edits"), "utf8")).filter((word) =>
        word.startsWith(`mine-${number}-`),
      );
      if (edits.length > 0) expect(run.log, story).toContain("The work is kept");
      continue;
    }

    landed++;
    const edits = wordsIn(readFileSync(join(folder, "edits"), "utf8")).filter((word) =>
      word.startsWith(`mine-${number}-`),
    );
    const diff = (await sh(`git show --format= -U0 ${commits}`, origin)).split("\n");
    const [added, removed] = [/^\+(?!\+\+)/, /^-(?!--)/].map((sign) =>
      diff.filter((line) => sign.test(line)).map((line) => line.slice(1).trim()),
    );
    expect(added.sort(), story).toEqual(edits);
    expect(
      removed.filter((line) => !edits.includes(line.replace("slot", "mine"))),
      story,
    ).toEqual([]);
    expect(readFileSync(join(folder, "checked"), "utf8"), story).toContain(
      await sh(`git rev-parse ${commits}^{tree}`, origin),
    );
    expect(await sh(`git log -1 --format=%an ${commits}`, origin)).toBe("User");
  }
  expect(landed).toBeGreaterThan(numRuns / 3);
});
