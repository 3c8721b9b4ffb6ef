import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkNode } from "../../deploy/local/doctor/machine-checks.js";
import { newFolder } from "../support/folder.js";
import { useStack } from "../support/stack.js";
import { newHome, occupyPort } from "./homes.js";

const stack = useStack();

function findings({ code, stdout }) {
  const { ok, checks } = JSON.parse(stdout);
  expect(code).toBe(ok ? 0 : 1);
  const faults = checks.filter(({ status }) => status !== "ok");
  return Object.fromEntries(faults.map(({ name, status, message }) => [name, `${status}: ${message}`]));
}

test("a sound set-up passes every check", async () => {
  const { owner, name } = await stack.newRepository();
  const { code, stdout } = await stack.cli(["doctor", "--repo", `${owner}/${name}`]);
  expect(code).toBe(0);
  expect(stdout.match(/(?<=^ok +)\S+/gm)?.join(" ")).toBe(
    "node settings home config postgresql nats-server ports server token repository",
  );
  expect(stdout).not.toContain(stack.local.token);
});

test("after a login it checks only that server, and says how to sign in again once the login has ended", async () => {
  const { token } = await stack.newAccount();
  const env = { MUSTER_HOME: newFolder({ "login.json": JSON.stringify({ url: stack.local.http_url, token }) }) };
  const { stdout } = await stack.cli(["doctor"], { env });
  expect(stdout.match(/(?<=^\w+ +)\S+/gm)?.join(" ")).toBe("node server token repository");

  await stack.call("AccessService/RevokeToken", { token });
  expect(findings(await stack.cli(["doctor", "--json"], { env }))).toEqual({
    token: expect.stringContaining(`muster login ${stack.local.http_url}`),
  });
});

test("it tells a wrong token from a missing repository", async () => {
  const remote = { MUSTER_URL: stack.local.http_url, MUSTER_TOKEN: "wrong" };
  expect(findings(await stack.cli(["doctor", "--json"], { env: remote }))).toEqual({
    token: expect.stringMatching(/^fail: .*token/),
  });
  expect(findings(await stack.cli(["doctor", "--json", "--repo", "acme/absent"]))).toEqual({
    repository: expect.stringMatching(/^fail: /),
  });
  expect(findings(await stack.cli(["doctor", "--json"]))).toEqual({
    repository: expect.stringMatching(/^warn: .*muster init/),
  });
});

test("it names every fault of a machine at once, and changes nothing", async () => {
  const home = newHome({ MUSTER_HTTP_PORT: await occupyPort(), MUSTER_CONFIG: "own.yaml" });
  writeFileSync(join(home.folder, "own.yaml"), "\nforgs: 1\n");
  expect(findings(await home.cli(["doctor", "--json"]))).toEqual({
    config: expect.stringMatching(/^fail: .*line 2.*"forgs"/),
    ports: expect.stringMatching(/^fail: .*MUSTER_HTTP_PORT/),
    server: expect.stringMatching(/^fail: .*muster up/),
  });
  expect(existsSync(home.path)).toBe(false);
});

test.each([
  ["20.9.0", "fail"],
  ["20.19.0", "ok"],
  ["100.0.0", "ok"],
])("Node %s: %s", async (version, status) => {
  expect(await checkNode(version)).toMatchObject({ status });
});
