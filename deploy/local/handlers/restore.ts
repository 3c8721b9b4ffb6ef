import { resolve } from "node:path";
import type { Invocation } from "../../../libs/cli/framework/invocation.js";
import { type Report, report } from "../../../libs/cli/framework/report.js";
import { count } from "../../../libs/cli/views/text.js";
import { Archive } from "../backup/archive.js";
import { loadStores, readManifest } from "../backup/load.js";
import { summarize } from "../backup/manifest.js";
import { connectStores } from "../backup/stores.js";
import { Teardown } from "../teardown.js";

export async function restore({ args: [typed = ""], cwd, env, terminal }: Invocation): Promise<Report> {
  const file = resolve(cwd, typed);
  const teardown = new Teardown();
  try {
    const archive = await Archive.open(file);
    teardown.add(() => archive.close());
    const manifest = await readManifest(archive);
    const stores = await connectStores("restore", { env, onProgress: terminal.note, teardown });
    const epoch = await loadStores(stores, manifest, archive);
    return report({ file, epoch, ...summarize(manifest) }, ({ taken_at, services }, { id }) => [
      `Restored the data of ${taken_at}, in the new epoch ${id(epoch)}. Muster can be started now.`,
      services.map(({ name, events }) => `  ${name}: ${count(events, "event")}`),
    ]);
  } finally {
    await teardown.run();
  }
}
