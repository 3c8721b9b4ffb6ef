import { createHash } from "node:crypto";

/** Matches an id like `shop-12` or `shop-a3f.1`. The dash rules out `landed` and `work`, which are reserved. */
const PLAIN_ID = /^[a-z0-9]+(?:-[a-z0-9]+)+(?:\.\d+)*$/;
const MAX_PLAIN_LENGTH = 60;
const MAX_SLUG_LENGTH = 40;

/** The branch that work lands on in a repository that has no remote. */
export const LANDED_BRANCH = "muster/landed";
export const WORK_BRANCHES = "muster/work/";

/**
 * Returns a name for an id that is safe as a folder and in a branch name, even where letter case is ignored. An id that
 * does not match PLAIN_ID gets an underscore and a hash, so two ids never share a name.
 */
export function safeName(id: string): string {
  return id.length <= MAX_PLAIN_LENGTH && PLAIN_ID.test(id) ? id : hashedName(id, id);
}

export function hashedName(label: string, id: string): string {
  const words = label.toLowerCase().match(/[a-z0-9]+/g) ?? ["id"];
  const hash = createHash("sha256").update(id, "utf16le").digest("hex").slice(0, 10);
  return `${words.join("-").slice(0, MAX_SLUG_LENGTH)}_${hash}`;
}

/** Yields `name`, `name_2`, `name_3` and so on, for finding a name that is not taken. */
export function* variantsOf(name: string): Generator<string, never> {
  yield name;
  for (let number = 2; ; number++) yield `${name}_${number}`;
}

export function branchFor(name: string): string {
  return `muster/${name}`;
}
