import { writeFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { stringify } from "yaml";
import { SERVICE_NAMES } from "../../deploy/local/services.js";
import { newFolder } from "../support/folder.js";
import { sourceOf, startOutside } from "../support/outside.js";
import { startStack } from "../support/stack.js";
import { Caller } from "./caller.js";
import { checkViews } from "./checker/views.js";
import { comeToRest, viewsAroundRebuild } from "./final-state.js";
import type { History } from "./history.js";
import { Random } from "./random.js";
import { Stores } from "./stores.js";

const repository = { owner: "acme", name: "shop" };
const source = sourceOf(repository);

/** A claimed task of a source that writes back by itself, and is read only when a test says so. */
async function setUp() {
  const outside = await startOutside(newFolder(), [repository]);
  onTestFinished(outside.stop);
  const sources = { [source]: { ...outside.config().sources[source], interval: "1h" } };
  writeFileSync(outside.env.MUSTER_CONFIG, stringify({ sources }));
  const stack = await startStack({ env: outside.env });
  onTestFinished(stack.stop);

  const sync = () => stack.call("SourceService/SyncSource", { ...repository, source });
  const issue = { ...repository, id: `${source}:cart` };
  await stack.call("AccessService/CreateRepository", repository);
  outside.writeTask(repository, "cart", { title: "Mend the cart", status: "todo" });
  await sync();
  const { lease } = await stack.call("TrackerService/ClaimWork", issue);
  return {
    sync,
    release: () => stack.call("TrackerService/ReleaseIssue", { ...issue, lease: lease.id }),
    file: () => outside.readTask(repository, "cart"),
    stores: new Stores({ databaseUrls: new Map(SERVICE_NAMES.map((name) => [name, stack.databaseUrl(name)])) }),
    admin: new Caller({ gateways: () => [stack.local.http_url] }, stack.local.token, new Random(1, "admin")),
  };
}

const differences = (views: History["views"]) => [...checkViews({ views } as History)];

test("a claim that ends after the clients have stopped leaves nothing for a later sync to find", async () => {
  const { sync, release, file, stores, admin } = await setUp();
  const ask = admin.ask.bind(admin);
  vi.spyOn(admin, "ask")
    // The last lease ends after the run's first closing sync.
    .mockImplementationOnce((method, request) => ask(method, request).finally(release))
    // The source's own timer fires between the two looks at the views.
    .mockImplementation(async (method, request) => {
      if (method === "AdminService/Rebuild") await sync();
      return ask(method, request);
    });

  await comeToRest(stores, admin, [repository]);
  expect(file()).toContain("status: todo");
  expect(differences(await viewsAroundRebuild(stores, admin, [repository]))).toEqual([]);
});

test("a status that was written back is the same after a rebuild, unless a sync comes between, which is then named", async () => {
  const { sync, release, file, stores, admin } = await setUp();
  await sync();
  await release();
  await expect.poll(() => stores.areAtRest()).toBe(true);
  expect(file()).toContain("status: todo");

  const views = await viewsAroundRebuild(stores, admin, [repository]);
  expect(views.live["sources.items"]).toEqual([expect.stringContaining("in-progress")]);
  expect(differences(views)).toEqual([]);

  const ask = admin.ask.bind(admin);
  vi.spyOn(admin, "ask").mockImplementation(async (method, request) => {
    if (method === "AdminService/Rebuild") await sync();
    return ask(method, request);
  });
  expect(differences(await viewsAroundRebuild(stores, admin, [repository]))).toContainEqual({
    kind: "view differs",
    detail: expect.stringMatching(/^The run was not at rest, since .*sources\.\w+.* grew: sources\.items has/),
  });
});
