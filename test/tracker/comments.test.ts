import { expect, test } from "vitest";
import { overHttp } from "../mcp/agent.js";
import { useStack } from "../support/stack.js";

const stack = useStack({ services: ["tracker-projection", "gateway"] });

async function newIssue() {
  const repository = await stack.newRepository();
  const call = (method: string, request: object = {}, token?: string) =>
    stack.call(`TrackerService/${method}`, { ...repository, ...request }, { token });
  await call("CreateIssue", { fields: { title: "Work" } });
  return {
    repository,
    call,
    comment: (text: string, token?: string) => call("AddComment", { id: "t-1", text }, token),
    texts: async (ref = "") => (await call("GetIssue", { id: "t-1", ref })).comments.map(({ text }) => text),
    found: async (q: string) => (await call("SearchIssues", { q })).total,
  };
}

test.each([0, 250])(
  "an author's edit and deletion show in the thread and the search, after %i other words",
  async (words) => {
    const { call, comment, texts, found } = await newIssue();
    const filler = `pear ${Array.from({ length: words }, (_, index) => `w${index}`).join(" ")}`;
    for (const text of [filler, "apple pear", "plum"]) await comment(text);
    const edited = await call("EditComment", { id: "t-1", comment_ref: "3", text: "cherry" });
    await expect(call("DeleteComment", { id: "t-1", comment_ref: "3" })).rejects.toThrow(
      `${edited.comment_ref} for "cherry"`,
    );
    await call("DeleteComment", { id: "t-1", comment_ref: "4" });

    for (const _ of ["as written", "rebuilt"]) {
      expect([await texts(), await texts("4")]).toEqual([
        [filler, "cherry"],
        [filler, "apple pear", "plum"],
      ]);
      expect(await Promise.all(["apple", "plum", "pear", "cherry"].map(found))).toEqual([0, 0, 1, 1]);
      const history = JSON.stringify(await call("ListHistory", { id: "t-1" }));
      expect(history.match(/apple|plum|(edited|deleted) a comment/g)).toEqual([
        "edited a comment",
        "deleted a comment",
      ]);
      await stack.call("AdminService/Rebuild");
    }
  },
);

test("the command line and MCP change only the caller's own comments, even an administrator's", async () => {
  const { repository, call, comment, texts } = await newIssue();
  const { token } = await stack.newAccount(repository);
  for (const text of ["One", "Two", "Three"]) await comment(text);
  await comment("Theirs", token);
  await expect(call("DeleteComment", { id: "t-1", comment_ref: "5" })).rejects.toMatchObject({
    reason: "permission_denied",
  });

  const cli = (...args: string[]) =>
    stack.cli(["comment", "t-1", ...args, "--repo", `${repository.owner}/${repository.name}`]);
  expect((await cli("--delete", "last")).stdout).toBe("Deleted your comment on t-1.\n");
  expect((await cli("First", "--edit", "2")).stdout).toBe("Edited your comment on t-1.\n");
  expect([(await cli()).code, (await cli("Text", "--delete", "last")).code]).toEqual([2, 2]);
  expect(await texts()).toEqual(["First", "Two", "Theirs"]);

  const agent = await overHttp(stack, repository);
  const { comment_ref } = await agent.call("update_issue", { id: "t-1", comment_ref: "3", comment: "Second" });
  expect(await texts()).toEqual(["First", "Second", "Theirs"]);
  expect(await agent.refusal("update_issue", { id: "t-1", comment_ref })).toContain("give the new text");
  expect(await agent.refusal("update_issue", { id: "t-1", comment_ref, comment: "", priority: 0 })).toContain(
    "only id and comment",
  );
  await agent.call("update_issue", { id: "t-1", comment_ref, comment: "" });
  expect(await texts()).toEqual(["First", "Theirs"]);
});

test("an earlier export does not bring a comment's old text back, and the next export leaves it out", async () => {
  const { call } = await newIssue();
  const importLines = (lines: string) => call("ImportIssues", { data: Buffer.from(lines).toString("base64") });
  const exported = async () => (await call("ExportIssues")).jsonl;
  await importLines(JSON.stringify({ id: "old-1", title: "Imported", status: "open" }));
  for (const text of ["Typo", "Regret"]) await call("AddComment", { id: "old-1", text });
  const before = await exported();
  await importLines(before.replace("Imported", "Renamed outside"));
  await call("DeleteComment", { id: "old-1", comment_ref: "last" });
  await call("EditComment", { id: "old-1", comment_ref: "last", text: "Fixed" });
  await importLines(before.replace("Imported", "Renamed again"));
  expect((await call("GetIssue", { id: "old-1" })).comments).toMatchObject([{ text: "Fixed" }]);
  expect((await exported()).match(/Renamed again|Typo|Regret|Fixed/g)).toEqual(["Renamed again", "Fixed"]);
});
