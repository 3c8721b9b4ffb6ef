import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newFolder } from "../../test/support/folder.js";
import { NoServer, resolveConnection } from "./connection.js";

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
