import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newFolder } from "../../../test/support/folder.js";
import { RememberedLease } from "./saved-lease.js";

const HOLDER = { server: "local", token: "t", repository: "acme/shop", actor: "", folder: "/a", issue: "t-1" };

function newHome() {
  const home = newFolder();
  return { folder: join(home, "leases"), of: (other) => new RememberedLease(home, { ...HOLDER, ...other }) };
}

test("only the same holder recalls a lease", () => {
  const { of } = newHome();
  expect(of().recall()).toBeUndefined();
  of().remember("first");
  expect(of({ repository: "Acme/Shop" }).recall()).toBe("first");
  for (const key of Object.keys(HOLDER)) expect(of({ [key]: "other" }).recall()).toBeUndefined();
});

test("forgetting a lost lease leaves the newer one", () => {
  const { of } = newHome();
  of().remember("first");
  of().remember("second");
  of().forget("first");
  expect(of().recall()).toBe("second");
  of().forget("second");
  expect(of().recall()).toBeUndefined();
});

test("a lease is one private file, whatever its issue is called", () => {
  const { of, folder } = newHome();
  of({ issue: "../../x" }).remember("../y");
  expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777)).toEqual([0o600]);
});
