import { once } from "node:events";
import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import axe from "axe-core";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { keepClearOfMidnight } from "../support/midnight.js";
import { query } from "../support/query.js";
import { builtCli, type Repository, useStack } from "../support/stack.js";
import { orSkip } from "../support/tool.js";
import { findChromium, launch, signIn } from "./browser.js";
import { BROKEN, enqueue } from "./queue.js";
import { startReplica } from "./replica.js";
import { changedFile, startRun } from "./runs.js";
import { type Call, fillShop, notify, review, run } from "./shop.js";

const MAJOR = "MAJOR src/pay.ts:14 The rest is never charged.\nVERDICT: major=1 moderate=0 minor=0";
const MODERATE = "MODERATE src/pay.ts:18 An empty card has no test.\nVERDICT: major=0 moderate=1 minor=0";
const FAILED = { outcome: "failed", summary: "The check failed.", log: "expected 3 tries, got 1" };

const chromium = await orSkip("Chromium", findChromium());
const stack = useStack();
let repository: Repository;
let repo: string;
const call: Call = (method, request, options) => stack.call(method, { ...repository, ...request }, options);
const issue = async (id: string) => (await call("TrackerService/GetIssue", { id })).issue;
const jobOf = async ({ id }: { id: string }) => (await call("FleetService/GetRun", { id })).job;

beforeAll(builtCli);
beforeEach(keepClearOfMidnight);
beforeEach(async () => {
  repository = await stack.newRepository();
  repo = `${repository.owner}/${repository.name}`;
  await fillShop(call);
});

describe("what the board asks of the API", () => {
  test("listing one lane matches that lane of the full list, under any filter", async () => {
    await call("TrackerService/ClaimWork", { id: "t-9" });
    await call("TrackerService/CloseIssue", { id: "t-10" });
    const filters = [{}, { ready: true }, { status: "open" }, { status: "closed" }, { priority: 2 }, { q: "card" }];
    for (const filter of filters) {
      const all = (await call("TrackerService/ListIssues", { filter })).issues;
      for (const lane of ["Rolling", "Lined Up", "Stalled", "Past Stand"]) {
        const expected = all.filter((card) => card.lane === lane);
        const first = await call("TrackerService/ListIssues", { filter, lane, limit: 1 });
        const page_token = first.next_page_token;
        const rest = page_token ? (await call("TrackerService/ListIssues", { filter, lane, page_token })).issues : [];
        expect([first.total, ...first.issues, ...rest]).toEqual([expected.length, ...expected]);
      }
    }
    await expect(call("TrackerService/ListIssues", { lane: "Done" })).rejects.toThrow("Lined Up, Stalled");
  });

  test("a graph of linked issues is not crowded out by unlinked ones", async () => {
    const { nodes, truncated } = await call("TrackerService/GetGraph", { linked: true, limit: 5 });
    expect([nodes.map(({ id }) => id).sort(), truncated]).toEqual([["t-1", "t-4", "t-5", "t-6", "t-7"], false]);
  });

  test("rounds come newest first, a page at a time, and GetChange returns the latest", async () => {
    await review(call, "t-4", MAJOR);
    await review(call, "t-4", MODERATE);
    await review(call, "t-8", MAJOR, { max_rounds: 1 });
    const brief = ({ rounds }) =>
      rounds.map(({ verdict, state, stuck }) => [verdict.change, verdict.round, state, stuck]);
    const first = await call("ReviewGateService/ListRounds", { limit: 2 });
    expect(brief(first)).toEqual([
      ["t-8", 1, "blocked", true],
      ["t-4", 2, "fixes_required", false],
    ]);
    const second = await call("ReviewGateService/ListRounds", { page_token: first.next_page_token });
    expect([brief(second), second.next_page_token]).toEqual([[["t-4", 1, "blocked", false]], ""]);
    expect(brief(await call("ReviewGateService/GetChange", { change: "t-4" }))).toEqual([brief(first)[1]]);
    expect(await call("ReviewGateService/GetChange", { change: "t-5" })).toEqual({ rounds: [] });
  });
});

describe("a sign-in code", () => {
  const newCode = async (token?: string) => (await stack.call("BoardService/CreateSignInCode", {}, { token })).code;
  async function redeem(code: unknown, url = stack.local.http_url) {
    const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ code }) };
    const answer = await (await fetch(`${url}/sign-in`, request)).json();
    return answer.token ?? answer.error.reason;
  }
  const infoOf = async (token: string) => (await stack.call("AccessService/GetCaller", {}, { token })).info;

  test("works once among replicas that race for it, and is no token itself", async () => {
    const [replica, code] = [await startReplica(stack), await newCode()];
    await expect(infoOf(code)).rejects.toMatchObject({ reason: "unauthenticated" });
    const urls = [replica.url, stack.local.http_url, replica.url, stack.local.http_url];
    const [token, ...others] = (await Promise.all(urls.map((url) => redeem(code, url)))).sort();
    expect(others).toEqual(["unauthenticated", "unauthenticated", "unauthenticated"]);
    const { account, created_at, expires_at } = await infoOf(token);
    expect([account, Math.round((Date.parse(expires_at) - Date.parse(created_at)) / 3600_000)]).toEqual(["admin", 168]);
  });

  test("gives no more than the token that made it has, and nothing once that is revoked", async () => {
    const narrow = { role: "read", repositories: [repo], ttl: "1h" };
    const { token, info } = await stack.call("AccessService/CreateToken", narrow);
    const { role, repositories, expires_at } = info;
    expect(await infoOf(await redeem(await newCode(token)))).toMatchObject({ role, repositories, expires_at });
    const code = await newCode(token);
    await stack.call("AccessService/RevokeToken", { token });
    expect(await redeem(code)).toBe("unauthenticated");
  });

  test("is refused when it is expired, unknown or not a string", async () => {
    const code = await newCode();
    await query(stack.databaseUrl("gateway"), "update gateway.sign_in_codes set expires_at = expires_at - 300000");
    expect(await Promise.all([code, "unknown", 7, "x".repeat(2000)].map((it) => redeem(it)))).toEqual([
      "unauthenticated",
      "unauthenticated",
      "invalid_argument",
      "too_large",
    ]);
  });
});

describe.skipIf(!chromium)("in Chromium", () => {
  let browser: Browser;
  let page: Page;
  /** Exceptions, violations of the content security policy, and requests to other hosts. */
  let errors: string[];

  beforeAll(async () => {
    browser = await launch(chromium);
  });
  afterAll(() => browser?.close());
  beforeEach(async () => {
    const context = await browser.newContext({ viewport: { width: 1300, height: 900 }, locale: "en-US" });
    context.setDefaultTimeout(60_000);
    page = await context.newPage();
    errors = [];
    page.on("pageerror", (error) => errors.push(String(error)));
    page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && errors.push(message.text()));
    page.on("request", (request) => new URL(request.url()).hostname !== "127.0.0.1" && errors.push(request.url()));
    return async () => {
      await context.close();
      expect(errors).toEqual([]);
    };
  });

  const open = (address = {}, token = stack.local.token) =>
    signIn(page, { ...stack.local, token }, { repo, ...address });
  const region = (name: string) => page.getByRole("region", { name, exact: true });
  const button = (name: string, within: Page | Locator = page) => within.getByRole("button", { name, exact: true });
  const field = (name: string) => page.locator(".disclosure").getByLabel(name);
  const see = (text: string | RegExp, within: Page | Locator = page) => within.getByText(text).first().waitFor();
  const idsIn = (name: string) => expect.poll(() => region(name).locator(".id").allTextContents());
  const address = () => Object.fromEntries(new URL(page.url()).searchParams);
  /** The second click of a slow double click, which lands on the control that has taken the first one's place. */
  async function secondClick(control: Locator) {
    await control.hover();
    for (const press of ["down", "up"]) await page.mouse[press]({ clickCount: 2 });
  }
  /** Moves within the page, as its links do, which is much quicker than loading it again. */
  const visit = (to: object) =>
    page.evaluate(
      (query) => {
        history.pushState(null, "", query);
        dispatchEvent(new PopStateEvent("popstate"));
      },
      `?${new URLSearchParams({ repo, ...to })}`,
    );

  test("a plan is found from the inbox, shown as a list and a graph, edited and approved", async () => {
    const { id } = (await call("TrackerService/CreateIssue", { fields: { title: "Wish lists", deliver: "plan" } }))
      .issue;
    const { lease } = await call("FleetService/StartRun", { delivers: ["plan"] });
    const issues = ["store", "page", "share"].map((key, index, keys) => ({
      key,
      fields: { title: `Build the ${key}`, acceptance_criteria: "It works" },
      depends_on: keys.slice(0, index),
    }));
    await call("FleetService/FinishRun", {
      lease: lease.id,
      outcome: "planned",
      plan: { issues },
      summary: "Three steps.",
    });
    await open({ view: "inbox" });
    await page.getByRole("link", { name: "See the plan" }).click();
    const plan = region("Proposed plan");
    await see("Longest chain: 3", plan);

    await button("Edit the plan").click();
    const entry = (name: string) => plan.getByRole("group", { name, exact: true });
    await button("Remove", entry("page")).click();
    await button("Add an issue").click();
    await entry("new-1").getByLabel("Title").fill("Write the guide");
    await entry("new-1").getByLabel("Waits for").fill("share");
    await button("Save the plan").click();
    await see("no acceptance criteria", plan);
    await entry("new-1").getByLabel("Acceptance criteria").fill("It has an example");
    await button("Save the plan").click();
    await see("admin has edited it", plan);
    await button("Approve", plan).click();
    await plan.waitFor({ state: "detached" });
    expect((await call("TrackerService/GetIssue", { id })).subtasks).toMatchObject([
      { title: "Build the store", blocked: false },
      { title: "Build the share", blocked: true },
      { title: "Write the guide", blocked: true },
    ]);
  });

  /** Each view, and texts that show it has fully loaded. They appear once `addActivity` has run. */
  const VIEWS: [object, ...string[]][] = [
    [{}, "Split a payment", "Gift cards", "Show refunds", "Store gift card"],
    [{ view: "issue", id: "t-4" }, "Bank card", "The rest is never charged.", "42.5K tokens"],
    [{ view: "issue", id: "t-6" }, "Start with"],
    [{ view: "graph", id: "t-1" }, "Longest chain: 3"],
    [{ view: "inbox" }, "Can we ship?"],
    [{ view: "fleet" }, "worker-1", "needs a person", "42.5K tokens"],
    [{ view: "statistics" }, "Why runs failed", "100% (1 of 1)"],
    [{ view: "reviews" }, "out of rounds"],
    [{ view: "milestones" }, "Scope"],
    [{ view: "memories" }, "never floats"],
  ];
  async function addActivity() {
    await run(call, "Split");
    await run(call, "Retry", FAILED);
    await review(call, "t-4", MAJOR, { max_rounds: 1 });
    await notify(call, 7, "Can we ship?");
  }
  async function showView([to, ...texts]: (typeof VIEWS)[number]) {
    await visit(to);
    for (const text of texts) await see(text, page.getByRole("main"));
  }

  test("`muster board` opens a link that signs in once, and signing out ends the token", async () => {
    const [opener, opened] = [join(stack.home, "browser"), join(stack.home, "opened")];
    writeFileSync(opener, `#!/bin/sh\nprintf '%s\\n' "$1$MUSTER_TOKEN" > '${opened}'\n`);
    chmodSync(opener, 0o755);
    const env = { BROWSER: opener, MUSTER_TOKEN: stack.local.token };
    const { stdout: link } = await stack.cli(["board", "--repo", repo], { env });
    await expect.poll(() => existsSync(opened) && readFileSync(opened, "utf8")).toBe(link);
    expect(link).not.toContain(stack.local.token);

    await page.goto(link.trim());
    await see("Gift cards");
    expect(page.url()).not.toContain("code");
    await page.reload();
    await see("Gift cards");
    const token = await page.evaluate(() => localStorage.getItem("muster.token"));
    await button("Sign out").click();
    await see("muster board");
    await expect(stack.call("AccessService/GetCaller", {}, { token })).rejects.toThrow("revoked");
    await page.goto(link.trim());
    await see("has been used or has expired");
  });

  test("a revoked session ends on the screen", async () => {
    await open();
    await see("Gift cards");
    await stack.call("AccessService/RevokeToken", { token: await page.evaluate(() => localStorage["muster.token"]) });
    await see("Your session has ended");
    expect(await page.getByText("Gift cards").count()).toBe(0);
  });

  test("the lanes follow their filters, which the address keeps, and search finds words in texts", async () => {
    await open();
    await idsIn("Open").toEqual(["t-8", "t-1", "t-4", "t-11", "t-7", "t-10", "t-9"]);
    await idsIn("Blocked").toEqual(["t-5", "t-6"]);
    await idsIn("Closed").toEqual(["t-2", "t-3"]);
    await page.getByRole("combobox", { name: "Type" }).selectOption("bug");
    await page.getByLabel("Label").fill("search");
    await idsIn("Open").toEqual(["t-8"]);
    expect(address()).toEqual({ repo, type: "bug", label: "search" });
    await page.reload();
    await idsIn("Open").toEqual(["t-8"]);
    await see("Nothing here matches", region("Blocked"));

    await button("Clear").click();
    await button("Any status").click();
    for (const name of ["closed", "deferred"]) await page.getByRole("checkbox", { name, exact: true }).check();
    await button("Any priority").click();
    for (const name of ["P4", "P0", "P2"]) await page.getByRole("checkbox", { name, exact: true }).check();
    await page.getByRole("checkbox", { name: "P0", exact: true }).uncheck();
    expect(address()).toEqual({ repo, status: "deferred,closed", priority: "2,4" });
    await idsIn("Open").toEqual([]);
    await page.keyboard.press("Escape");
    await page.getByRole("group", { name: "Priority" }).waitFor({ state: "detached" });

    await button("Clear").click();
    await page.getByRole("searchbox").fill("quartermaster");
    await see("Nothing here matches", region("Open"));
    await button("Full text").click();
    await idsIn("Results").toEqual(["t-9"]);
    await see("Ask the quartermaster first.");
  });

  test("a long lane is loaded a page at a time, with its full count", async () => {
    const issues = Array.from({ length: 60 }, (_, index) => ({ fields: { title: `Chore ${index}` } }));
    await call("TrackerService/CreateIssues", { issues });
    const limits = new Set();
    page.on("request", (request) => request.url().endsWith("/ListIssues") && limits.add(request.postDataJSON().limit));
    await open();
    await idsIn("Open").toHaveLength(25);
    await idsIn("Blocked").toEqual(["t-5", "t-6"]);
    expect(await region("Open").locator(".count").textContent()).toBe("67");
    await button("Show more").click();
    await idsIn("Open").toHaveLength(50);
    expect([...limits]).toEqual([25]);
  });

  test("another client's changes appear, also those made while the server restarted", async () => {
    const replica = await startReplica(stack);
    await signIn(page, { ...stack.local, http_url: replica.url }, { repo });
    await idsIn("Blocked").toEqual(["t-5", "t-6"]);
    await call("TrackerService/ClaimWork", { id: "t-8" });
    await idsIn("In progress").toEqual(["t-8"]);

    await replica.stop();
    await see("Updates have stopped");
    await call("TrackerService/CloseIssue", { id: "t-4" });
    await idsIn("Blocked").toEqual(["t-5", "t-6"]);
    await replica.start();
    await idsIn("Blocked").toEqual(["t-6"]);
    await see(/^Live$/);
    await call("TrackerService/CloseIssue", { id: "t-5" });
    await idsIn("Blocked").toEqual([]);
  });

  test("an issue shows its texts, edges, subtasks, runs and verdicts, and why it is not ready", async () => {
    await run(call, "Split", { outcome: "released", summary: "Stopped early.", log: "the last line" });
    await review(call, "t-4", MODERATE);
    await open({ view: "issue", id: "t-6" });
    await idsIn("Why it is not ready").toEqual(["t-4"]);
    await region("Why it is not ready").getByRole("link").click();
    await region("Description").getByRole("cell", { name: "25.00" }).waitFor();
    expect(await region("Description").locator("strong").textContent()).toBe("part");
    expect((await region("Links").locator(".id").allTextContents()).sort()).toEqual(["t-1", "t-2", "t-5"]);
    await region("Acceptance criteria").getByRole("img", { name: "Done" }).waitFor();
    await see("An empty card has no test.", region("Verdicts"));
    await region("Runs").getByText("Stopped early.").click();
    await see("the last line");
    await page.goBack();
    await region("Links").getByRole("link", { name: "Gift cards" }).click();
    await see("2 of 6 done");
    await page.goBack();
    await see("Bank card");
    await visit({ view: "issue", id: "t-99" });
    await see("t-99", page.getByRole("alert"));
  });

  test("a comment with a token gets a warning, and only its author can edit and delete it", async () => {
    const { token } = await stack.newAccount(repository);
    await call("TrackerService/AddComment", { id: "t-4", text: "Theirs" }, { token });
    await open({ view: "issue", id: "t-4" });
    await page.getByLabel("Your comment").fill(`Use ghp_${"a".repeat(36)}`);
    await button("Comment").click();
    await see("muster redact", region("Warning"));
    await button("Edit comment").click();
    await page.getByLabel("The comment's new text").fill("Use the vault");
    await button("Save comment").click();
    await see("edited ·", region("History"));
    const texts = async () => (await call("TrackerService/GetIssue", { id: "t-4" })).comments.map(({ text }) => text);
    expect((await texts()).slice(-2)).toEqual(["Theirs", "Use the vault"]);
    await button("Delete comment").click();
    await button("Delete for everybody").click();
    await see("deleted a comment", region("History"));
    expect((await texts()).at(-1)).toBe("Theirs");
  });

  test("an issue is claimed, commented on, linked, closed and reopened in place", async () => {
    await open({ view: "issue", id: "t-4" });
    await button("Claim").click();
    await see("When it is released");
    await page.getByLabel("Your comment").fill("On *it*");
    await button("Comment").click();
    await region("History").locator("em").waitFor();

    await button("Link").click();
    await field("Other issue").fill("t-6");
    await button("Add link").click();
    await see("t-5", page.getByRole("alert"));
    await field("Relation").selectOption("Related to");
    await button("Add link").click();
    await button("Add link").waitFor({ state: "detached" });
    await idsIn("Links").toContain("t-6");
    await button("Remove the link with t-2").click();
    await idsIn("Links").not.toContain("t-2");
    await secondClick(button("Remove the link with t-6"));
    await button("Undo").click();
    await idsIn("Links").toEqual(expect.arrayContaining(["t-2", "t-6"]));

    await button("Close").click();
    await field("Reason").fill("Paid in full");
    expect(await page.getByText("This ends the claim").count()).toBe(0);
    await button("Close issue").click();
    await see("Refund to the card", page.getByRole("status").filter({ hasText: "Now ready" }));
    expect(await issue("t-4")).toMatchObject({ status: "closed", close_reason: "Paid in full", assignee: "admin" });
    await button("Reopen").click();
    await secondClick(button("Claim"));
    await button("Unsubscribe").click();
    await button("Subscribe").waitFor();
    expect(await issue("t-4")).toMatchObject({ status: "open" });
  });

  test("ending an agent's claim shows a warning, and needs permission", async () => {
    await call("TrackerService/ClaimWork", { id: "t-4" }, { actor: "worker-1" });
    await open({ view: "issue", id: "t-4" }, (await stack.newAccount(repository)).token);
    await button("Edit").waitFor();
    expect(await page.getByRole("button", { name: /^(Claim|Close|Release)$/ }).count()).toBe(0);
    await page.goto("about:blank");
    await open({ view: "issue", id: "t-4" });
    await button("Release").click();
    await see("This ends the claim of worker-1");
    await button("Release issue").click();
    await button("Claim").waitFor();

    const { token, account } = await stack.newAccount(repository);
    await call("TrackerService/ClaimWork", { id: "t-4" }, { token, actor: "board" });
    await button("Release").click();
    await see(`This ends the claim of ${account} and`);
  });

  test("an edit keeps what others changed meanwhile, and warns where it cannot", async () => {
    await open({ view: "issue", id: "t-8" });
    await button("Edit").click();
    await field("Title").fill("Search ignores umlauts");
    await field("Labels").fill("i18n, ui");
    await call("TrackerService/UpdateIssue", { id: "t-8", fields: { notes: "Theirs" }, add_labels: ["urgent"] });
    await see("Theirs", region("Notes"));
    await button("Save").click();
    await page.getByRole("heading", { name: "Search ignores umlauts" }).waitFor();
    const { notes, labels } = await issue("t-8");
    expect([notes, labels.sort()]).toEqual(["Theirs", ["i18n", "ui", "urgent"]]);

    await button("Save").waitFor({ state: "detached" });
    await button("Edit").click();
    await field("Notes").fill("Mine");
    await call("TrackerService/UpdateIssue", { id: "t-8", fields: { notes: "Theirs again" } });
    await see("Someone else has changed the notes");
    await button("Overwrite their changes").click();
    await expect.poll(() => issue("t-8")).toMatchObject({ notes: "Mine" });
  });

  test("unsaved input is discarded only after a confirmation", async () => {
    const questions = [];
    let discards = false;
    page.on("dialog", (dialog) => {
      questions.push(dialog.type());
      return discards ? dialog.accept() : dialog.dismiss();
    });
    const goTo = (name: string) => page.getByRole("navigation").getByRole("link", { name }).click();
    await open({ view: "issue", id: "t-8" });
    await button("Edit").click();
    await field("Notes").fill("Half a thought");
    await button("Edit").click();
    await goTo("Memories");
    await button("Rewind").click();
    for (const key of ["ArrowLeft", "Home"]) await page.getByRole("slider").press(key);
    expect([await field("Notes").inputValue(), address().view]).toEqual(["Half a thought", "issue"]);
    await button("Cancel").click();
    await field("Notes").fill("");
    await field("Priority").selectOption("4");
    await field("Notes").press("Escape");
    expect(await field("Priority").inputValue()).toBe("4");
    discards = true;
    await field("Notes").press("Escape");
    await button("Save").waitFor({ state: "detached" });
    discards = false;

    await page.getByLabel("Your comment").fill("Sent");
    await button("Comment").click();
    await expect.poll(() => page.getByLabel("Your comment").inputValue()).toBe("");
    await goTo("Capture");
    await page.getByLabel("What is wrong").fill("Not worth filing");
    await page.evaluate(() => history.back());
    await expect.poll(() => questions).toHaveLength(8);
    await button("Sign out").click();
    expect([await page.getByLabel("What is wrong").inputValue(), address().view]).toEqual([
      "Not worth filing",
      "capture",
    ]);
    discards = true;
    await page.reload();
    await page.getByLabel("What is wrong").fill("Nor is this");
    await goTo("Memories");
    await see("never floats");
    expect(questions).toEqual([...Array(9).fill("confirm"), "beforeunload", "confirm"]);
  });

  test("an edit of a memory warns of what an agent wrote meanwhile", async () => {
    await open({ view: "memories" });
    const card = page.getByRole("article", { name: "money" });
    await button("Edit", card).click();
    await field("Text").fill("Mine");
    await call("TrackerService/Remember", { slug: "money", text: "Theirs" });
    await see("Someone else has changed this memory", card);
    await button("Overwrite their changes").click();
    await expect.poll(() => card.locator(".markdown").textContent()).toBe("Mine");

    await button("Overwrite their changes").or(button("Remember")).waitFor({ state: "detached" });
    await button("Edit", card).click();
    await field("Text").fill("Mine again");
    await call("TrackerService/Forget", { slug: "money" });
    expect(await region("Unsent text").getByRole("textbox").inputValue()).toBe("Mine again");
  });

  test("the graph tells ready from blocked, and numbers the longest chain", async () => {
    await open({ view: "graph" });
    await page.getByRole("option", { name: "t-1: Gift cards" }).waitFor({ state: "attached" });
    await page.getByLabel("Graph scope").press("ArrowDown");
    expect(address().id).toBeUndefined();
    await page.getByLabel("Graph scope").press("Enter");
    const nodes = () =>
      page.locator(".node").evaluateAll((boxes) => {
        const partsOf = (box) =>
          [".id", ".state", ".step"].map((part) => box.querySelector(part)?.lastChild.data ?? "");
        return boxes.map((box) => partsOf(box).join(" ").trim()).sort();
      });
    await expect
      .poll(nodes)
      .toEqual(["t-1 ready", "t-2 closed", "t-3 closed", "t-4 ready 1", "t-5 blocked 2", "t-6 blocked 3", "t-7 ready"]);
    expect(await page.locator("path.chain").count()).toBe(2);
    await call("TrackerService/CloseIssue", { id: "t-4" });
    await expect.poll(nodes).toEqual(expect.arrayContaining(["t-4 closed", "t-5 ready 1", "t-6 blocked 2"]));
  });

  test("capture shows the draft and similar issues as one types, and stores only what is sent", async () => {
    const problem = "Search ignores accents in brand names";
    const similar = () => call("CaptureService/FindSimilar", { text: problem });
    await expect.poll(async () => (await similar()).similar[0]?.id).toBe("t-8");
    await open({ view: "capture" });
    await page.getByRole("textbox").fill(problem);
    await region("Draft").getByRole("heading", { name: problem }).waitFor();
    await idsIn("Similar issues").toContain("t-8");
    expect((await call("TrackerService/ListIssues")).total).toBe(11);
    await page.keyboard.press("Control+Enter");
    await see("t-12", page.getByRole("status").filter({ hasText: "Filed" }));
    expect([(await issue("t-12")).title, await page.getByRole("textbox").inputValue()]).toEqual([problem, ""]);
  });

  test("a capture that joined an issue can still be filed separately", async () => {
    await open({ view: "capture" });
    await page.getByRole("textbox").fill("Search ignores accents. Only in Safari.");
    await see("Your text will become a comment", region("Draft"));
    await button("Capture").click();
    const result = page.getByRole("status").filter({ hasText: "Your text became a comment" });
    await button("File separately", result).click();
    await see("t-12", page.getByRole("status"));
    expect((await issue("t-12")).description).toContain("Only in Safari.");
    await page.getByRole("textbox").fill("Another problem");
    await page.getByRole("status").filter({ hasText: "t-12" }).waitFor({ state: "detached" });
  });

  test("the inbox's items are read, snoozed, captured and handed on", async () => {
    const actions = ["Mark read", "Snooze a day", "Create an issue", "Hand to an agent"];
    await open({ view: "inbox" });
    await see("Nothing needs you");
    for (const [index] of actions.entries()) await notify(call, index + 1, `Question ${index + 1}`);
    await page.getByRole("link", { name: "Inbox 4" }).waitFor();
    for (const [index, action] of actions.entries()) {
      const item = page
        .getByRole("listitem")
        .filter({ has: page.getByRole("link", { name: `Question ${index + 1}` }) });
      await button(action, item).click();
      await item.waitFor({ state: "detached" });
    }
    const { items } = await call("TriageService/ListInbox", { state: "all" });
    expect(items.map(({ state }) => state).reverse()).toEqual(["read", "snoozed", "captured", "handed"]);
    await page.getByRole("link", { name: "all", exact: true }).click();
    await see("Captured as t-12");
  });

  test("the fleet shows claims, runs and cost, and can pause, resume and retry stuck work", async () => {
    await open({ view: "fleet" });
    await see("No runs yet");
    await addActivity();
    await see(/worker-1.*t-4.*lease ends in/, region("Claims"));
    await see("$0.84");
    await region("Runs").getByText("Retry failed stock updates").click();
    await see("expected 3 tries, got 1");
    await page.goBack();
    await button("Retry", region("Waiting")).click();
    await expect.poll(() => issue("t-11")).toMatchObject({ ready: true });

    await button("Pause").click();
    await field("Reason").fill("Release day");
    await button("Pause the fleet").click();
    await page.getByRole("link", { name: "Fleet paused" }).waitFor();
    expect((await call("FleetService/GetFleet")).pause).toMatchObject({ by: "admin", reason: "Release day" });
    await see(/Paused by admin .*: Release day/);
    await button("Resume").click();
    await see("Workers may start new runs.");
  });

  test("an issue at its limit on cost is granted more from the inbox", async () => {
    await call("FleetService/UpdateFleetLimits", { issue_cost_usd: 1 });
    const { lease } = await startRun(call, "Split");
    await call("FleetService/ReportRun", { lease, report: { cost_usd: 1.25 } });
    await open({ view: "inbox" });
    await button("Grant more").click();
    await field("Dollars").fill("2.50");
    const answered = page.waitForResponse(/RetryJob/);
    await button("Grant and go on").click();
    expect((await (await answered).json()).job).toMatchObject({ cost_limit_usd: 3.75 });
  });

  test("a run's page follows the transcript and the diff, and steers, stops and retries the agent", async () => {
    const html = "<img src=x onerror=alert(1)>";
    const agent = await startRun(call, "Split");
    await agent.say([{ kind: "note", text: "The beginning" }]);
    for (const letter of "abc") await agent.say([{ kind: "text", text: `${letter.repeat(99)}\n`.repeat(1_100) }]);
    await agent.say([{ kind: "tool_call", tool: "Bash", tool_id: "1", text: '{"command":"npm test"}' }], {
      activity: "Bash npm test",
    });
    await open({ view: "fleet" });
    await see("Bash npm test", region("Claims"));
    await see("t-4", region("Runs"));
    await page.getByRole("link", { name: "Watch" }).click();
    await see("npm test", region("Transcript"));

    const result = { kind: "tool_result", tool_id: "1", text: `2 failed ${html}`, is_error: true };
    await agent.say([result, { kind: "text", text: "I will fix it." }], { input_tokens: 2_000, cost_usd: 123.456 });
    await agent.save([changedFile("src/pay.ts"), changedFile('a "b".html', `${html}\u202e\r;\r`)]);
    for (const text of ["I will fix it.", "2K tokens", "$123.46", html]) await see(text);
    await see("\\u202e\\u000d;", region("Changes"));
    await see("return", region("Changes").locator(".hljs-keyword"));
    expect(await page.getByText("2 failed").count()).toBe(0);
    await region("Transcript").getByText("npm test").click();
    await see(result.text);
    expect(await page.locator("main img").count()).toBe(0);

    expect(await page.getByText("The beginning").count()).toBe(0);
    await button("Show from the start").click();
    await see("The beginning");

    await button("Steer").click();
    await field("What to do instead").fill("Leave cart.ts alone");
    await button("Steer the agent").click();
    await expect.poll(() => jobOf(agent)).toMatchObject({ instructions: { items: [{ text: "Leave cart.ts alone" }] } });
    await button("Stop").click();
    await field("Reason").fill("Design first");
    await button("Stop the agent").click();
    await see("Stopped by admin: Design first");
    await button("Retry").click();
    await see("waits for a worker on build-1");
  });

  test("a question is answered, and a change is reworked and approved, in the inbox and on the run's page", async () => {
    const waitForApproval = async (digest: string) => {
      const agent = await startRun(call, "Split");
      await agent.finish("needs_person", { stuck_on: "approval", report: { awaits_approval: digest } });
      return agent;
    };
    const asking = await startRun(call, "Split");
    await asking.finish("needs_person", { stuck_on: "question", summary: "Which card first?\nA) Gift\nB) Bank" });
    await notify(call, 7, "Can we ship?");
    await open({ view: "inbox" });
    const first = page.locator(".inbox > li").first();
    await expect.poll(() => first.innerText()).toContain("Which card first?\nA) Gift\nB) Bank");
    await page.getByRole("link", { name: "Inbox 1" }).waitFor();
    await button("Answer", first).click();
    await field("Your answer").fill("A");
    const sent = page.waitForRequest(/AnswerQuestion/);
    await button("Send answer").click();
    expect((await sent).postDataJSON()).toMatchObject({ id: asking.id, text: "A" });
    await see("Can we ship?", first);

    const reworked = await waitForApproval("d1");
    await page.getByRole("link", { name: "See the change" }).click();
    await button("Rework").click();
    await field("What to change").fill("Add a test");
    await button("Send it back").click();
    await expect
      .poll(async () => (await jobOf(reworked)).instructions.items.map(({ kind, text }) => `${kind} ${text}`))
      .toEqual(["answer A", "rework Add a test"]);
    const approved = await waitForApproval("d2");
    const newest = page.getByRole("link", { name: "Go to the newest run" });
    await newest.waitFor();
    expect(await button("Approve").count()).toBe(0);
    await newest.click();
    await button("Approve").click();
    await expect.poll(() => jobOf(approved)).toMatchObject({ approved: "d2" });
  });

  test("a finding links to its line of the diff, where it can be waived", async () => {
    const agent = await startRun(call, "Split");
    await agent.save([...Array.from({ length: 49 }, (_, n) => changedFile(`src/${n}.ts`)), changedFile("src/pay.ts")]);
    await review(call, "t-4", MAJOR, {}, { run: { lease: agent.lease } });
    for (const change of ["t-8_2", "t-99"]) await review(call, change, MODERATE);
    await open({ view: "reviews" });
    expect(await page.getByRole("link", { name: "t-8_2" }).getAttribute("href")).toMatch(/id=t-8$/);
    expect(await region("t-99").getByRole("link").count()).toBe(0);
    await page.getByRole("link", { name: "See the code" }).click();
    await see("50 files");
    const underItsLine = page.locator("tr", { hasText: '"gift", 100' }).locator("+ tr");
    await see("The rest is never charged.", underItsLine);
    await button("Waive", underItsLine).click();
    await field("Reason").fill("It is charged later");
    await button("Waive finding").click();
    await see("Waived by admin: It is charged later", underItsLine);
  });

  test("reviews list rounds and findings, which a maintainer overrules with a reason", async () => {
    await review(call, "t-4", MAJOR, { max_rounds: 2 });
    await review(call, "t-4", MAJOR.replace("14 The rest", "18 The tip"), { max_rounds: 2 });
    await open({ view: "reviews" });
    await see("src/pay.ts:18", region("t-4"));
    await page.getByText("round 1").click();
    await see("The rest is never charged.");
    await button("Grant more rounds").click();
    await field("Reason").fill("One more");
    await button("Grant rounds").click();
    await page.getByText("out of rounds").waitFor({ state: "detached" });
    await button("Waive").click();
    await field("Reason").fill("Tested elsewhere");
    await button("Waive finding").click();
    await see("Waived by admin: Tested elsewhere");
    await see("passed", region("t-4"));

    await review(call, "t-8", MAJOR);
    await button("Waive").click();
    await field("Reason").fill("Half a reason");
    await review(call, "t-8", MODERATE);
    expect(await region("Unsent text").getByRole("textbox").inputValue()).toBe("Half a reason");
  });

  test("a milestone has its progress and a burn-up by the issues' own dates", async () => {
    await open({ view: "milestones" });
    await see("2 done · 0 in progress · 5 open", region("spring"));
    await page.getByRole("img", { name: /^Burn-up: 0 of 1 done on .* 2 of 7 on/ }).waitFor();
    await idsIn("spring").toHaveLength(7);
    await expect.poll(() => region("spring").getByRole("img", { name: "Blocked" }).count()).toBe(2);
    await see(new Date().toLocaleDateString("en-US", { dateStyle: "medium", timeZone: "UTC" }), region("spring"));
  });

  test("memories are searched, written and forgotten", async () => {
    await open({ view: "memories" });
    const slugs = () => page.locator(".memory h2").allTextContents();
    await button("New memory").click();
    await field("Name").fill("money");
    await field("Text").fill("Never in C:\\tools\\node");
    await button("Remember").click();
    await see("A memory has this name already");
    await field("Name").fill("floats");
    await button("Remember").click();
    await button("Remember").waitFor({ state: "detached" });
    await see("Never in C:\\tools\\node");
    await page.getByRole("searchbox").fill("floats");
    await expect.poll(slugs).toEqual(["floats", "money"]);
    await button("Forget", page.getByRole("article", { name: "money" })).click();
    await button("Forget it").click();
    await expect.poll(slugs).toEqual(["floats"]);
  });

  test("the time slider shows the board as it was, and nothing can be changed there", async () => {
    const { ref } = await call("TrackerService/ListIssues");
    await call("TrackerService/CloseIssue", { id: "t-4" });
    await open();
    await idsIn("Blocked").toEqual(["t-6"]);
    await button("Rewind").click();
    await see("t-4: admin closed it.", region("Rewind"));
    await page.getByRole("slider").fill("1");
    await see("An import of 11 issues.", region("Rewind"));
    await expect.poll(() => address().ref).toBe("11");
    await button("Next change").click();
    await see('remembered "money"', region("Rewind"));
    await button("Next change").click();
    await idsIn("Blocked").toEqual(["t-5", "t-6"]);
    expect(address()).toEqual({ repo, ref });
    await page.getByRole("link", { name: "Split a payment" }).click();
    await see("Bank card");
    expect(await page.getByRole("article").getByRole("button").count()).toBe(0);
    await button("Back to now").click();
    await button("Reopen").waitFor();
    await region("History").getByTitle("Rewind to this change").first().click();
    await expect.poll(() => address().ref).toBe("11");
    await page.getByLabel("Go to the end of a day").fill("2001-01-01");
    await see("Before the first change");
  });

  test("an epic with three ordered children is planned by keyboard on one screen", async () => {
    const created = () =>
      expect.poll(() => page.getByLabel("Created", { exact: true }).locator(".id").allTextContents());
    await open();
    await see("Gift cards");
    await page.keyboard.press("n");
    await page.locator("input[name=title]:focus").waitFor();
    // No answer arrives until every title has been typed.
    let answer = () => {};
    const answered = new Promise<void>((resolve) => {
      answer = resolve;
    });
    await page.route("**/CreateIssue", (route) => answered.then(() => route.continue()));
    await page.keyboard.type("Checkout");
    for (const key of ["Tab", "e", "Tab", "Tab", "Tab", "Tab", "Space", "Enter"]) await page.keyboard.press(key);
    await page.keyboard.type("API\nForm, after t-13 and not t-99\nReceipt\n");
    answer();
    await created().toEqual(["t-12", "t-13", "t-14", "t-15"]);
    await page.keyboard.press("Escape");
    await see("Waits for t-14", region("Blocked"));

    const fields = { description: "See t-13, not t-99." };
    await call("TrackerService/UpdateIssue", { id: "t-12", fields });
    await call("TrackerService/UpdateIssue", { id: "t-15", fields: { priority: "0" } });
    await page.keyboard.press("Control+k");
    await page.keyboard.type("checko");
    await page.getByRole("option", { name: "Checkout" }).waitFor();
    await page.keyboard.press("Enter");
    await idsIn("Subtasks").toEqual(["t-13", "t-14", "t-15"]);
    await expect.poll(() => region("Description").getByRole("link").allTextContents()).toEqual(["t-13"]);
    await button("Add child").click();
    await page.keyboard.type("Refunds\n");
    await idsIn("Subtasks").toHaveLength(4);
    await button("Close").click();
    await see("4 children are not closed");
  });

  test("a refused issue is kept apart from the title that is being typed, and is sent again", async () => {
    const input = (label: string) => page.locator("form").getByLabel(label);
    await open();
    await see("Gift cards");
    await page.keyboard.press("n");
    await input("Parent").fill("t-99");
    await page.route(
      "**/CreateIssue",
      (route) =>
        input("Title")
          .fill("Second")
          .then(() => route.continue()),
      { times: 1 },
    );
    await input("Title").fill("First");
    await page.keyboard.press("Enter");
    await see('There is no issue "t-99"');
    expect(await input("Not created yet").inputValue()).toBe("First");
    await input("Parent").fill("t-1");
    await input("Title").press("Enter");
    await expect.poll(() => page.getByLabel("Created", { exact: true }).locator(".id").count()).toBe(2);
    expect([(await issue("t-12")).title, (await issue("t-13")).title]).toEqual(["First", "Second"]);
  });

  test("fifty issues are changed by one action, and Back returns to the same place", async () => {
    const issues = Array.from({ length: 50 }, (_, n) => ({ fields: { title: `Tests of speed ${n}` } }));
    await call("TrackerService/CreateIssues", { issues });
    await open({ q: "speed tests" });
    await page.getByLabel("Select all open issues").click();
    await see("50 selected");
    await button("Edit").click();
    await field("Priority").selectOption("0");
    await field("Add labels").fill("ui, api");
    await see("This changes 50 of 50 selected.");
    await button("Change issues").click();
    await region("Selection").waitFor({ state: "detached" });
    const filter = { priority: 0, labels: ["ui", "api"] };
    expect((await call("TrackerService/ListIssues", { filter })).total).toBe(50);

    const scrolled = () =>
      region("Open")
        .locator(".cards")
        .evaluate(({ scrollTop }) => scrollTop);
    await region("Open").getByRole("link").last().click();
    await button("Claim").waitFor();
    await page.goBack();
    await expect.poll(scrolled).toBeGreaterThan(500);
    await page.keyboard.type("gegb");
    await expect.poll(() => address().q).toBe("speed tests");
  });

  test("others' changes and a lost response cost no typed text, and store none twice", async () => {
    await open({ view: "issue", id: "t-8" });
    await page.route(/AddComment$/, (route) => route.fetch().then(() => route.abort()));
    await page.getByLabel("Your comment").fill("Only once");
    await button("Comment").click();
    await see("The server is not responding");
    await page.unrouteAll();
    await button("Comment").click();
    await expect.poll(() => page.getByLabel("Your comment").inputValue()).toBe("");
    await page.getByText("The server is not responding").waitFor({ state: "detached" });
    expect((await call("TrackerService/GetIssue", { id: "t-8" })).comments).toHaveLength(1);

    await button("Edit").click();
    await field("Status").selectOption("blocked");
    await field("Notes").fill("Mine");
    await call("TrackerService/ClaimWork", { id: "t-8" }, { actor: "worker-1" });
    await see("its status will not be changed");
    await button("Save").click();
    await button("Save").waitFor({ state: "detached" });
    await page.getByLabel("Your comment").fill("A long thought");
    await call("TrackerService/DeleteIssue", { id: "t-8", force: true });
    expect(await region("Unsent text").getByRole("textbox").inputValue()).toBe("A long thought");
  });

  test("on a phone, filtered results and similar issues are on the screen", async () => {
    const isOnScreen = (locator: Locator) =>
      locator.evaluate((element) => {
        const { right, bottom } = element.getBoundingClientRect();
        return right <= innerWidth && bottom <= innerHeight;
      });
    await page.setViewportSize({ width: 390, height: 700 });
    await open({ status: "closed" });
    await expect.poll(() => isOnScreen(region("Closed").locator(".card").first())).toBe(true);
    await visit({ view: "capture" });
    await page.getByLabel("What is wrong").fill("The search ignores some accents");
    await expect.poll(() => isOnScreen(region("Similar issues").getByRole("link").first())).toBe(true);
  });

  test("a card names its holder, and says why it is held up until that ends", async () => {
    await call("TrackerService/ClaimWork", { id: "t-8" }, { actor: "worker-1" });
    await call("TrackerService/UpdateIssue", { id: "t-8", fields: { assignee: "bo" } });
    await call("TrackerService/UpdateIssue", { id: "t-9", fields: { defer_until: "2999-01-31" } });
    await open();
    await see("worker-1 (admin)", region("In progress"));
    await region("Open").getByText("Deferred until 2999-01-31").click();
    await button("End deferral").click();
    await button("Claim").waitFor();
  });

  test("an issue is found, opened, claimed and closed by keyboard alone", async () => {
    const focused = () => page.evaluate(() => document.activeElement.textContent.trim());
    async function tabTo(text: RegExp) {
      for (let presses = 0; !text.test(await focused()); presses++) {
        expect(presses).toBeLessThan(40);
        await page.keyboard.press("Tab");
      }
    }
    await open({ view: "memories" });
    await see("never floats");
    await page.keyboard.type("gb");
    await see("Gift cards");
    await page.keyboard.type("/refund");
    await idsIn("Open").toEqual([]);
    await page.keyboard.press("Escape");
    await idsIn("Open").toHaveLength(7);
    await idsIn("Blocked").toHaveLength(2);
    await tabTo(/Search ignores accents/);
    for (const key of ["ArrowRight", "ArrowDown", "ArrowLeft", "ArrowDown"]) await page.keyboard.press(key);
    expect(await focused()).toContain("Split a payment");
    await page.keyboard.press("Enter");
    await button("Claim").waitFor();
    await tabTo(/^Claim$/);
    await page.keyboard.press("Enter");
    await button("Release").waitFor();
    await tabTo(/^Close$/);
    await page.keyboard.press("Enter");
    await page.locator("input[name=reason]:focus").waitFor();
    await page.keyboard.type("Done\n");
    await expect.poll(() => issue("t-4")).toMatchObject({ status: "closed", close_reason: "Done" });
  });

  test.each([
    ["light", 1300],
    ["dark", 390],
  ] as const)(
    "axe finds no serious violation, and nothing is too wide: %s, at %i pixels",
    async (colorScheme, width) => {
      async function check() {
        const found = await page.evaluate(async () => {
          const { violations } = await globalThis.axe.run({ resultTypes: ["violations"], preload: false });
          const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
          const wide = [...document.querySelectorAll("html, main, nav")].filter(
            (it) => it.scrollWidth > it.clientWidth,
          );
          return [
            ...serious.flatMap(({ id, nodes }) =>
              nodes.map(({ html, failureSummary }) => `${id} ${html} ${failureSummary}`),
            ),
            ...wide.map(({ tagName }) => `${tagName} scrolls sideways`),
          ];
        });
        expect.soft(found, page.url()).toEqual([]);
      }
      await addActivity();
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 900 });
      await open();
      await page.evaluate(axe.source);
      for (const view of VIEWS) await showView(view).then(check);
      const agent = await startRun(call, "Search");
      await agent.say([{ kind: "tool_call", tool: "Bash", text: "npm test ".repeat(40) }]);
      await agent.save([changedFile("src/pay.ts")]);
      await showView([{ view: "run", id: agent.id }, "npm test", "The gift card pays first."]).then(check);
      const [first, second] = [await enqueue(call, "Rotate"), await enqueue(call, "Resize")];
      await first.report("checking");
      await first.flake();
      await (await enqueue(call, "Mail")).findBaseFailing();
      await second.report("failed");
      await showView([{ view: "queue" }, "Held until it passes", "failed", "Flaky checks"]).then(check);
      await visit({ view: "capture" });
      await page.getByRole("textbox").fill("Refund to the card");
      await region("Draft").waitFor().then(check);
      await visit({ view: "issue", id: "t-1" });
      await button("Rewind").click();
      await button("New issue").click();
      await button("Edit").click().then(check);
      await button("Commands").click().then(check);
      await page.keyboard.press("Escape");
      await button("Sign out").click();
      await see("muster board").then(check);
    },
  );

  test("the queue follows the workers, and each role gets the controls that it may use", async () => {
    const html = "<img src=x onerror=window.ran=1>";
    await open({ view: "queue" });
    await see("No change waits to land.");
    const [first, second] = [await enqueue(call, "Rotate"), await enqueue(call, "Resize")];
    const third = await enqueue(call, "Mail");
    await first.report("checking");
    await second.report("passed", first);
    const row = (title: string) => region("Queue of main").getByRole("listitem").filter({ hasText: title });
    await see("on top of t-9", row("Resize"));
    await see("passed", row("Resize"));
    await idsIn("Queue of main").toEqual(["t-9", "t-10", "t-7"]);

    await button("Move to front", row("Mail")).click();
    await idsIn("Queue of main").toEqual(["t-7", "t-9", "t-10"]);
    await button("Take out", row("Resize")).click();
    await field("Reason").fill(html);
    await button("Take it out of the queue").click();
    await see("taken out by admin", region("Left the queue"));
    await see(html, region("Left the queue"));

    const repair = await third.findBaseFailing();
    await see(BROKEN.slice(0, 12), region("Queue of main"));
    await see("Held until it passes: t-7");
    await visit({ view: "inbox" });
    const item = page.locator("li[data-needs=repair]");
    await button("Check again", item).click();
    await see("checks it again", item);
    const { events } = await call("EventService/ListEvents", { services: ["merge-queue"] });
    expect(events.map(({ type }) => type)).toContain("BaseRecheckRequested");
    await item.getByRole("link", { name: "The check fails on main" }).click();
    expect(address()).toMatchObject({ view: "issue", id: repair });

    for (const [role, controls] of [
      ["write", ["Check again"]],
      ["read", []],
    ] as const) {
      await page.goto("about:blank");
      await open({ view: "queue" }, (await stack.newAccount(repository, role)).token);
      await see("Held until it passes");
      expect(await region("Queue of main").getByRole("button").allTextContents()).toEqual(controls);
    }
  });

  test("HTML and script in anything that a user writes stay text", async () => {
    const html = "<img src=x onerror=window.ran=1><script>window.ran=1</script>";
    const text = [
      html,
      "[one](javascript:window.ran=1) [two](data:text/html,x) <javascript:window.ran=1> [three](//other.example)",
      "![four](https://other.example/seen.png) [five](https://other.example/) &lt;b&gt; &copy;",
    ].join("\n\n");
    const fields = { title: html, description: text, assignee: html, external_ref: "javascript:window.ran=1" };
    await call("TrackerService/UpdateIssue", { id: "t-4", fields, add_labels: [`milestone:${html}`], comment: text });
    await call("TrackerService/Remember", { slug: "html", text });
    await review(call, "t-4", `MAJOR src/pay.ts:1 ${html}\nVERDICT: major=1 moderate=0 minor=0`);
    await notify(call, 1, html);
    await call("TrackerService/ClaimWork", { id: "t-4" }, { actor: html });
    await open();

    for (const view of ["", "graph", "inbox", "fleet", "reviews", "milestones", "memories", "issue"]) {
      await visit({ view, id: view === "issue" ? "t-4" : "" });
      await page.getByRole("heading", { level: 1, name: view || "Board" }).waitFor();
      await see(html, page.getByRole("main"));
      expect(await page.locator("main :is(img, script, b)").count()).toBe(0);
    }
    await see("<b> ©");
    const links = await page
      .locator("main a:not([href^='?'])")
      .evaluateAll((all) => all.map((it) => `${it.href} ${it.rel}`));
    expect([...new Set(links)]).toEqual([
      "https://other.example/seen.png noopener noreferrer nofollow",
      "https://other.example/ noopener noreferrer nofollow",
    ]);
    expect(await page.evaluate("window.ran")).toBeUndefined();
    const policy = (await fetch(stack.local.http_url)).headers.get("content-security-policy");
    expect(policy).toMatch(/^default-src 'none'; script-src 'self'; .*frame-ancestors 'none'; require-trusted-types/);
    expect(policy).not.toMatch(/unsafe|\*|data:/);
  });

  test("a text that is too deep or too long for Markdown is shown whole, as it was typed", async () => {
    const fields = { description: `${"- ".repeat(20_000)}deep`, notes: `${"*a* ".repeat(100_000)}long` };
    await call("TrackerService/UpdateIssue", { id: "t-8", fields });
    await open({ view: "issue", id: "t-8" });
    expect(await region("Description").locator("pre").textContent()).toBe(fields.description);
    expect(await region("Notes").locator("pre").textContent()).toBe(fields.notes);
  });

  test("a page of another origin cannot write, in a browser that is signed in", async () => {
    const site = createServer((_request, response) => response.setHeader("content-type", "text/html").end("<p>Other"));
    await once(site.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void site.close().closeAllConnections());
    await open();
    await see("Gift cards");
    expect(await page.context().cookies()).toEqual([]);

    await page.goto(`http://127.0.0.1:${(site.address() as AddressInfo).port}`);
    const url = `${stack.local.http_url}/muster.v1.TrackerService/CloseIssue`;
    const outcomes = await page.evaluate(
      async ([url, body, token]) => {
        const request = { method: "POST", body, credentials: "include", headers: { authorization: `Bearer ${token}` } };
        const send = (mode) =>
          fetch(url, { ...request, mode }).then(
            () => "sent",
            () => "stopped",
          );
        return [await send("no-cors"), await send("cors"), localStorage.length];
      },
      [url, JSON.stringify({ ...repository, id: "t-4" }), stack.local.token],
    );
    expect([outcomes, (await issue("t-4")).status]).toEqual([["sent", "stopped", 0], "open"]);
  });

  test("a reader sees only controls that a reader can use", async () => {
    const reader = await stack.newAccount(repository, "read");
    await call("TrackerService/SetSubscription", { id: "t-8", subscribed: true }, reader);
    await call("TrackerService/AddComment", { id: "t-8", text: "Can we ship?" });
    await addActivity();
    await open({}, reader.token);
    const controls = new Set();
    const asReader = VIEWS.map(([to, ...texts]) => [to, ...(to.view === "inbox" ? ["Search ignores"] : texts)]);
    for (const view of [...asReader, [{ view: "capture" }, "You can only read"]]) {
      await showView(view);
      const names = (all) => all.map((it) => it.ariaLabel ?? it.textContent.trim());
      for (const name of await page.locator("button, textarea").evaluateAll(names)) controls.add(name);
    }
    const looking = [
      "Commands",
      "Rewind",
      "Unassigned",
      "Any status",
      "Any priority",
      "Filters",
      "Full text",
      "Ready",
      "Zoom out",
      "Zoom in",
      "Fit to the window",
    ];
    expect(controls).toEqual(new Set([...looking, "Sign out", "Subscribe", "Mark read", "Snooze a day"]));
    expect(await page.getByRole("link", { name: "Capture" }).count()).toBe(0);
  });

  test("an empty repository says what to do, and so does one that is not there", async () => {
    const { owner, name } = await stack.newRepository();
    await open({ repo: `${owner}/${name}` });
    const advice = {
      "": "muster import",
      graph: "muster dep add",
      reviews: "muster review",
      memories: "muster remember",
    };
    for (const [view, text] of Object.entries({ ...advice, milestones: "milestone:v1", fleet: "muster worker" })) {
      await visit({ repo: `${owner}/${name}`, view });
      await see(text);
    }
    await visit({ repo: "acme/none" });
    await see("muster init acme/none");
  });
});
