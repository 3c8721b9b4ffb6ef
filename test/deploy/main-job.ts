import { randomBytes } from "node:crypto";
import { expect } from "vitest";
import { SERVICE_NAMES } from "../../deploy/local/services.js";
import { createClient, type MusterClient } from "../../libs/client/grpc-client.js";
import { hasEvents } from "../../libs/domain/services/optional-services.js";
import { runCli } from "../support/cli.js";
import { query } from "../support/query.js";
import type { Running } from "./machine.js";

/** The certificate of a private authority. */
interface Authority {
  cert: string;
  certFile: string;
}

/** The command line and the typed client, as an administrator would point them at a gateway's pod. */
export function clientsOf(gateway: Running, authority?: Authority) {
  const token = gateway.env.MUSTER_ADMIN_TOKEN;
  const MUSTER_URL = `${authority ? "https" : "http"}://127.0.0.1:${gateway.port(7421)}`;
  const env = { MUSTER_URL, MUSTER_TOKEN: token, NODE_EXTRA_CA_CERTS: authority?.certFile };
  const options = { address: `127.0.0.1:${gateway.port(7420)}`, token, tls: authority && { ca: authority.cert } };
  return {
    cli: (args: string[], more = {}) => runCli(args, { env: { ...env, ...more } }),
    /** The client is closed afterwards. */
    async grpc<Result>(use: (muster: MusterClient) => Promise<Result>, more = {}) {
      const muster = createClient({ ...options, retryMs: 60_000, ...more });
      return use(muster).finally(muster.close);
    },
  };
}

export type Clients = ReturnType<typeof clientsOf>;

/** Captures, claims and closes an issue in a new repository, and so uses every kind of traffic between services. */
export async function runMainJob({ cli, grpc }: Clients) {
  const repository = { owner: "acme", name: `shop-${randomBytes(4).toString("hex")}` };
  await grpc(async ({ access, admin, capture, events, tracker }) => {
    await access.createRepository(repository);
    const waiting = tracker.claimWork({ ...repository, wait: "100s" });
    const sentence = "The cart forgets its items after a login";
    const captured = await cli(["capture", sentence, "--repo", `acme/${repository.name}`]);
    expect(captured).toMatchObject({ code: 0, stderr: "" });
    const { issue, lease } = await waiting;
    const id = issue?.id;
    expect(issue?.title).toContain("cart forgets");
    await expect
      .poll(async () => JSON.stringify(await capture.findSimilar({ ...repository, text: "cart forgets items" })))
      .toContain(id);

    // More than one NATS message holds, on the way in and on the way out.
    const text = "word ".repeat(150_000);
    const large = await tracker.createIssue({
      ...repository,
      fields: { title: "Large", description: text, design: text },
    });
    expect(large.issue?.design.trim()).toBe(text.trim());

    await tracker.closeIssue({ ...repository, id, lease: lease?.id });
    for await (const { event } of events.watchEvents({ ...repository, cursor: "0" })) {
      if (event?.type === "IssueClosed") break;
    }
    expect((await admin.rebuild({})).services).toHaveLength(SERVICE_NAMES.filter(hasEvents).length);
    expect((await tracker.getIssue({ ...repository, id })).issue?.status).toBe("closed");
  });
  await expectHealthy({ cli, grpc });
  return repository;
}

export async function expectHealthy({ grpc }: Clients) {
  const healthy = SERVICE_NAMES.map((name) => ({ name, ready: true, outbox_lag: 0, problems: [] }));
  await grpc(({ admin }) =>
    expect.poll(async () => (await admin.getStatus({})).services, { timeout: 90_000 }).toMatchObject(healthy),
  );
}

/** Tries each service's credentials on every database of its server. */
export async function expectSeparateDatabases(services: Record<string, Running>) {
  const urls = SERVICE_NAMES.map((name) => services[name].env.MUSTER_DATABASE_URL);
  for (const url of urls) {
    const rights = "rolsuper or rolcreaterole or rolcreatedb or rolreplication as mighty";
    expect(await query(url, `select ${rights} from pg_roles where rolname = user`)).toEqual([{ mighty: false }]);
    const others = await query(url, "select datname from pg_database where datname <> current_database()");
    expect(others.length).toBeGreaterThanOrEqual(urls.length);
    for (const { datname } of others) {
      const elsewhere = Object.assign(new URL(url), { pathname: datname }).href;
      await expect(query(elsewhere, "select 1")).rejects.toMatchObject({ code: "28000" });
    }
  }
  expect(new Set(urls.map((url) => new URL(url).password)).size).toBe(urls.length);
}
