import { createHash } from "node:crypto";

/** Like `shop-12` or `shop-a3f.1`. The dash keeps it from being `landed` or `work`, which are taken. */
const PLAIN_ID = /^[a-z0-9]+(?:-[a-z0-9]+)+(?:\.\d+)*$/;
const MAX_PLAIN_LENGTH = 60;
const MAX_SLUG_LENGTH = 40;

/** Where work lands in a repository that has no remote. */
export const LANDED_BRANCH = "muster/landed";
export const WORK_BRANCHES = "muster/work/";

/**
 * A name for an id that is safe as a folder and as part of a branch, also where letter case is ignored. Any id but a
 * plain one gets a hash after an underscore, which no plain one has, so two ids never share a name.
 */
export function safeName(id: string): string {
  return id.length <= MAX_PLAIN_LENGTH && PLAIN_ID.test(id) ? id : hashedName(id, id);
}

export function hashedName(label: string, id: string): string {
  const words = label.toLowerCase().match(/[a-z0-9]+/g) ?? ["id"];
  const hash = createHash("sha256").update(id, "utf16le").digest("hex").slice(0, 10);
  return `${words.join("-").slice(0, MAX_SLUG_LENGTH)}_${hash}`;
}

/** The name itself, and then others for when it is taken. */
export function* variantsOf(name: string): Generator<string, never> {
  yield name;
  for (let number = 2; ; number++) yield `${name}_${number}`;
}

export function branchFor(name: string): string {
  return `muster/${name}`;
}
