import { createHmac, generateKeyPairSync } from "node:crypto";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { createJsonClient } from "../../libs/client/json-client.js";
import { askedWaitMs } from "../../libs/contracts/refusal.js";
import { startCli } from "../cli/session.js";
import { endLockHolder } from "../support/end-lock-holder.js";
import { newFolder } from "../support/folder.js";
import { newGithubApp } from "../support/github-app.js";
import { findGithubCheck } from "../support/github-openapi.js";
import { startProxy } from "../support/proxy.js";
import { query } from "../support/query.js";
import { FREE_PORTS, type Stack } from "../support/stack.js";
import { fleetIn, sha } from "../tracker/fleet.js";
import { expectRefusal } from "../tracker/tracker.js";
import { FINE_GRAINED_TOKEN, startFakeGithub } from "./fake-github.js";
import { startFakeGitlab } from "./fake-gitlab.js";
import { createTriage, problemsOf, startConfigured, triageIn } from "./triage.js";

type Github = Awaited<ReturnType<typeof startFakeGithub>>;

const checkAnswer = await findGithubCheck();
const app = newGithubApp();
const otherKey = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
  type: "pkcs8",
  format: "pem",
});
const ENV = {
  ...{ GITHUB: "github-token", FINE: FINE_GRAINED_TOKEN, GITLAB: "gitlab-token", SECRET: "a secret" },
  ...{ ...app.env, OTHER_PEM: otherKey.toString(), NO_PEM: "not a key at all" },
};
const PULL = { head_branch: "ours", base_branch: "main", title: "Work" };

let stack: Stack;
let hub: Github;
let asApp: Github;
let others: Github;
let gitlab: Awaited<ReturnType<typeof startFakeGitlab>>;

const forge = (url: string, names: string, more: object) => ({
  ...{ kind: "github", url, webhook_secret_env: "SECRET", poll_interval: "300ms" },
  repositories: Object.fromEntries(names.split(" ").map((name) => [`acme/${name}`, `acme/${name}`])),
  ...more,
});

beforeAll(async () => {
  [hub, asApp, others] = await Promise.all([startFakeGithub(), startFakeGithub(app), startFakeGithub()]);
  gitlab = await startFakeGitlab();
  const broken = (change: object) =>
    forge(asApp.url, "app", {
      app: { ...app.config, ...change },
      poll_interval: "1h",
      repositories: { "acme/app": "acme/none" },
    });
  const forges = {
    hub: forge(hub.url, "limit renamed transferred unlocked etags", { token_env: "GITHUB" }),
    app: forge(asApp.url, "app", { app: app.config }),
    fine: forge(others.url, "fine", { token_env: "FINE" }),
    hooks: forge(others.url, "hooks", { token_env: "GITHUB", poll: false }),
    lab: forge(gitlab.url, "lab", {
      kind: "gitlab",
      token_env: "GITLAB",
      repositories: { [gitlab.project]: "acme/lab" },
    }),
    // Octokit shares a pending request between all who name one installation, so each of these has its own.
    stranger: broken({ installation_id: 2, private_key_env: "OTHER_PEM" }),
    garbled: broken({ installation_id: 3, private_key_env: "NO_PEM" }),
    uninstalled: broken({ installation_id: 1 }),
  };
  stack = await startConfigured({ forges }, ENV);
  for (const name of "limit renamed transferred unlocked etags app fine hooks proxied lab".split(" "))
    await createTriage(stack, name);
});
afterEach(() => {
  hub.intercept = undefined;
});
afterAll(async () => {
  await stack?.stop();
  await Promise.all([hub, asApp, others, gitlab].map((server) => server?.stop()));
});

const triageOf = (name: string) => triageIn(stack, { owner: "acme", name });

/** Starts a run on an issue of Muster's own. */
async function implementerIn({ repository }: ReturnType<typeof triageOf>) {
  await stack.call("TrackerService/CreateIssue", { ...repository, fields: { title: "Work" } });
  return fleetIn(stack, repository).start();
}

/** Starts a run on an issue of the forge. */
async function assignedIn(name: string) {
  const triage = triageOf(name);
  const thread = hub.open(`acme/${name}`).assign("ann").notify("assign");
  return { triage, thread, work: await fleetIn(stack, triage.repository).start() };
}

describe("GitHub", () => {
  let limited: Awaited<ReturnType<typeof assignedIn>> | undefined;

  test.for([
    ["Retry-After", () => ({ status: 403, headers: { "retry-after": "600" } })],
    ["a secondary limit without headers", () => ({ status: 403, json: { message: "a secondary rate limit" } })],
    [
      "the hour's last call",
      () => ({
        json: {},
        headers: { "x-ratelimit-remaining": "0", "x-ratelimit-reset": `${Math.ceil(Date.now() / 1000) + 600}` },
      }),
    ],
  ] as const)("after %s nothing is sent, however often a write is tried", async ([key, limit]) => {
    limited ??= await assignedIn("limit");
    const { triage, work, thread } = limited;
    const workersClient = createJsonClient(() => ({ url: stack.local.http_url, token: stack.local.token }));
    const posts = () => hub.requests.filter(({ method, body }) => method === "POST" && body.includes(key));
    hub.intercept = ({ method }) => (method === "POST" ? limit() : undefined);
    await Promise.allSettled([work.forge("PostComment", { key, text: key })]);
    hub.intercept = undefined;
    await expect.poll(() => problemsOf(stack)).toContain("hub has limited Muster's calls until");
    const sent = hub.requests.length;
    for (let tries = 0; tries < 6; tries++) {
      const request = { ...triage.repository, lease: work.lease.id, key, text: key };
      const refusal = await expectRefusal(workersClient.call("ForgeService/PostComment", request), "rate_limited");
      expect(askedWaitMs(refusal)).toBeGreaterThan(0);
    }
    // The watcher may have had one call under way.
    expect(hub.requests.length - sent).toBeLessThanOrEqual(1);
    expect(posts()).toHaveLength(1);

    await query(stack.databaseUrl("triage"), "update triage.forges set paused_until = 0");
    expect(await work.forge("PostComment", { key, text: key })).toMatchObject({ created: true });
    expect(thread.state.timeline.at(-1).body).toContain(key);
  });

  test("a write follows no redirect, and a renamed repository is reported", async () => {
    const { triage, work } = await assignedIn("renamed");
    const elsewhere = hub.open("other/place");
    hub.intercept = ({ method }) =>
      void (method === "POST" && hub.moved.set("/repos/acme/renamed", "/repos/other/place"));
    for (const _try of ["moves during the write", "has moved before it"])
      await expectRefusal(work.forge("PostComment", { text: "Done." }), "forge_refused", "has moved acme/renamed");
    expect(elsewhere.state.timeline).toEqual([]);
    expect(await triage.dispatches()).toMatchObject([{ state: "running", thread: { closed: false } }]);
    await expect.poll(() => problemsOf(stack)).toContain("acme/renamed has moved on the forge hub");
    hub.moved.clear();
  });

  test("an issue that is transferred counts as closed, and is not read in its new place", async () => {
    const triage = triageOf("transferred");
    hub.open("acme/transferred").assign("ann").notify("assign");
    await expect.poll(triage.dispatches).toMatchObject([{ state: "waiting" }]);
    hub.open("other/private").comment("ann", "Not for Muster");
    hub.moved.set("/repos/acme/transferred/issues/1", "/repos/other/private/issues/1");
    await expect.poll(triage.dispatches).toMatchObject([{ state: "cancelled" }]);
    expect(hub.requests.filter(({ url }) => url.pathname.includes("other/private"))).toEqual([]);
  });

  test("a watcher that has lost its lock stores nothing that it read under it", async () => {
    const triage = triageOf("unlocked");
    const thread = hub.open("acme/unlocked").comment("ann", "Read under the lost lock");
    let ended: number | undefined;
    hub.intercept = async ({ url }) => {
      if (ended !== undefined || !url.pathname.includes("/acme/unlocked/collaborators/")) return undefined;
      ended = await endLockHolder(stack.databaseUrl("triage"), "triage:forge:hub");
      thread.state.timeline[0].body = "Edited since";
    };
    thread.assign("ann").notify("assign");
    await expect.poll(triage.dispatches).toMatchObject([{ state: "waiting" }]);
    expect(ended).toBe(1);
    const texts = JSON.stringify(await triage.events("ThreadTextRecorded"));
    expect(texts).toContain("Edited since");
    expect(texts).not.toContain("Read under the lost lock");
  });

  test("a recheck is conditional, and finds the comment that begins a new page", async () => {
    const triage = triageOf("etags");
    const thread = hub.open("acme/etags").assign("ann");
    for (let n = 1; n < 100; n++) thread.label("ann");
    thread.notify("assign");
    await expect.poll(() => hub.notModified).toContain("/repos/acme/etags/issues/1/timeline");
    thread.comment("ann", "The 101st");
    await expect.poll(triage.verdicts).toHaveLength(2);
  });

  test("without polling, a merge whose webhook was lost is still noticed", async () => {
    const triage = triageOf("hooks");
    await (await implementerIn(triage)).forge("OpenPullRequest", PULL);
    Object.assign(
      others.threads.find(({ repo }) => repo === "acme/hooks"),
      { state: "closed", merged: true },
    );
    await expect
      .poll(() => triage.events("PullRequestClosed"))
      .toMatchObject([{ pull_request_closed: { merged: true } }]);
    expect(others.requests.filter(({ url }) => url.pathname.endsWith("/notifications"))).toEqual([]);
  });

  test("a fine-grained token finds requests without the feed, and failed jobs without check runs", async () => {
    const triage = triageOf("fine");
    others.open("acme/fine").comment("eve", "Nothing for the bot");
    others.open("acme/fine").assign("ann");
    await expect.poll(triage.verdicts).toEqual(["assigned by ann: implementer"]);
    others.jobs.push({ sha: sha("1"), name: "test", conclusion: "failure", log: "1 failure\n" });
    others.open("acme/fine", { isPr: true, author: "bot", sha: sha("1") });
    await expect.poll(() => triage.verdicts(3)).toEqual(["check_failed by nobody: implementer"]);
    expect(
      await stack.call("ForgeService/ReadFailedChecks", { ...triage.repository, thread_id: "fine:acme/fine#3" }),
    ).toMatchObject({ checks: [{ name: "test", log: "1 failure" }] });
    await expect.poll(() => others.notModified).toContain("/repos/acme/fine/issues");
    expect(await problemsOf(stack)).not.toContain("forge fine");
  });

  test("an App opens a draft, knows its own posts, and outlives its token", async () => {
    const triage = triageOf("app");
    const work = await implementerIn(triage);
    await work.record(sha("2"), "ours");
    const { thread } = await work.forge("OpenPullRequest", { ...PULL, draft: true });
    expect([thread.own, asApp.threads[0].draft, asApp.threads[0].title]).toEqual([true, true, "Work"]);
    expect(app.valid.size).toBe(1);
    app.valid.clear();
    for (const created of [true, false])
      expect(await work.forge("PostComment", { thread_id: thread.id, text: "Done." })).toMatchObject({ created });

    asApp.open("acme/app").comment("ann", "@fleet, please look");
    const body = JSON.stringify({ repository: { full_name: "acme/app" }, issue: { number: 2 } });
    const headers = { "x-hub-signature-256": `sha256=${createHmac("sha256", ENV.SECRET).update(body).digest("hex")}` };
    expect((await fetch(`${stack.local.http_url}/webhooks/app`, { method: "POST", headers, body })).status).toBe(202);
    await expect.poll(() => triage.verdicts(2)).toEqual(["mention by ann: surface"]);
    await expect.poll(() => triage.verdicts(1)).toEqual([expect.stringMatching(/^author by fleet\[bot\]: ignore/)]);
  });

  test.for([
    ["stranger", "answered with 401"],
    ["garbled", "not an RSA key in PEM"],
    ["uninstalled", "answered with 404"],
  ])("the App %s is reported with its cause", async ([name, cause]) => {
    await expect
      .poll(() => problemsOf(stack))
      .toMatch(new RegExp(`forge ${name} does not work.*${cause}.*check the App's id`));
  });

  test("every call names the version of the API", () => {
    const calls = [hub, asApp, others].flatMap(({ requests }) => requests);
    expect(new Set(calls.map(({ headers }) => headers["x-github-api-version"]))).toEqual(new Set(["2022-11-28"]));
  });

  test.skipIf(!checkAnswer)("the fake's answers to Apps and fine-grained tokens fit GitHub's description", () => {
    const exchanges = [...asApp.exchanges, ...others.exchanges].filter(({ route }) =>
      /^\/app|\/issues$|\/runs/.test(route),
    );
    const distinct = [...new Map(exchanges.map((exchange) => [JSON.stringify(exchange), exchange])).values()];
    expect(distinct.flatMap(({ method, route, status, json }) => checkAnswer(method, route, status, json))).toEqual([]);
    expect(new Set(distinct.map(({ route }) => route)).size).toBe(5);
  });
});

describe("GitLab", () => {
  async function underReview(iid: number, more = {}) {
    const request = gitlab.open("merge_requests", iid, "ann", { sha: sha("a"), source_branch: `work-${iid}`, ...more });
    request.note("ann", "requested review from @bot", true).todo("ann", "review_requested");
    const work = await fleetIn(stack, triageOf("lab").repository).start();
    /** Returns the note. */
    const review = async (commit: string, verdict: string, text = "Reviewed."): Promise<string> => {
      for (const created of [true, false])
        expect(await work.forge("PostReview", { commit, verdict, text })).toMatchObject({ created });
      return request.state.notes.at(-1).body;
    };
    return { state: request.state, review };
  }

  test("a failed review withdraws the earlier approval, and a repeated approval is no error", async () => {
    const { state, review } = await underReview(1);
    await review(sha("a"), "approve");
    state.sha = sha("b");
    expect([await review(sha("b"), "approve"), state.approved]).toEqual([expect.stringMatching(/^Reviewed/), sha("a")]);
    for (const commit of [sha("c"), sha("d")]) {
      state.sha = commit;
      expect([await review(commit, "request_changes"), state.approved]).toEqual([
        expect.stringMatching(/^Reviewed/),
        undefined,
      ]);
    }
  });

  test("an approval of a head that has moved, or one that is refused, is posted and says so", async () => {
    const { state, review } = await underReview(2, { sha: sha("b"), refusesApproval: true });
    expect(await review(sha("a"), "approve")).toMatch(/^\*\*Not approved.*has changed.*Reviewed/s);
    expect(await review(sha("b"), "approve")).toMatch(/^\*\*Not approved.*GitLab refused.*Reviewed/s);
    expect(state.approved).toBeUndefined();
  });

  test("a carriage return hides no quick action, and code gets no backslash", async () => {
    const { state, review } = await underReview(3);
    expect(await review(sha("a"), "comment", "/\rmerge\n```\n/merge\n```")).toMatch(/^\\\/merge\n ```\n \/merge\n ```/);
    expect(state.state).toBe("opened");
  });

  test("a draft has its mark in a title that still fits", async () => {
    await (await implementerIn(triageOf("lab"))).forge("OpenPullRequest", {
      ...PULL,
      title: "x".repeat(300),
      draft: true,
    });
    expect([...gitlab.threads.values()].at(-1).title).toMatch(/^Draft: .{200,248}$/);
  });
});

test("a forge and a notifier are reached through HTTPS_PROXY", async () => {
  const github = await startFakeGithub();
  onTestFinished(github.stop);
  const proxy = await startProxy(github.url, newFolder());
  onTestFinished(proxy.stop);
  const forges = { proxied: forge(proxy.url, "proxied", { token_env: "GITHUB" }) };
  const notifiers = { phone: { kind: "slack", url: `${proxy.url}/inbox` } };
  const cwd = newFolder({ "config.yaml": stringify({ forges, notifiers }) });
  const servers = {
    MUSTER_HOME: cwd,
    MUSTER_DATABASE_URL: stack.databaseUrl("triage"),
    MUSTER_NATS_URL: stack.natsUrl,
  };
  // Node reads its extra certificates only when it starts, so this needs a process of its own.
  await startCli(["serve", "triage"], { cwd, env: { ...ENV, ...FREE_PORTS, ...servers, ...proxy.env } });
  github.open("acme/proxied").comment("ann", "@bot hello").notify("mention");
  const pushes = () => github.requests.filter(({ url }) => url.pathname === "/inbox").map(({ body }) => body);
  await expect.poll(pushes, { timeout: 90_000 }).toContainEqual(expect.stringContaining("acme/proxied"));
});
