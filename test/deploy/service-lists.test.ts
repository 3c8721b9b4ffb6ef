import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { SERVICE_NAMES } from "../../deploy/local/services.js";
import { VERSION } from "../../libs/contracts/version.js";
import type { Json } from "../support/call.js";
import { PROJECT_ROOT } from "../support/cli.js";

const read = (path: string) => parse(readFileSync(join(PROJECT_ROOT, "deploy", path), "utf8"), { merge: true });

test("`services` in deploy/helm/values.yaml has a line for each service", () => {
  expect(Object.keys(read("helm/values.yaml").services).sort()).toEqual(SERVICE_NAMES.toSorted());
});

/** The other services that one's source names as the target of a client, a follower or a subscription. */
function namedBy(service: string): string[] {
  const folder = join(PROJECT_ROOT, "services", service);
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) =>
    /(?<!\.test)\.ts$/.test(name),
  );
  const code = files.map((name) => readFileSync(join(folder, name), "utf8")).join("\n");
  const names = (other: string) =>
    // This library function calls the gateway.
    (other === "gateway" && code.includes("lookUpRepository(")) ||
    new RegExp(`(\\.client\\(|eventSubject\\(|\\b(source|service):|const [A-Z_]+ =)\\s*"${other}"`).test(code);
  return SERVICE_NAMES.filter((other) => other !== service && names(other));
}

test("the chart lets each service call those that its code names, and only the gateway call all", () => {
  const { gateway, ...others } = read("helm/values.yaml").services;
  expect(gateway.calls).toEqual(["*"]);
  for (const [name, { calls }] of Object.entries<Json>(others)) {
    expect(calls, name).toEqual(expect.arrayContaining(namedBy(name)));
    expect(calls, name).not.toContain("*");
  }
  expect(namedBy("triage").sort()).toEqual(others.triage.calls.toSorted());
});

test("deploy/compose/compose.yaml has a line for each service, with secrets of its own", () => {
  const built = Object.entries<Json>(read("compose/compose.yaml").services).filter(
    ([, { build, profiles }]) => build && !profiles,
  );
  expect(Object.fromEntries(built.map(([name, { command, env_file }]) => [name, [command, env_file]]))).toEqual(
    Object.fromEntries(SERVICE_NAMES.map((name) => [name, [["serve", name], `secrets/${name}.env`]])),
  );
});

test("the chart has the package's version", () => {
  expect(read("helm/Chart.yaml").appVersion).toBe(VERSION);
});
