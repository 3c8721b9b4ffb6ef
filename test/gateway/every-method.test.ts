import { beforeAll, describe, expect, test } from "vitest";
import { Role, Scope } from "../../libs/contracts/index.js";
import { METHODS } from "../../libs/contracts/methods.js";
import { type Repository, useStack } from "../support/stack.js";
import { fleetIn } from "../tracker/fleet.js";
import { bearer, grpcCall, post } from "./support.js";

const stack = useStack();
const tokens = { revoked: "", outsider: "", reader: "", run: "", endedRun: "" };
let repository: Repository;

beforeAll(async () => {
  repository = await stack.newRepository();
  tokens.outsider = (await stack.newAccount()).token;
  tokens.reader = (await stack.newAccount(repository, "read")).token;
  tokens.revoked = (await stack.newAccount(repository, "maintain")).token;
  await stack.call("AccessService/RevokeToken", { token: tokens.revoked });
  const fleet = fleetIn(stack, repository);
  for (const name of ["run", "endedRun"]) {
    await stack.call("TrackerService/CreateIssue", { ...repository, fields: { title: name } });
    const work = await fleet.start();
    const request = { repositories: [`${repository.owner}/${repository.name}`], run_id: work.run.id };
    tokens[name] = (await stack.call("AccessService/CreateToken", request)).token;
    if (name === "endedRun") await work.finish("needs_person");
  }
});

/** Written out, so that opening another method to a run's token is a decision that a reviewer sees. */
const OPEN_TO_RUNS = new Set(
  `GetCaller GetRepository ListRepositories ListEvents WatchEvents FindSimilar
  ListTasks GetTask ListProjects GetProject ListLabels ListEdges
  ReadyWork ListIssues GetIssue ListHistory SearchIssues GetBurnUp ListMilestones ExplainIssue GetGraph ListChanges
  ListFilterValues ListTags ListMemories Prime ExportIssues GetSettings
  CaptureIssue CreateIssue CreateIssues UpdateIssue AddComment EditComment DeleteComment Remember`.split(/\s+/),
);

describe.each([...METHODS.values()])("$path", ({ path, rule, streaming, descriptor }) => {
  const scoped = [Scope.SCOPE_REPOSITORY, Scope.SCOPE_ANY_REPOSITORY].includes(rule.scope);
  // A faulty field shows that access is checked first.
  const http = (token, name) => post(stack, path, JSON.stringify({ ...name, bogus: 1 }), bearer(token));

  async function expectRefusal(token, name, reason) {
    expect((await grpcCall(stack, path, name, token)).info.reason).toBe(reason.toUpperCase());
    if (!streaming) expect((await http(token, name)).json.error.reason).toBe(reason);
  }

  test("needs a live token", async () => {
    for (const token of ["", "mst_wrong", tokens.revoked, tokens.endedRun])
      await expectRefusal(token, repository, "unauthenticated");
  });

  if (OPEN_TO_RUNS.has(descriptor.name)) {
    test("lets a run's token through to the next check", async () => {
      if (scoped) await expectRefusal(tokens.run, { owner: "no", name: "such" }, "repository_not_found");
      if (streaming) return;
      const { json } = await http(tokens.run, scoped ? repository : {});
      expect(json.error).toEqual({ reason: "invalid_argument", message: expect.stringContaining('"bogus"') });
    });
  } else {
    test("refuses a run's token", () => expectRefusal(tokens.run, repository, "permission_denied"));
  }

  if (rule.scope === Scope.SCOPE_ADMIN) {
    test("is for administrators", () => expectRefusal(tokens.reader, repository, "permission_denied"));
  }

  if (scoped) {
    test("answers an outsider exactly as it answers for a missing repository", async () => {
      const missing = { owner: "no", name: "such" };
      await expectRefusal(tokens.outsider, repository, "repository_not_found");
      expect(await grpcCall(stack, path, repository, tokens.outsider)).toEqual(
        await grpcCall(stack, path, missing, stack.local.token),
      );
      expect(await http(tokens.outsider, repository)).toEqual(await http(stack.local.token, missing));
    });

    test("refuses a name that is not valid", () =>
      expectRefusal(tokens.reader, { owner: "a/b", name: "c" }, "invalid_repository"));
  }

  if (scoped && rule.role > Role.ROLE_READ) {
    const reason = rule.role === Role.ROLE_WRITE ? "repository_write_access_required" : "permission_denied";
    test("refuses a reader", () => expectRefusal(tokens.reader, repository, reason));
  } else if (rule.scope !== Scope.SCOPE_ADMIN && !streaming) {
    test("lets a reader through to the request's own faults", async () => {
      const { json } = await http(tokens.reader, scoped ? repository : {});
      expect(json.error).toEqual({ reason: "invalid_argument", message: expect.stringContaining('"bogus"') });
    });
  }
});
