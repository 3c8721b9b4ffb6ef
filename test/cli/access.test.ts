import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newFolder } from "../support/folder.js";
import { useStack } from "../support/stack.js";
import { newSession } from "./session.js";

const stack = useStack({ services: [] });

function newCheckout(remote, files) {
  const cwd = newFolder(files);
  execFileSync("git", ["init", "-q"], { cwd });
  execFileSync("git", ["remote", "add", "origin", remote], { cwd });
  return cwd;
}

test("init names the repository after the remote, and writes muster.yaml at the root", async () => {
  const root = newCheckout("git@forge.example:acme/shop.git");
  const cwd = join(root, "src");
  mkdirSync(cwd);
  const { stdout } = await stack.cli(["init", "--prefix", "sh", "--public"], { cwd });
  expect(stdout).toContain("Created acme/shop. It is public, and its issues start at sh-1.\nWrote muster.yaml.");
  expect(readFileSync(join(root, "muster.yaml"), "utf8")).toBe("repository: acme/shop\nworker:\n  sandbox: true\n");
  expect(await stack.cli(["init"], { cwd })).toEqual({ code: 0, stdout: "acme/shop exists already.\n", stderr: "" });
  expect((await stack.cli(["repos"])).stdout).toMatch(/^acme\/shop +sh +public +maintain$/m);
});

test("init writes no file with --json, outside a checkout, or over one that is there", async () => {
  const [withJson, plain] = [newCheckout("https://forge.example/acme/json"), newFolder()];
  const settled = newCheckout("https://forge.example/acme/x", { "muster.yaml": "# ours\nrepository: acme/ours\n" });
  const created = await stack.cli(["init", "--json"], { cwd: withJson });
  expect(JSON.parse(created.stdout)).toMatchObject({ created: true, repository: { full_name: "acme/json" } });
  expect((await stack.cli(["init", "acme/plain"], { cwd: plain })).stdout).toContain("pass --repo acme/plain");
  expect((await stack.cli(["init", "acme/other"], { cwd: settled })).stdout).toContain("pass --repo acme/other");
  expect([withJson, plain].filter((folder) => existsSync(join(folder, "muster.yaml")))).toEqual([]);
  expect(readFileSync(join(settled, "muster.yaml"), "utf8")).toBe("# ours\nrepository: acme/ours\n");
});

test("an account gets a role and a narrowed token, and loses them again", async () => {
  const { text, json, refused, name } = await newSession(stack);
  expect(await text(["account", "add", "bot", "--kind", "agent"])).toContain("Added the agent bot.");
  expect(await text(["account", "list"])).toMatch(/^bot +agent /m);
  expect(await text(["member", "add", "bot", "--role", "write"])).toBe(`bot has the role write in ${name}.\n`);
  expect(await text(["member", "list"])).toMatch(/^bot +write$/m);

  const flags = ["--only", name, "--role", "read", "--ttl", "30d", "--note", "nightly"];
  const token = (await text(["token", "create", "bot", ...flags])).trimEnd();
  const asBot = { env: { MUSTER_TOKEN: token } };
  const { info } = await json(["whoami"], asBot);
  expect(info).toMatchObject({ account: "bot", role: "read", repositories: [name], note: "nightly" });
  expect(Date.parse(info.expires_at)).toBeGreaterThan(Date.now() + 29 * 86400e3);
  expect(await text(["whoami"], asBot)).toContain("bot (agent)");
  const listed = await text(["token", "list", "bot"]);
  expect(listed).toContain(info.id);
  expect(listed).not.toContain(token);
  expect((await refused(["account", "list"], asBot)).reason).toBe("permission_denied");

  expect(await text(["member", "rm", "bot"])).toBe(`bot now has no role in ${name}.\n`);
  expect((await refused(["visibility"], asBot)).reason).toBe("repository_not_found");
  expect(await text(["visibility", "public"])).toContain("is public");
  expect(await text(["visibility"], asBot)).toContain("is public");
  expect(await text(["token", "revoke", "-"], { stdin: `${token}\n` })).toBe(`Revoked the token ${info.id} of bot.\n`);
  expect((await refused(["whoami"], asBot)).reason).toBe("unauthenticated");
});

test("--repo does not narrow a token, and says so", async () => {
  const { run, json, name } = await newSession(stack);
  expect((await json(["token", "create", "--repo", name])).info.repositories).toEqual([]);
  expect((await run(["token", "create", "--repo", name])).stderr).toContain("--repo does not narrow a token");
});

test("a wrong token is refused, and not repeated", async () => {
  const { code, stdout, stderr } = await stack.cli(["repos"], { env: { MUSTER_TOKEN: "wrong-secret" } });
  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr).toMatch(/^error: .*token.*\n$/);
  expect(stderr).not.toContain("wrong-secret");
});

test("a client with no local stack needs MUSTER_URL and MUSTER_TOKEN", async () => {
  const { json, refused } = await newSession(stack);
  const env = { MUSTER_HOME: newFolder(), MUSTER_URL: stack.local.http_url };
  expect((await refused(["whoami"], { env })).message).toContain("set MUSTER_TOKEN");
  expect((await json(["whoami"], { env: { ...env, MUSTER_TOKEN: stack.local.token } })).account.name).toBe("admin");
});
