import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newFolder } from "../../test/support/folder.js";
import { NoServer, pinnedServer, resolveConnection } from "./connection.js";

const LOCAL = JSON.stringify({ http_url: "http://127.0.0.1:7421", token: "admin-secret" });

function resolve(env, localFile = LOCAL) {
  const home = newFolder();
  if (localFile) writeFileSync(join(home, "local.json"), localFile);
  return resolveConnection({ MUSTER_HOME: home, ...env });
}

test("local.json fills in what the environment leaves out", () => {
  expect(resolve({ MUSTER_URL: " ", MUSTER_ACTOR: "a1" })).toEqual({
    url: "http://127.0.0.1:7421",
    token: "admin-secret",
    actor: "a1",
    local: true,
  });
  expect(resolve({ MUSTER_TOKEN: "mine\n" })).toMatchObject({ url: "http://127.0.0.1:7421", token: "mine" });
});

test.each(["http://127.0.0.1:7421/", "http://localhost:7421"])("%s is the local stack", (url) => {
  expect(resolve({ MUSTER_URL: url })).toMatchObject({ url: "http://127.0.0.1:7421", token: "admin-secret" });
});

test.each(["https://muster.example", "http://127.0.0.1:7422", "http://127.0.0.1:7421/other", "https://127.0.0.1:7421"])(
  "%s does not get the local token",
  (url) => expect(resolve({ MUSTER_URL: url })).toEqual({ url, token: "" }),
);

test("a login comes before the local stack, and no token goes to the other's server", () => {
  const [MUSTER_HOME, login] = [newFolder(), { url: "https://muster.example", token: "login-secret" }];
  writeFileSync(join(MUSTER_HOME, "local.json"), LOCAL);
  writeFileSync(join(MUSTER_HOME, "login.json"), JSON.stringify(login));
  const given = (env) => resolveConnection({ MUSTER_HOME, ...env });
  expect([given({}), given({ MUSTER_URL: "https://muster.example/" })]).toEqual(
    Array(2).fill({ ...login, fromLogin: true }),
  );
  expect(given({ MUSTER_URL: "https://other.example" }).token).toBe("");
  expect(given({ MUSTER_URL: "http://127.0.0.1:7421" }).token).toBe("admin-secret");
  expect(given({ MUSTER_TOKEN: "an-agents" }).url).toBe("http://127.0.0.1:7421");
  // A worker adds its reviewer's token to the pinned server.
  expect(resolveConnection({ ...pinnedServer({ MUSTER_HOME }), MUSTER_TOKEN: "reviewers" }).url).toBe(login.url);
});

test("with no address at all there is no server", () => {
  expect(() => resolve({}, "")).toThrow(NoServer);
});

test.each([
  [{ MUSTER_URL: "localhost:7421" }, LOCAL, "MUSTER_URL must be"],
  [{ MUSTER_URL: "https://me:secret@muster.example" }, LOCAL, "MUSTER_URL must be"],
  [{ MUSTER_TOKEN: "secret\nx-header: 1" }, LOCAL, "MUSTER_TOKEN contains"],
  [{}, '{"token": secret', "is damaged"],
  [{}, "null", "is damaged"],
])("%j with %s is refused without showing a secret", (env, file, words) => {
  expect(() => resolve(env, file)).toThrow(words);
  expect(() => resolve(env, file)).not.toThrow("secret");
});
