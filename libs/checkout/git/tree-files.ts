import { posix } from "node:path";
import { treePath } from "../../common/files/tree-path.js";
import { literal } from "./changes.js";
import type { Repository } from "./repository.js";

interface TreeFile {
  readonly bytes: Buffer;
  /** The file's path and, if it is a symbolic link, every path on the way to the content. */
  readonly paths: readonly string[];
}

const SYMLINK = "120000";
const MAX_LINKS = 8;

/** Reads files from a commit or a tree. Missing files are left out of the result. */
export async function readTreeFiles(
  repository: Repository,
  tree: string,
  paths: readonly string[],
  linksLeft = MAX_LINKS,
): Promise<Map<string, TreeFile>> {
  const files = new Map<string, TreeFile>();
  if (paths.length === 0) return files;
  const { git } = repository;
  const listing = await git.text(["ls-tree", "-z", tree, "--", ...paths.map(literal)]);
  const entries = [...listing.matchAll(/(?<=^|\0)(\d+) blob (\w+)\t([^\0]+)/g)].filter(([, , , path = ""]) =>
    paths.includes(path),
  );
  if (entries.length === 0) return files;

  const { stdout } = await git.run(["cat-file", "--batch=%(objectsize)"], {
    input: entries.map(([, , id]) => `${id}\n`).join(""),
  });
  let offset = 0;
  for (const [, mode, , path = ""] of entries) {
    const start = stdout.indexOf("\n", offset) + 1;
    const size = Number(stdout.toString("latin1", offset, start));
    if (Number.isNaN(size)) throw new Error(`git lacks the content of ${path}`);
    const bytes = stdout.subarray(start, start + size);
    offset = start + size + 1;
    if (mode !== SYMLINK) {
      files.set(path, { bytes, paths: [path] });
    } else if (linksLeft > 0 && !posix.isAbsolute(bytes.toString())) {
      const target = treePath(posix.join(posix.dirname(path), bytes.toString()));
      const linked = target && (await readTreeFiles(repository, tree, [target], linksLeft - 1)).get(target);
      if (linked) files.set(path, { bytes: linked.bytes, paths: [path, ...linked.paths] });
    }
  }
  return files;
}
