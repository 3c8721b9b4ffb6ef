import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import type { Invocation } from "../../../libs/cli/framework/invocation.js";
import { type Report, report } from "../../../libs/cli/framework/report.js";
import { UsageError } from "../../../libs/cli/framework/usage-error.js";
import { fileError } from "../../../libs/cli/io/file-error.js";
import { writeOutputFile } from "../../../libs/cli/io/write-output-file.js";
import { count } from "../../../libs/cli/views/text.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { looksLikeArchive, packArchive, type Section } from "../backup/archive.js";
import { newDatedFile, removeOlderFiles } from "../backup/dated-files.js";
import { dumpStores } from "../backup/dump.js";
import { summarize } from "../backup/manifest.js";
import { connectStores } from "../backup/stores.js";
import { Teardown } from "../teardown.js";

const PRIVATE = 0o600;

export async function backup(invocation: Invocation<{ keep: number | undefined }>): Promise<Report> {
  const { args, cwd, env, terminal } = invocation;
  const { keep } = invocation.options;
  if (keep !== undefined && keep < 1) throw new UsageError(`--keep is ${keep}: give 1 or more.`);
  const path = resolve(cwd, args[0] ?? "");
  const file = keep ? await newDatedFile(path) : path;
  await refuseOtherFile(file);
  const teardown = new Teardown();
  try {
    const stores = await connectStores("backup", { env, onProgress: terminal.note, teardown });
    const { manifest, sections } = await dumpStores(stores, terminal.note);
    await writeOutputFile(file, packRows(sections), PRIVATE);
    const removed = keep ? await removeOlderFiles(file, keep) : [];
    return report(
      { file, bytes: (await stat(file)).size, ...summarize(manifest), ...(keep && { removed }) },
      ({ file, services }, { id }) => [
        `Wrote ${id(file)}. It holds private keys, so keep it as you would a password.`,
        services.map(({ name, events }) => `  ${name}: ${count(events, "event")}`),
        removed.map((old) => `Deleted ${old}.`),
      ],
    );
  } finally {
    await teardown.run();
  }
}

/** An earlier backup may be overwritten, but a typo must not destroy any other file. */
async function refuseOtherFile(file: string): Promise<void> {
  const before = await stat(file).catch(() => undefined);
  if (!before) return;
  const mayReplace = async (): Promise<boolean> =>
    before.isFile() && (before.size === 0 || (await looksLikeArchive(file)));
  if (await mayReplace().catch((error: unknown) => Promise.reject(fileError("read", file, error)))) return;
  throw new Refusal("already_exists", `${file} exists and is not a Muster backup: name another file.`, { file });
}

/** Wraps a database error, so that it is not reported as an error in writing the file. */
async function* packRows(sections: readonly Section[]): AsyncGenerator<Uint8Array> {
  try {
    yield* packArchive(sections);
  } catch (cause) {
    const message = `A database failed during the backup (${(cause as Error).message}), so none was written: take it again.`;
    throw new Refusal("unavailable", message, {}, { cause });
  }
}
