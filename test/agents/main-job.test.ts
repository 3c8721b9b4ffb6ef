import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { useStack } from "../support/stack.js";
import { SLOW } from "../worker/project.js";
import { hasAgents, newAgentProject } from "./bed/bed.js";
import { CLAUDE, NATIVE, PROGRAMS } from "./bed/programs.js";

describe.skipIf(!hasAgents)("the main job", () => {
  const stack = useStack();

  test.each(PROGRAMS)("$name takes a captured sentence to a landed commit", async (program) => {
    // Claude Code's last command waits for this file, so that its transcript can be read in the middle of a turn.
    const seen = join(stack.home, "..", "seen");
    const wait = program === CLAUDE ? `until test -e ${seen}; do sleep 0.1; done; ` : "";
    const agent = [
      { write: "greeting.txt", content: "helo\n" },
      { run: "echo ran-$((6 * 7)) | tee ran.txt" },
      { muster: "remember", input: { slug: "spelling", text: "Mind the spelling." } },
      { say: "Added it.\n\nINTENT: Add a greeting" },
      { run: `${wait}echo hello > greeting.txt` },
      { say: "Fixed the spelling." },
    ];
    const reviewsItself = NATIVE.includes(program);
    const project = await newAgentProject(
      stack,
      program,
      { agent },
      {
        worker: {
          check: [
            "sh",
            "-c",
            "test ! -e greeting.txt || grep -x hello greeting.txt || { echo misspelt-$((2 * 4)); exit 1; }",
          ],
        },
        gates: { standards: { runner: reviewsItself ? "default" : "scripted" } },
      },
    );
    expect((await project.cli(["capture", "Visitors get no greeting."])).code).toBe(0);

    const ran = project.once();
    if (wait) {
      await expect.poll(project.outcomes, SLOW).toEqual(["running"]);
      const read = { run_id: (await project.runs())[0].id };
      await expect
        .poll(async () => (await project.call("RunsService/ReadTranscript", read)).progress, SLOW)
        .toMatchObject({ step: "implement", activity: expect.stringMatching(/^Bash .*until test/) });
      writeFileSync(seen, "");
    }
    const run = await ran;
    expect(run.outcome, run.log).toBe("landed");
    expect([await project.onMain("greeting.txt"), await project.onMain("ran.txt")]).toEqual(["hello", "ran-42"]);
    expect(await project.git("-C", project.origin, "diff", "--name-only", "main~", "main")).toBe(
      "greeting.txt\nran.txt",
    );
    expect(await project.git("log", "-1", "--format=%s", "origin/main")).toBe("Add a greeting");
    expect((await project.cli(["gate", "verify", `${project.start}..origin/main`])).code).toBe(0);
    expect((await project.issue()).status).toBe("closed");
    expect((await project.call("TrackerService/ListMemories")).memories).toMatchObject([{ slug: "spelling" }]);
    expect({ input: run.input_tokens, output: run.output_tokens }).toEqual(project.model.served);

    // The failed check came back to the conversation that wrote the change.
    const { text } = project.model.requests("agent").at(-1);
    expect(text).toMatch(/Visitors get no greeting.*ran-42.*INTENT: Add a greeting.*misspelt-8/s);
    // The model read the result of `remember` in the compact form, where no `"stale":false` follows.
    expect(text).toMatch(/age_days\W+0\W*}/);
    expect(project.model.requests("reviewer")).toHaveLength(reviewsItself ? 1 : 0);
    expect(run.log).toMatch(/^> .*tee ran\.txt.*^ran-42.*Added it\./ms);
    expect(run.log).not.toMatch(/"type":"(assistant|result|system)"|jsonrpc|without Muster's tools/);

    const { stdout } = await project.cli(["runs", run.id]);
    expect(stdout).toMatch(/^ {2}> .*tee ran\.txt.*ran-42.*Added it\..*== check.*misspelt-8.*Fixed the spelling/ms);

    // No part of a prompt contradicts another.
    expect(text).toContain("It is yours to work on.");
    expect(text).not.toMatch(/claim_work|finish_work|is claimed by|filled in before work/);
    for (const request of project.model.requests("reviewer")) expect(request.text).not.toContain("git diff --cached");
  });

  test.each(PROGRAMS)(
    "$name is steered in the middle of a command, and answered, in one conversation",
    async (program) => {
      const agent = [{ write: "a.txt", content: "Before the steer\n" }, { run: "touch wrong.txt; sleep 600" }];
      const project = await newAgentProject(stack, program, { agent });
      await project.add();
      const ran = project.once();
      const folders = () => readdirSync(join(stack.home, "worktrees"), { recursive: true });
      await expect.poll(() => folders().filter((path) => path.endsWith("wrong.txt")), SLOW).toHaveLength(1);
      project.model.play({ agent: [{ run: "mv wrong.txt right.txt" }, { say: "QUESTION: Which port?" }] });
      await project.cli(["steer", "t-1", "Call it right.txt."]);
      const asked = await ran;
      expect(asked.outcome, asked.log).toBe("needs_person");

      project.model.play({ agent: [{ say: "INTENT: Add two files" }] });
      await project.cli(["answer", "t-1", "Port 8080."]);
      expect(await project.once()).toMatchObject({ outcome: "landed", attempt: 1, session: asked.session });
      expect(await project.git("-C", project.origin, "diff", "--name-only", "main~", "main")).toBe("a.txt\nright.txt");
      expect(project.model.requests("agent").at(-1).text).toMatch(
        /Before the steer.*Call it right\.txt.*mv wrong\.txt.*Port 8080/s,
      );
    },
  );
});
