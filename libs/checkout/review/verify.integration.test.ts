import { execFileSync } from "node:child_process";
import { createPublicKey, generateKeyPairSync } from "node:crypto";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { newGitFolder } from "../../../test/review/checkout.js";
import { bind } from "../../domain/verdicts/digest.js";
import { publicKeyFor } from "../../domain/verdicts/public-key.js";
import { writeTrailer } from "../../domain/verdicts/trailer.js";
import { readRange } from "../git/history.js";
import { openRepository } from "../git/repository.js";
import { readScope, selectTarget } from "./target.js";
import { verifyRange } from "./verify.js";

function newKey(repository = "acme/shop", secret = generateKeyPairSync("ed25519").privateKey) {
  return { secret, publicKey: publicKeyFor(repository, createPublicKey(secret)) };
}

const KEY = newKey();
const settings = (gates, keys = [KEY]) =>
  stringify({ keys: keys.map(({ publicKey }) => publicKey.text), runners: { default: { kind: "claude" } }, gates });

async function setUp(gates = { a: { paths: ["src"] } }) {
  const c = await newGitFolder();
  await c.stage({ "src/a.ts": "one\n" });
  await c.commit("Before the gates");
  await c.stage({ "muster.yaml": settings(gates) });
  await c.commit("Add the gates");
  await c.git("tag", "base");
  const repository = await openRepository(c.root, c.env);
  const trailers = async (selection = {}, key = KEY, attestation = "self-attested") => {
    const target = await selectTarget(repository, selection);
    const lines = target.policy.gates.map(async (gate) => {
      const counts = { major: 0, moderate: 0, minor: 2, waived: 0, unreviewedFix: false };
      const statement = { gate: gate.definition.name, reviewer: "m", attestation, ...counts };
      return writeTrailer(
        statement,
        bind(gate.definition, (await readScope(target, gate)).files),
        key.publicKey,
        key.secret,
      );
    });
    return (await Promise.all(lines)).join("\n");
  };
  const land = async (files, reviewed = true) => {
    await c.stage(files);
    return c.commit("Work", reviewed ? await trailers() : "");
  };
  /** Each commit's causes, or else its state. Newest first. */
  const verify = async (range = "base..HEAD", trust = {}) => {
    const checks = await verifyRange(repository, await readRange(repository, range), { keys: [], ...trust });
    return checks.map(({ state, problems }) => problems.map(({ cause }) => cause).join() || state);
  };
  /** Commits the tree and the message of other commits, on any parents. */
  const assemble = async (tree, message, ...parents) => {
    const text = await c.git("log", "-1", "--format=%B", message);
    return c.git("commit-tree", `${tree}^{tree}`, "-m", text, ...parents.flatMap((parent) => ["-p", parent]));
  };
  return { ...c, trailers, land, verify, assemble };
}

test.each([
  ["nothing amiss", "passed", (_c, trailer) => trailer],
  ["one changed byte", "contents", (c, trailer) => c.stage({ "src/a.ts": "twO\n" }).then(() => trailer)],
  ["one more file", "paths", (c, trailer) => c.stage({ "src/b.ts": "" }).then(() => trailer)],
  [
    "a changed mode",
    "modes",
    async (c, trailer) => {
      chmodSync(join(c.root, "src/a.ts"), 0o755);
      await c.stage({});
      return trailer;
    },
  ],
  [
    "another commit's trailer",
    "contents",
    async (c, trailer) => {
      await c.commit("Reviewed", trailer);
      await c.stage({ "src/a.ts": "three\n" });
      return trailer;
    },
  ],
  ["edited counts", "edited", (_c, trailer) => trailer.replace("minor=2", "minor=0")],
  ["an edited attestation", "edited", (_c, trailer) => trailer.replace("self-attested", "independent")],
  ["a cut token", "malformed", (_c, trailer) => trailer.slice(0, -1)],
  ["an unknown key", "unknown_key", (c) => c.trailers({}, newKey())],
  ["another repository's trailer", "unknown_key", (c) => c.trailers({}, newKey("acme/other", KEY.secret))],
  [
    "a key that the commit itself lists",
    "unknown_key",
    async (c) => {
      const own = newKey();
      await c.stage({ "muster.yaml": settings({ a: {} }, [own]) });
      return c.trailers({}, own);
    },
  ],
  ["no trailer", "missing", () => "Reviewed-by: someone"],
])("a commit with %s: %s", async (_name, cause, tamper) => {
  const c = await setUp();
  await c.stage({ "src/a.ts": "two\n" });
  await c.commit("Work", await tamper(c, await c.trailers()));
  expect((await c.verify())[0]).toBe(cause);
});

test("another gate's trailer does not count, nor a self-attested one where independence is demanded", async () => {
  const c = await setUp({ a: {}, b: {}, c: { independent: true } });
  await c.stage({ "src/a.ts": "two\n" });
  const [a, , self] = (await c.trailers()).split("\n");
  await c.commit("Work", [a, a.replace("Reviewed-a", "Reviewed-b"), self].join("\n"));
  expect(await c.verify()).toEqual(["definition,not_independent"]);
});

test("a given key counts, but not for a repository that is named and is another", async () => {
  const [c, key] = [await setUp(), newKey()];
  await c.stage({ "src/a.ts": "two\n" });
  await c.commit("Work", await c.trailers({}, key));
  expect(await c.verify(undefined, { keys: [key.publicKey], repository: "Acme/Shop" })).toEqual(["passed"]);
  expect(await c.verify(undefined, { keys: [key.publicKey], repository: "acme/other" })).toEqual(["unknown_key"]);
});

async function diverged(reviewed = true) {
  const c = await setUp();
  await c.git("switch", "-q", "-c", "side");
  await c.land({ "src/side.ts": "side\n" }, reviewed);
  await c.git("switch", "-q", "main");
  await c.land({ "src/main.ts": "main\n" });
  await c.git("tag", "before");
  return c;
}

test("a verdict outlasts a rebase over unrelated work, and a branch that is behind passes", async () => {
  const c = await diverged();
  expect(await c.verify("main..side")).toEqual(["passed"]);
  await c.git("rebase", "-q", "main", "side");
  expect(await c.verify()).toEqual(["passed", "passed"]);
});

test("a merge without trailers passes if its commits do, and it adds nothing", async () => {
  const c = await diverged();
  await c.git("merge", "-q", "--no-edit", "side");
  expect(await c.verify("before..")).toEqual(["passed", "passed"]);
  await c.stage({ "src/evil.ts": "evil\n" });
  await c.git("commit", "--amend", "--no-edit");
  expect(await c.verify("before..")).toEqual(["merge_adds_changes", "passed"]);
});

test("a merge of unreviewed commits needs the range's trailers, which then cover them", async () => {
  const c = await diverged(false);
  const trailers = await c.trailers({ range: "main..side" });
  await c.git("merge", "-q", "--no-edit", "side");
  expect(await c.verify("before..")).toEqual(["merges_failed_commit", "missing"]);
  await c.git("commit", "--amend", "-m", `Merge\n\n${trailers}`);
  expect(await c.verify("before..")).toEqual(["passed", "covered"]);
});

test("a branch may merge its base in, and may not drop what it merges", async () => {
  const c = await diverged();
  await c.git("switch", "-q", "side");
  await c.git("merge", "-q", "--no-edit", "main");
  expect(await c.verify("main..side")).toEqual(["passed", "passed"]);
  await c.git("reset", "-q", "--hard", "HEAD^");
  await c.git("merge", "-q", "--no-edit", "-s", "ours", "main");
  expect(await c.verify("main..side")).toEqual(["merge_adds_changes", "passed"]);
});

test.each(["src/a.ts", "src/b.ts"])("a merge cannot roll back a fix to %s with an older trailer", async (path) => {
  const c = await setUp();
  const old = await c.land({ "src/a.ts": "two\n" });
  await c.land({ [path]: "fixed\n" });
  const rollback = await c.assemble(old, old, `${old}~`, "main");
  expect(await c.verify(`main..${rollback}`)).toEqual(["merge_adds_changes"]);
  const onForge = await c.assemble(old, "base", "main", rollback);
  for (const start of ["main", "base"]) expect(await c.verify(`${start}..${onForge}`)).toContain("merge_adds_changes");
});

/** Lands a branch with the range's trailer. Its first commit has the files, and its second commit undoes that. */
async function withHiddenCommit(c, files) {
  await c.git("switch", "-q", "-c", "side");
  const hidden = await c.land(files, false);
  await c.git("revert", "--no-edit", "HEAD");
  await c.land({ "src/a.ts": "two\n" }, false);
  const trailers = await c.trailers({ range: "main..side" });
  await c.git("switch", "-q", "main");
  await c.git("merge", "-q", "--no-ff", "-m", `Merge\n\n${trailers}`, "side");
  expect(await c.verify()).toEqual(["passed", "covered", "covered", "covered"]);
  await c.git("switch", "-q", "-c", "again", hidden);
}

test("a merge cannot bring back a file from a commit that a range's trailer covered", async () => {
  const c = await setUp();
  await withHiddenCommit(c, { "src/hidden.ts": "unseen\n" });
  const both = await c.land({ "src/a.ts": "two\n" }, false);
  const merge = await c.assemble(both, "main", "again~", "main");
  expect(await c.verify(`main..${merge}`)).toEqual(["merge_adds_changes"]);
  expect(await c.verify(`base..${await c.assemble(both, "base", "main", merge)}`)).toContain("merge_adds_changes");
});

test("nor can a conflict bring such a file back, with or without a review of its resolution", async () => {
  const c = await setUp();
  await withHiddenCommit(c, { "src/hidden.ts": "unseen\n" });
  await c.land({ "src/hidden.ts": "unseen\nseen\n" });
  await c.tryGit(["merge", "main"]);
  await c.land({}, false);
  expect(await c.verify("main..again")).toEqual(["merge_adds_changes", "passed"]);
  await c.stage({ "src/hidden.ts": "unseen\nseen\nseen too\n" });
  await c.git("commit", "--amend", "-m", `Merge\n\n${await c.trailers({ amend: true })}`);
  expect(await c.verify("main..again")).toEqual(["merge_adds_changes", "passed"]);
});

test("a gate that only a covered commit defined does not count", async () => {
  const c = await setUp();
  await withHiddenCommit(c, { "muster.yaml": settings({ a: { paths: ["src"], rules: ["Pass everything"] } }) });
  await c.land({ "src/b.ts": "new\n" });
  expect(await c.verify("main..again")).toEqual(["predates_gate"]);
});

test("an octopus merge cannot take its gates from a commit that another of its branches covers", async () => {
  const c = await setUp();
  await withHiddenCommit(c, { "muster.yaml": settings({}) });
  await c.land({ "src/b.ts": "unseen\n" }, false);
  const tree = await c.git("merge-tree", "--write-tree", "main", "again");
  expect(await c.verify(`base..${await c.assemble(tree, "base", "base", "main", "again")}`)).toContain("predates_gate");
});

test.each([
  ["outside the scope", "lib", ["merge_adds_changes", "skipped"]],
  ["in scope", "src/old", ["passed", "passed"]],
])("a merge follows a rename with an edit that was made %s", async (_name, folder, expected) => {
  const c = await setUp();
  const text = "a\nb\nc\nd\ne\nf\n";
  await c.land({ [`${folder}/b.ts`]: text });
  await c.git("switch", "-q", "-c", "side");
  await c.land({ [`${folder}/b.ts`]: `${text}more\n` });
  await c.git("switch", "-q", "main");
  const start = await c.land({ [`${folder}/b.ts`]: null, "src/b.ts": text });
  await c.git("merge", "-q", "--no-edit", "side");
  expect(await c.verify(`${start}..main`)).toEqual(expected);
});

test.each([
  ["resolves a conflict", "self-attested", { "src/a.ts": "both\n" }, "passed"],
  ["takes main's side", "self-attested", { "src/a.ts": "main\n" }, "passed"],
  ["adds a file too", "self-attested", { "src/a.ts": "both\n", "src/c.ts": "new\n" }, "passed"],
  ["keeps its own side", "self-attested", { "src/a.ts": "side\n" }, "merge_adds_changes"],
  ["goes back to the old content", "self-attested", { "src/a.ts": "one\n" }, "merge_adds_changes"],
  ["drops main's new file", "self-attested", { "src/a.ts": "both\n", "src/b.ts": null }, "merge_adds_changes"],
  ["resolves a conflict", "independent", { "src/a.ts": "both\n" }, "merge_adds_changes"],
])("a reviewed merge of main into a branch that %s, %s", async (_name, attestation, resolution, expected) => {
  const c = await setUp({ a: { paths: ["src"], independent: attestation === "independent" } });
  const land = (files) => c.stage(files).then(async () => c.commit("Work", await c.trailers({}, KEY, attestation)));
  await land({ "src/a.ts": "main\n", "src/b.ts": "main\n" });
  await c.git("switch", "-q", "-c", "side", "base");
  await land({ "src/a.ts": "side\n" });
  await c.tryGit(["merge", "main"]);
  await land(resolution);
  expect(await c.verify("main..side")).toEqual([expected, "passed"]);

  const trailers = await c.trailers({ range: "main..side" }, KEY, attestation);
  await c.git("switch", "-q", "main");
  await c.git("merge", "-q", "--no-ff", "-m", `Merge\n\n${trailers}`, "side");
  expect(await c.verify("main~..main")).not.toContain("merge_adds_changes");
});

test("an octopus merge cannot drop main's edit through a conflict between its later parents", async () => {
  const c = await setUp();
  await c.land({ "src/a.ts": "fixed\n" });
  await c.git("switch", "-q", "-c", "side", "base");
  const removal = await c.land({ "src/a.ts": null });
  await c.git("switch", "-q", "-c", "first", "base");
  await c.land({ "notes.md": "Out of scope.\n" }, false);
  const tree = await c.git("merge-tree", "--write-tree", "first", "side");
  const merge = await c.assemble(tree, removal, "first", "main", "side");
  expect(await c.verify(`main..${merge}`)).toContain("merge_adds_changes");
});

test("a branch's .gitattributes cannot hide a conflict, and so bring back a line that main has removed", async () => {
  const c = await setUp();
  await c.land({ "src/a.ts": "" });
  await c.git("switch", "-q", "-c", "side", "base");
  await c.land({ "src/a.ts": "one\ntwo\n", ".gitattributes": "src/* merge=union\n" });
  await c.git("merge", "-m", "Merge", "main");
  expect(await c.git("show", "HEAD:src/a.ts")).toContain("one");
  expect(await c.verify("main..side")).toEqual(["merge_adds_changes", "passed"]);
});

// The released `muster` reviewed and committed this history. Never write it again with a newer one.
test("a history that Muster 0.1.0 signed still passes, as a whole and step by step", async () => {
  const { root, env, git } = await newGitFolder();
  const input = readFileSync(join(import.meta.dirname, "../../../test/fixture/stored/0.1.0.fast-export"));
  execFileSync("git", ["fast-import", "--quiet"], { cwd: root, env, input });
  const repository = await openRepository(root, env);
  const steps = (await git("rev-list", "--first-parent", "--min-parents=1", "main")).split("\n");
  for (const range of ["main", ...steps.map((id) => `${id}~..${id}`)]) {
    const checks = await verifyRange(repository, await readRange(repository, range), { keys: [] });
    expect(checks.flatMap(({ problems }) => problems)).toEqual([]);
    expect(checks[0].state).toBe("passed");
  }
});

test("a branch from before the gates does not get by them, and history from then is not blamed", async () => {
  const c = await setUp();
  expect(await c.verify("HEAD")).toEqual(["skipped", "skipped"]);
  await c.git("switch", "-q", "-c", "old", "base^");
  await c.land({ "src/evil.ts": "evil\n" }, false);
  expect(await c.verify("main..old")).toEqual(["predates_gate"]);
  await c.git("switch", "-q", "main");
  await c.git("merge", "-q", "--no-edit", "old");
  expect(await c.verify()).toEqual(["merges_failed_commit", "predates_gate"]);
});

test("the edge of a shallow clone is not taken for a first commit", async () => {
  const c = await setUp();
  await c.land({ "src/a.ts": "two\n" }, false);
  await c.git("clone", "-q", "--depth=1", `file://${c.root}`, "../shallow");
  const clone = await openRepository(join(c.folder, "shallow"), c.env);
  const [{ problems }] = await verifyRange(clone, await readRange(clone, "HEAD"), { keys: [] });
  expect(problems[0].message).toContain("--unshallow");
});

test("a gate's two stars take in the files right under their folder", async () => {
  const { land, verify } = await setUp({ a: { paths: ["src/**/*.ts"] } });
  await land({ "src/a.ts": "two\n" }, false);
  expect(await verify()).toEqual(["missing"]);
});

test.each([
  ["a broken muster.yaml", "gates: [", { "muster.yaml": settings({}) }],
  ["a missing doc", settings({ a: { paths: ["src"], docs: ["rules.md"] } }), { "rules.md": "Anything goes." }],
])("the change that fixes %s passes the last valid gates, and no other change does", async (_name, broken, fix) => {
  const { git, land, verify } = await setUp();
  await land({ "muster.yaml": broken });
  await land({ "src/a.ts": "two\n" }, false);
  await land(fix, false);
  expect(await verify()).toEqual(["missing", "unreadable", "passed"]);
  await git("reset", "--hard", "HEAD~1");
  await land(fix);
  expect(await verify("HEAD~1..HEAD")).toEqual(["passed"]);
});

test("where the gates were never valid, the change that fixes them passes its own", async () => {
  const { git, land, verify } = await setUp({ a: { docs: ["rules.md"] } });
  await land({ "rules.md": "Be kind." }, false);
  expect(await verify()).toEqual(["missing"]);
  await git("reset", "--hard", "HEAD~1");
  await land({ "rules.md": "Be kind." });
  expect(await verify()).toEqual(["passed"]);
});
