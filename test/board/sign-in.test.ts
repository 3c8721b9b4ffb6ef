import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import axe from "axe-core";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { spawnCli } from "../support/cli.js";
import { useFixture } from "../support/fixture.js";
import { newFolder } from "../support/folder.js";
import { sparePort } from "../support/ports.js";
import { query } from "../support/query.js";
import { builtCli, startStack } from "../support/stack.js";
import { orSkip } from "../support/tool.js";
import { findChromium, launch, signIn } from "./browser.js";
import { CLIENT, type Faults, startProvider } from "./provider.js";

const SHOP = { owner: "acme", name: "shop" };
const chromium = await orSkip("Chromium", findChromium());

const stack = useFixture(async () => {
  await builtCli();
  const port = await sparePort();
  const url = `http://127.0.0.1:${port}`;
  const provider = await startProvider(`${url}/sign-in/callback`);
  const folder = mkdtempSync(join(tmpdir(), "muster-test-"));
  const single_sign_on = {
    issuer: provider.issuer,
    client_id: CLIENT.client_id,
    client_secret_env: "SSO_SECRET",
    label: "Acme",
    allowed_domains: ["Acme.test"],
    roles: { "acme/shop": "write" },
  };
  writeFileSync(join(folder, "config.yaml"), stringify({ single_sign_on }));
  const env = {
    MUSTER_CONFIG: join(folder, "config.yaml"),
    MUSTER_HTTP_PORT: String(port),
    MUSTER_PUBLIC_URL: `${url}/`,
    SSO_SECRET: CLIENT.client_secret,
  };
  const started = await startStack({ env }).finally(() => rmSync(folder, { recursive: true }));
  await started.call("AccessService/CreateRepository", SHOP);
  await started.call("TrackerService/CreateIssue", { ...SHOP, fields: { title: "Gift cards" } });
  return { ...started, url, provider, stop: () => started.stop().finally(provider.stop) };
});

const accountNames = async () => (await stack.call("AccessService/ListAccounts")).accounts.map(({ name }) => name);
const tokenCount = async () => (await stack.call("AccessService/ListTokens", { limit: 500 })).tokens.length;
const invite = (...args: string[]) => stack.cli(["invite", ...args, "--repo", "acme/shop"]);

async function post(route: string, body: object) {
  const headers = { "content-type": "application/json" };
  return (await fetch(`${stack.url}/sign-in${route}`, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

describe("an invitation", () => {
  const create = (account: string, more = {}, token?: string) =>
    stack.call("AccessService/CreateInvitation", { ...SHOP, account, role: "read", ...more }, { token });
  const accept = async (code: string) => {
    const { token, error } = await post("/invitation/accept", { code });
    return token ? "accepted" : error.message;
  };

  test("lasts 7 days, works once in a race, survives a rebuild, and is in no event or stored response", async () => {
    const { code, expires_at } = await create("racer", { request_id: "once" });
    expect(Math.round((Date.parse(expires_at) - Date.now()) / 3600_000)).toBe(168);
    expect(await create("racer", { request_id: "once" })).toMatchObject({ code: "", expires_at });
    await stack.call("AdminService/Rebuild");
    const used = "This invitation for racer has been used: ask an administrator for a new one.";
    expect((await Promise.all([code, code, code].map(accept))).sort()).toEqual([used, used, "accepted"]);
    const stored = "select envelope as bytes from gateway.events union all select response from gateway.requests";
    const rows = await query(stack.databaseUrl("gateway"), stored);
    expect(rows.filter(({ bytes }) => bytes.includes("racer")).length).toBeGreaterThan(0);
    expect(rows.filter(({ bytes }) => bytes.includes(code))).toEqual([]);
  });

  test("ends when it expires or is replaced, and when its account or its inviter loses their rights", async () => {
    const replaced = await create("late");
    const expired = await create("late", { ttl: "1ms" });
    expect(await accept(replaced.code)).toContain("a newer one has replaced it");
    await expect
      .poll(async () => (await post("/invitation", { code: expired.code })).error?.message)
      .toContain("for late expired");

    const { code } = await create("late");
    await stack.call("AccessService/DisableAccount", { account: "late" });
    await expect(create("late")).rejects.toMatchObject({ reason: "account_disabled" });
    await stack.call("AccessService/EnableAccount", { account: "late" });
    expect(await accept(code)).toContain("for late has been withdrawn");

    await stack.call("AccessService/CreateAccount", { name: "boss", admin: true });
    const { token } = await stack.call("AccessService/CreateToken", { account: "boss" });
    const backDoor = await create("admin", { role: "" }, token);
    expect(backDoor.rights).toBe("an administrator, who may do everything");
    await stack.call("AccessService/SetAdmin", { account: "boss", admin: false });
    expect(await accept(backDoor.code)).toContain("for admin has been withdrawn");
  });

  test("is refused, and adds no account, if it would not carry the role that was asked for", async () => {
    await expect(create("ADMIN")).rejects.toThrow("admin is an administrator, so the link would carry far more");
    await expect(create("nobody", { role: "" })).rejects.toThrow("give it a role");
    await expect(create("nobody", { role: "owner" })).rejects.toThrow("use one of read");
    await expect(create("nobody", { ttl: "31d" })).rejects.toThrow("give up to 30d");
    await expect(create("nobody", { name: "missing" })).rejects.toMatchObject({ reason: "repository_not_found" });
    expect(await accountNames()).not.toContain("nobody");
  });

  test("also logs a command line in", async () => {
    const env = { MUSTER_HOME: newFolder() };
    const link = (await invite("tess", "--role", "read")).stdout;
    expect((await stack.cli(["login", link], { env })).stdout).toContain("as tess (read in acme/shop)");
    expect((await stack.cli(["login", link], { env })).stderr).toContain("This invitation for tess has been used");
  });
});

test("`muster board --print` says whose rights its link carries", async () => {
  const { stderr } = await stack.cli(["board", "--print"]);
  expect(stderr).toContain("signs in as admin (an administrator, who may do everything)");
  const { token } = await stack.call("AccessService/CreateToken", { role: "read", repositories: ["acme/shop"] });
  expect(await stack.call("BoardService/CreateSignInCode", {}, { token })).toMatchObject({
    rights: "read in acme/shop",
  });
});

describe.skipIf(!chromium)("in Chromium", () => {
  let browser: Browser;
  let page: Page;

  beforeAll(async () => {
    browser = await launch(chromium);
  });
  afterAll(() => browser?.close());
  beforeEach(async () => {
    const context = await browser.newContext();
    context.setDefaultTimeout(60_000);
    page = await context.newPage();
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(String(error)));
    page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && errors.push(message.text()));
    page.on("request", (request) => new URL(request.url()).hostname !== "127.0.0.1" && errors.push(request.url()));
    stack.provider.state.faults = {};
    return async () => {
      await context.close();
      expect(errors).toEqual([]);
    };
  });

  const see = (text: string | RegExp) => page.getByText(text).first().waitFor();
  const click = (name: string) => page.getByRole("button", { name, exact: true }).click();
  const storedToken = () => page.evaluate(() => localStorage.getItem("muster.token"));
  const whoAmI = async () => (await stack.call("AccessService/GetCaller", {}, { token: await storedToken() })).account;

  /** Starts at the sign-in page. The provider forgets its last user first. */
  async function signOn(user: string, email = `${user}@acme.test`, email_verified = true) {
    stack.provider.users.set(user, { email, email_verified });
    await page.context().clearCookies();
    await click("Sign in with Acme");
    await page.getByLabel("User").fill(user);
    await click("Continue");
  }

  /** The page learns of it through its open long poll. Without that, it would go on for 25 seconds. */
  async function expectPutOut(account: string) {
    await see("Live");
    const token = await storedToken();
    await stack.call("AccessService/DisableAccount", { account });
    await page.getByText(`The account ${account} has been disabled`).waitFor({ timeout: 5_000 });
    expect(await page.getByText("Gift cards").count()).toBe(0);
    await expect(stack.call("AccessService/GetCaller", {}, { token })).rejects.toThrow("has been disabled");
  }

  async function expectAccessible() {
    await page.evaluate(axe.source);
    expect(await page.evaluate("axe.run().then(({ violations }) => violations.map(({ id }) => id))")).toEqual([]);
  }

  test("a new teammate gets in by an invitation, is out within 5 seconds of being disabled, and can come back", async () => {
    const { stdout: link, stderr } = await invite("ann", "--role", "write");
    expect(stderr).toContain("signs in as the new account ann (write in acme/shop)");
    await page.goto(link);
    await see("This link signs you in as ann (write in acme/shop)");
    expect(page.url()).not.toContain("invitation");
    await expectAccessible();
    await click("Sign in as ann");
    await see("Gift cards");
    expect(await whoAmI()).toMatchObject({ name: "ann", admin: false });
    await expectPutOut("ann");

    await stack.call("AccessService/EnableAccount", { account: "ann" });
    await page.goto((await invite("ann")).stdout);
    await click("Sign in as ann");
    await see("Gift cards");
  });

  test("a link that fails says so in a browser that is signed in, and one that changes the account says that", async () => {
    const { code } = await stack.call("AccessService/CreateInvitation", { ...SHOP, account: "bo", role: "read" });
    const { token } = await post("/invitation/accept", { code });
    await signIn(page, stack.local);
    await see("Gift cards");
    for (const [fragment, message] of [
      [`invitation=${code}`, "This invitation for bo has been used"],
      ["code=stale", "This sign-in link has been used or has expired"],
      ["response=code%3Dstolen", "was started in another tab"],
    ]) {
      await page.goto(`${page.url()}#${fragment}`);
      await see(message);
      await see("still signed in as admin");
      await click("Continue as admin");
      await see("Gift cards");
    }
    await signIn(page, { ...stack.local, token });
    await see("signed out admin, and signed in bo (read in acme/shop)");
  });

  test("a new teammate gets in by single sign-on, and is out within 5 seconds of being disabled", async () => {
    await page.goto(`${stack.url}/?repo=acme/shop&view=issue&id=shop-1`);
    await signOn("cy", "Cy@acme.test");
    await see("Gift cards");
    expect(page.url()).toBe(`${stack.url}/?repo=acme/shop&view=issue&id=shop-1`);
    const { members } = await stack.call("AccessService/ListMembers", SHOP);
    expect(members).toContainEqual({ account: "cy@acme.test", role: "write" });
    await expectPutOut("cy@acme.test");

    // A new address at the provider is no way around it.
    await stack.call("AdminService/Rebuild");
    await signOn("cy", "cyrus@acme.test");
    await page.getByRole("alert").getByText("cy@acme.test has been disabled: ask an administrator").waitFor();
  });

  test("a wrong state, nonce, issuer, audience or signature, and an unverified or foreign address, are refused", async () => {
    const cases: [Faults, RegExp, string?, boolean?][] = [
      [{ redirect: { state: "wrong" } }, /unexpected "state"/],
      [{ redirect: { iss: "http://127.0.0.1/other" } }, /unexpected "iss" \(issuer\) response parameter/],
      [{ claims: { nonce: "wrong" } }, /unexpected ID Token "nonce"/],
      [{ claims: { iss: "http://127.0.0.1/other" } }, /unexpected JWT "iss"/],
      [{ claims: { aud: "another-client" } }, /unexpected JWT "aud"/],
      [{ signsWithOtherKey: true }, /signature verification failed/],
      [{}, /has not verified eve@acme.test/, "eve@acme.test", false],
      [{}, /eve@evil-acme.test has no account here/, "eve@evil-acme.test"],
    ];
    const before = [await accountNames(), await tokenCount()];
    await page.goto(stack.url);
    for (const [faults, message, email, verified] of cases) {
      stack.provider.state.faults = faults;
      await signOn("eve", email, verified);
      await page.getByRole("alert").getByText(message).waitFor();
      expect(await storedToken()).toBeNull();
    }
    expect([await accountNames(), await tokenCount()]).toEqual(before);

    // A token that is signed again and has the address in it is fine, so the faults were what was refused.
    stack.provider.state.faults = { claims: { email: "eve.2@acme.test", email_verified: true } };
    await signOn("eve");
    await see("Gift cards");
    expect((await whoAmI()).name).toBe("eve.2@acme.test");
  });

  test("an account is found by its address, and a reused code is refused even if the provider takes it", async () => {
    await stack.call("AccessService/CreateInvitation", { ...SHOP, account: "dee", role: "read" });
    expect((await stack.cli(["account", "email", "dee", "Dee@else.test"])).stdout).toBe(
      "dee@else.test signs in as dee.\n",
    );
    await page.goto(stack.url);
    const finishing = page.waitForRequest("**/sign-in/finish");
    await signOn("dee", "dee@else.test");
    await see("Gift cards");
    expect((await whoAmI()).name).toBe("dee");

    const [request, before] = [(await finishing).postDataJSON(), await tokenCount()];
    stack.provider.state.faults = { acceptsCodesTwice: true };
    expect((await post("/finish", request)).error.message).toContain("This sign-in has been used");
    stack.provider.state.faults = {};
    await click("Sign out");
    await see("Sign in to Muster");
    await page.evaluate(
      ({ secret }) => sessionStorage.setItem("muster.sign-on", JSON.stringify({ secret, search: "" })),
      request,
    );
    await page.goto(`${stack.url}/sign-in/callback?${request.response}`);
    await see('the provider says "invalid_grant"');
    expect([await storedToken(), await tokenCount()]).toEqual([null, before]);
  });

  test("`muster login` signs the command line in through the browser, until `muster logout`", async () => {
    const env = { MUSTER_HOME: join(newFolder(), "home") };
    const { child, output, ended } = await spawnCli(["login", stack.url, "--print"], { env });
    onTestFinished(() => void child.kill());
    await expect.poll(() => output.stderr).toMatch(/the code \S+\n/);
    const [, link, code] = /Open (\S+)\n.*the code (\S+)/.exec(output.stderr);
    await page.goto(link);
    await signOn("flo");
    await page.getByLabel("The code in your terminal").fill("0000");
    await click("Approve");
    await see("That is not the code");
    await expectAccessible();
    expect(child.exitCode).toBeNull();
    await page.getByLabel("The code in your terminal").fill(code.toLowerCase());
    await click("Approve");
    await see("Go back to your terminal");
    expect(await ended).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("as flo@acme.test (write in acme/shop)"),
    });
    expect(statSync(join(env.MUSTER_HOME, "login.json")).mode & 0o777).toBe(0o600);
    // What the link shows is no code.
    expect((await post("", { code: link.split("=")[1] })).error.reason).toBe("unauthenticated");

    const { account, info } = JSON.parse((await stack.cli(["whoami", "--json"], { env })).stdout);
    const session = await stack.call("AccessService/GetCaller", {}, { token: await storedToken() });
    expect([account.name, info.expires_at]).toEqual(["flo@acme.test", session.info.expires_at]);
    expect((await stack.cli(["logout"], { env })).stdout).toBe(`Logged out of ${stack.url}.\n`);
    const { tokens } = await stack.call("AccessService/ListTokens", { account: "flo@acme.test" });
    expect(tokens.filter(({ revoked_at }) => revoked_at).map(({ id }) => id)).toEqual([info.id]);
  });

  test("the board follows a rename, opens by the old name, and shows an archived repository as read-only", async () => {
    const old = await stack.newRepository();
    await signIn(page, stack.local, { repo: `acme/${old.name}` });
    await page.getByRole("button", { name: "New issue" }).first().waitFor();
    await stack.call("AccessService/RenameRepository", { ...old, new_owner: "acme", new_name: "renamed" });
    await page.waitForURL("**/?repo=acme/renamed");
    await stack.call("AccessService/SetArchived", { ...old, archived: true });
    await page.goto(`${stack.url}/?repo=acme/${old.name}`);
    await see("This repository is archived");
    expect(await page.getByRole("button", { name: "New issue" }).count()).toBe(0);
  });
});
