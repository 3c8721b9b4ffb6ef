import { expect, test } from "vitest";
import { decideDelete, decideRename, decideSetArchived } from "./lifecycle-decisions.js";

const shop = { id: "r", full_name: "acme/shop", archived: false };

test("a repository can take any name that leads to no other one, also its own in another letter case", () => {
  const value = { repository_id: "r", repository: "Acme/Shop", former_name: "acme/shop" };
  expect(decideRename(shop, "Acme/Shop", shop)).toEqual([{ $case: "repository_renamed", value }]);
  expect(decideRename(shop, "acme/shop", shop)).toEqual([]);
  expect(() => decideRename(shop, "acme/Web", { id: "s", full_name: "acme/web" })).toThrow("acme/Web exists");
  expect(() => decideRename(shop, "acme/old", { id: "s", full_name: "acme/web" })).toThrow("still leads to acme/web");
});

test("only an archived repository is deleted, and only by its current name", () => {
  const archived = { ...shop, archived: true };
  expect(decideSetArchived(archived, true)).toEqual([]);
  expect(decideDelete(archived, "ACME/shop")).toEqual([{ $case: "repository_deleted", value: { repository_id: "r" } }]);
  expect(() => decideDelete(shop, "acme/shop")).toThrow("muster repo archive");
  expect(() => decideDelete(archived, "acme/old")).toThrow("a former name");
});
