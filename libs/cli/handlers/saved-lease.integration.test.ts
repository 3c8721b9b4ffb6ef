import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newFolder } from "../../../test/support/folder.js";
import { SavedLease } from "./saved-lease.js";

const HOLDER = { server: "local", token: "t", repository: "acme/shop", actor: "", folder: "/a", issue: "t-1" };

function newHome() {
  const home = newFolder();
  return { folder: join(home, "leases"), of: (other) => new SavedLease(home, { ...HOLDER, ...other }) };
}

test("only the same holder recalls a lease", () => {
  const { of } = newHome();
  expect(of().read()).toBeUndefined();
  of().save("first");
  expect(of({ repository: "Acme/Shop" }).read()).toBe("first");
  for (const key of Object.keys(HOLDER)) expect(of({ [key]: "other" }).read()).toBeUndefined();
});

test("forgetting a lost lease leaves the newer one", () => {
  const { of } = newHome();
  of().save("first");
  of().save("second");
  of().remove("first");
  expect(of().read()).toBe("second");
  of().remove("second");
  expect(of().read()).toBeUndefined();
});

test("a lease is one private file, whatever its issue is called", () => {
  const { of, folder } = newHome();
  of({ issue: "../../x" }).save("../y");
  expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777)).toEqual([0o600]);
});
