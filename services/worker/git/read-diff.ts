import type { Comparison } from "../../../libs/checkout/git/changes.js";
import type { Git } from "../../../libs/checkout/git/git.js";
import type { DiffFile } from "../../../libs/contracts/index.js";
import { MAX_DIFF_BYTES, MAX_DIFF_FILES, MAX_PATCH_BYTES } from "../../../libs/domain/runs/transcript.js";

/** More is read than is kept, so that one large file does not crowd out those after it. */
const MAX_READ_BYTES = 16 * 1024 * 1024;
const DIFF = ["diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv"];
const STATUSES: Readonly<Record<string, string>> = { A: "added", D: "deleted", R: "renamed" };

export interface ShownDiff {
  readonly files: DiffFile[];
  readonly omitted_files: number;
}

/** Reads a change for people to look at, masked and within the server's limits. */
export async function readDiff(
  git: Git,
  { base, tree }: Comparison,
  mask: (text: string) => string,
): Promise<ShownDiff> {
  const [listing, { stdout, truncated }] = await Promise.all([
    git.text([...DIFF, "-z", "--raw", "--numstat", base, tree]),
    git.run([...DIFF, "--patch", base, tree], { maxBytes: MAX_READ_BYTES }),
  ]);
  const patches = stdout.toString().split(/(?<=\n)(?=diff --git )/);
  // The last patch that git had begun may end in half a secret.
  if (truncated) patches.pop();
  const changes = parseListing(listing);
  let [room, next] = [MAX_DIFF_BYTES, 0];
  const files = changes.slice(0, MAX_DIFF_FILES).map(({ letter, path, oldPath, added, removed }): DiffFile => {
    // Git shows a file that has become a link as a deletion and an addition.
    const own = patches.slice(next, next + (letter === "T" ? 2 : 1));
    next += letter === "T" ? 2 : 1;
    const whole = mask(own.join(""));
    const patch = firstLines(whole, Math.min(room, MAX_PATCH_BYTES));
    room -= Buffer.byteLength(patch);
    return {
      ...{ path: mask(path), old_path: mask(oldPath), status: STATUSES[letter] ?? "modified" },
      ...{ additions: Number(added) || 0, deletions: Number(removed) || 0, binary: added === "-" },
      ...{ patch, truncated: own.length === 0 || patch.length < whole.length },
    };
  });
  return { files, omitted_files: changes.length - files.length };
}

type Listed = Record<"letter" | "path" | "oldPath" | "added" | "removed", string>;

/** Git prints every file's raw line first, and then every file's counts, in the same order. */
function parseListing(listing: string): Listed[] {
  const fields = listing.split("\0");
  const changes: Listed[] = [];
  let at = 0;
  const take = (): string => fields[at++] ?? "";
  while (fields[at]?.startsWith(":")) {
    const letter = take().split(" ")[4]?.charAt(0) ?? "";
    changes.push({ letter, oldPath: letter === "R" ? take() : "", path: take(), added: "", removed: "" });
  }
  for (const change of changes) {
    [change.added = "", change.removed = ""] = take().split("\t");
    if (change.letter === "R") at += 2;
  }
  return changes;
}

function firstLines(text: string, maxBytes: number): string {
  const bytes = Buffer.from(text);
  if (bytes.length <= maxBytes) return text;
  return bytes.toString("utf8", 0, bytes.subarray(0, maxBytes).lastIndexOf("\n") + 1);
}
