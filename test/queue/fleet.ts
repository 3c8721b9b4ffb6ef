import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { stringify } from "yaml";
import type { Json } from "../support/call.js";
import { newProject, type ProjectOptions, SLOW } from "../worker/project.js";

/**
 * The check. It fails if a file is named `broken*`, or if both files of a pair, `N.left` and `N.right`, are there. It
 * writes down each tree, and waits while the folder has `hold-check`, or `hold-FILE` for one of the tree's files.
 */
export const CHECK = `
  echo "$(git rev-parse HEAD^{tree})" * >> "$FOLDER/checks"
  for file in check *; do while test -e "$FOLDER/hold-$file"; do sleep 0.05; done; done
  if test -e "$FOLDER/outage"; then echo "the network is down"; exit 1; fi
  if test -e flaky && mkdir "$FOLDER/flaked" 2>/dev/null; then echo "bad luck"; exit 1; fi
  for file in broken*; do if test -e "$file"; then echo "$file is there"; exit 1; fi; done
  for file in *.left; do if test -e "\${file%.left}.right"; then echo "$file has met its pair"; exit 1; fi; done
  true`;

/** A project that lands through the queue, with `CHECK`. */
export async function newFleet(server: Parameters<typeof newProject>[0], options: ProjectOptions = {}) {
  const project = await newProject(server, { ...options, worker: { check: ["sh", "-c", CHECK], ...options.worker } });
  const { folder, call, env } = project;
  env.FOLDER = folder;
  const log = join(folder, "checks");
  const state = (): Promise<Json> => call("MergeQueueService/GetQueue");
  /** Each change as `job state`, and `on job` if it is on top of another. */
  const line = async (): Promise<string[]> =>
    ((await state()).queues[0]?.changes ?? []).map(({ job_id, candidate }) =>
      [job_id, candidate?.state ?? "waiting", ...(candidate?.on_job ? ["on", candidate.on_job] : [])].join(" "),
    );
  let machines = 0;
  return {
    ...project,
    state,
    line,
    lineBecomes: (...changes: string[]) => expect.poll(line, SLOW).toEqual(changes),
    lands: (...ids: string[]) => expect.poll(project.landed, { ...SLOW, interval: 200 }).toEqual(ids),
    /** Oldest first, as `job reason`. */
    departures: async () => (await state()).departures.map(({ job_id, reason }) => `${job_id} ${reason}`).reverse(),
    checks: () =>
      (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : []).map((text) => {
        const [tree, ...files] = text.split(" ");
        return { tree, files: files.filter((file) => !["muster.yaml", "shared.txt"].includes(file)) };
      }),
    turnsOf: (id: string) => project.calls("implement").filter(({ issue }) => issue === id),
    setOutage: (isOn: boolean) =>
      isOn ? writeFileSync(join(folder, "outage"), "") : rmSync(join(folder, "outage"), { force: true }),
    /** Starts a worker in a clone of its own, which shares no git object with the others. */
    async startInOwnClone(args: string[] = [], worker: Json = {}) {
      const cwd = join(folder, `clone-${++machines}`);
      await project.git("clone", "-q", "--no-local", project.origin, cwd);
      const { settings } = project;
      writeFileSync(join(cwd, "muster.yaml"), stringify({ ...settings, worker: { ...settings.worker, ...worker } }));
      return project.startWorker(args, {}, cwd);
    },
  };
}
