import { expect, test } from "vitest";
import { splitEnvironment } from "./environment.js";

test("a secret is kept back by its name or its form, and what programs need is not", () => {
  const needed = {
    PATH: "/opt/sk-learn-experiments-one/bin:/usr/bin",
    PWD: "/srv/context",
    OLDPWD: "/srv",
    GIT_AUTHOR_NAME: "A maintainer",
    UPSTREAM: "ssh://git@example.test/acme/shop.git",
  };
  const secrets = {
    GH: `ghp_${"a".repeat(36)}`,
    CLONE_URL: `https://${"b".repeat(40)}@example.test/acme/shop.git`,
    GITEA_PASS: "made-up-1",
    GPG_PASSPHRASE: "made-up-2",
    MYSQL_PWD: "made-up-3",
    npm_config__auth: "made-up-4",
    DOCKER_AUTH_CONFIG: "made-up-5",
  };
  const key = { ANTHROPIC_API_KEY: `sk-${"c".repeat(30)}` };
  const rules = { tokens: [], withheld: [], modelKeys: [], passed: [] };
  const { commands, models } = splitEnvironment({ ...needed, ...secrets, ...key }, rules);
  expect([commands, models]).toEqual([needed, { ...needed, ...key }]);
});
