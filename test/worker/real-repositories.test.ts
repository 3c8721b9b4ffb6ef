import { readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { useStack } from "../support/stack.js";
import { findTool } from "../support/tool.js";
import { newTeam } from "./team.js";

const stack = useStack();
const lfs = await findTool("git-lfs", "version", { "apt-get": "git-lfs", conda: "git-lfs" });

describe("submodules", () => {
  /** `lib` is at its first commit of two, and has a submodule of its own. */
  const prepare = `
    for name in inner lib; do
      git init -q --bare $FOLDER/$name.git; git clone -q $FOLDER/$name.git $FOLDER/$name
      (cd $FOLDER/$name; echo 1 > code; [ $name = inner ] || git submodule -q add ../inner.git inner; land One)
    done
    git submodule -q add ../lib.git lib; land Library
    (cd $FOLDER/lib; echo 2 > code; land Two)`;
  const check = "test -f lib/code -a -f lib/inner/code";

  test.each([
    ["an edit", "echo mine > lib/code"],
    ["a new file", "echo mine > lib/new"],
    ["a commit", "cd lib; echo mine > code; git commit -qam Mine; cd ..; git add lib"],
    ["a lost entry in .gitmodules", "rm .gitmodules"],
    ["a stashed edit", "cd lib; echo mine > code; git stash -q"],
    ["an edit in a nested submodule", "echo mine > lib/inner/code"],
    [
      "a commit that does not exist",
      "git update-index --cacheinfo 160000,1111111111111111111111111111111111111111,lib",
    ],
  ])("%s inside one does not land, and is kept", async (_name, turn) => {
    const team = await newTeam(stack, { prepare, check, turns: [`echo a > a; ${turn}`] });
    const run = await team.work();
    expect([run.outcome, run.changes], run.log).toEqual(["failed", []]);
    expect(run.prompts[1]).toMatch(/fresh clone would lack.*lib/s);
    expect(await team.worktrees()).toHaveLength(1);
  });

  test.each([
    ["a change beside one", "git submodule update --init --recursive; echo a > a", ["A a"], check],
    [
      "a move to a published commit",
      "git -C lib fetch -q; git -C lib checkout -q origin/main",
      ["M lib"],
      "grep -q 2 lib/code",
    ],
    ["a removal", "git rm -qf lib", ["M .gitmodules", "D lib"], "test ! -e lib"],
    ["a deinit", "git submodule init; git submodule deinit -f lib; echo a > a", ["A a"], check],
    [
      "an emptied index",
      "git rm -rqf --cached . || true; git checkout HEAD -- .gitmodules; echo a > a",
      ["A a"],
      check,
    ],
    ["a new one", "git submodule -q add $FOLDER/inner.git other", ["M .gitmodules", "A other"], "test -f other/code"],
  ])("%s lands, and a fresh clone is whole", async (_name, turn, changes, check) => {
    const team = await newTeam(stack, {
      prepare,
      check,
      setup: "test ! -d lib || touch lib/built",
      turns: [`rm -f lib/built; ${turn}`],
    });
    const run = await team.work();
    expect([run.outcome, run.changes], run.log).toEqual(["landed", changes]);
    await team.inClone(check);
  });

  test("what setup builds inside one is no edit", async () => {
    const run = await (await newTeam(stack, { prepare, setup: "touch lib/built", turns: ["echo a > a"] })).work();
    expect(run.changes, run.log).toEqual(["A a"]);
  });

  test("one whose URL is the agent's own folder does not land", async () => {
    const turn = "git init -q own; git -C own commit -q --allow-empty -m Own; git submodule -q add $PWD/own own";
    const run = await (await newTeam(stack, { turns: [turn] })).work();
    expect([run.changes, run.summary]).toEqual([[], expect.stringContaining("submodule: own")]);
  });
});

describe.skipIf(!lfs)("Git LFS", () => {
  const env = { PATH: dirname(lfs ?? "") + delimiter + process.env.PATH };
  const prepare = "git lfs install; git lfs track '*.bin'; echo old > old.bin; land Large";

  test("the agent and the check see the contents, and a new file lands with its content", async () => {
    const turns = [
      "grep -qx old old.bin; echo new > new.bin; echo changed > old.bin; git checkout old.bin; grep -qx old old.bin",
    ];
    const team = await newTeam(stack, { env, prepare, turns, check: "grep -qx old old.bin; grep -qx new new.bin" });
    const run = await team.work();
    expect(run.changes, run.log).toEqual(["A new.bin"]);
    expect(await team.onMain("new.bin")).toContain("oid sha256:");
    expect(await team.inClone("cat old.bin new.bin")).toBe("old\nnew");
  });

  test("a branch in the user's repository gets the content too", async () => {
    const team = await newTeam(stack, { env, prepare, turns: ["echo new > new.bin"], worker: { land: "branch" } });
    await team.add();
    const run = await team.once();
    expect(run.outcome, run.log).toBe("in_review");
    expect(await team.sh("git checkout -q muster/t-1; cat new.bin")).toBe("new");
  });

  test.each(["true", undefined])("a pointer with no content does not land (check: %s)", async (check) => {
    const pointer = `printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:${"a".repeat(64)}\\nsize 9\\n' > new.bin`;
    const run = await (await newTeam(stack, { env, prepare, check, turns: [pointer] })).work();
    expect([run.changes, run.summary], run.log).toEqual([[], expect.stringMatching(/lfs/i)]);
  });

  test("a model's key does not land inside a large file", async () => {
    const withKey = { ...env, ANTHROPIC_API_KEY: "a-dummy-key-of-some-length" };
    const run = await (
      await newTeam(stack, { env: withKey, prepare, turns: ["echo $ANTHROPIC_API_KEY > new.bin"] })
    ).work();
    expect([run.changes, run.summary]).toEqual([[], expect.stringContaining("A secret's value is in new.bin")]);
  });
});

describe("a refusal that will last", () => {
  const requireSignature = `
    cat > $ORIGIN/hooks/pre-receive <<'END'
#!/bin/sh
read old new ref; echo push >> "$FOLDER/pushes"
git cat-file commit $new | grep -q ^gpgsig || { echo "Commits must be signed" >&2; exit 1; }
END
    chmod +x $ORIGIN/hooks/pre-receive; ssh-keygen -q -t ed25519 -N '' -f $FOLDER/key`;
  const sign = (key: string) =>
    `git config gpg.format ssh; git config user.signingkey $FOLDER/${key}; git config commit.gpgsign true`;

  test("goes to a person once, with the remote's reason, and a retry lands the kept work with no turn", async () => {
    const team = await newTeam(stack, {
      prepare: requireSignature,
      turns: ["echo a > a"],
      worker: { max_attempts: 3 },
    });
    expect(await team.work()).toMatchObject({
      outcome: "needs_person",
      summary: expect.stringContaining("Commits must be signed"),
    });
    expect(await team.once()).toBeNull();
    expect(readFileSync(join(team.folder, "pushes"), "utf8")).toBe("push\n");
    const inbox = async () =>
      (await team.call("TriageService/ListInbox")).items.filter((item) =>
        JSON.stringify(item).includes("must be signed"),
      );
    await expect.poll(inbox).toHaveLength(1);

    await team.sh(sign("missing"));
    await team.cli(["retry", "t-1"]);
    expect(await team.work()).toMatchObject({
      outcome: "needs_person",
      summary: expect.stringContaining("cannot be signed"),
    });

    await team.sh(sign("key"));
    await team.cli(["retry", "t-1"]);
    const run = await team.work();
    expect([run.outcome, run.changes, run.prompts.length], run.log).toEqual(["landed", ["A a"], 1]);
  });

  test("and the agent gets another turn if a person has commented since", async () => {
    const team = await newTeam(stack, { prepare: requireSignature, turns: ["echo a > a", "echo b > b"] });
    await team.work();
    await team.sh(sign("key"));
    await team.call("TrackerService/AddComment", { id: "t-1", text: "Add b too." });
    await team.cli(["retry", "t-1"]);
    expect((await team.work()).changes).toEqual(["A a", "A b"]);
  });
});

describe("filters", () => {
  // As git-crypt and transcrypt do, it keeps its key in the git folder.
  const define = `echo n-za-m > .git/key; for side in clean smudge; do git config filter.rot.$side 'tr a-z $(cat "$(git rev-parse --git-common-dir)/key")'; done`;
  const attributes = "echo '*.rot filter=rot' > .gitattributes";

  test("of the user's apply to the agent's folder, the check's and the commit", async () => {
    const prepare = `${define}; ${attributes}; echo old > old.rot; land Filter`;
    const turns = ['grep -qx old old.rot; test -z "$(git status --porcelain)"; echo new > new.rot'];
    const team = await newTeam(stack, { prepare, turns, check: "grep -qx new new.rot" });
    expect([(await team.work()).changes, await team.onMain("new.rot")]).toEqual([["A new.rot"], "arj"]);
  });

  test("that setup configures apply to the commit", async () => {
    const setup = "git config filter.rot.clean 'grep -v output'";
    const team = await newTeam(stack, {
      prepare: `${attributes}; land Filter`,
      setup,
      turns: ["printf 'code\\noutput\\n' > new.rot"],
    });
    expect([(await team.work()).changes, await team.onMain("new.rot")]).toEqual([["A new.rot"], "code"]);
  });
});

describe("the user's clone may be", () => {
  const history =
    "for n in 1 2 3; do mkdir -p deep; echo $n > deep/$n; land $n; done; git -C $ORIGIN config uploadpack.allowFilter true";
  const reclone = (flags: string) =>
    `${history}; git clone -q ${flags} file://$ORIGIN $FOLDER/new; rm -rf .git deep; mv $FOLDER/new/.git .; git checkout -q .`;

  test.each([
    ["shallow", reclone("--depth=1")],
    ["sparse and without blobs", reclone("--filter=blob:none --sparse")],
    [
      "behind, with a relative remote",
      `${history}; git reset -q --hard HEAD~2; git remote set-url origin ../origin.git`,
    ],
    [
      "given its identity by a conditional include",
      `${history}; git config --remove-section user; git config -f $FOLDER/work user.name Work; git config --global "includeIf.gitdir:$PWD/.path" $FOLDER/work`,
    ],
  ])("%s", async (name, prepare) => {
    const team = await newTeam(stack, {
      prepare,
      check: "test -f deep/1 -a -f deep/3; git log -1",
      turns: ["git log -3; echo 4 > deep/4"],
    });
    const run = await team.work();
    expect(run.changes, run.log).toEqual(["A deep/4"]);
    if (name.includes("identity")) expect(await team.sh("git log -1 --format=%an main", team.origin)).toBe("Work");
  });
});

test("work that 0.1.0 kept in a linked worktree is taken over", async () => {
  const team = await newTeam(stack, {
    prepare: "echo .env > .gitignore; land Ignore",
    turns: ["echo a > a"],
    check: "test ! -e a",
    worker: { max_attempts: 2 },
  });
  await team.work();
  const [path] = await team.worktrees();
  const base = await team.git("rev-parse", "HEAD");
  const notes = { successes: 0, base, isSetUp: true, litter: [], commandOn: "", conflicts: [] };
  await team.sh(`
    rm -rf '${path}' '${dirname(path)}/.state'; git worktree add -q -b muster/work/t-1 '${path}'
    cd '${path}'; echo kept > kept; echo secret > .env; echo '${JSON.stringify(notes)}' > ../.notes/t-1`);
  team.script({ implement: [{ sh: "rm .gitignore" }] });
  const run = await team.once();
  expect(await team.git("diff", "--name-status", base, "origin/main"), run.log).toBe("D\t.gitignore\nA\tkept");
  expect([await team.worktrees(), await team.git("branch", "--list", "muster/*")]).toEqual([[], ""]);
});
