import { randomUUID } from "node:crypto";
import { Teardown } from "../../deploy/local/teardown.js";
import { startOutside } from "../support/outside.js";
import { Caller } from "./caller.js";
import { Client, type Repository, type ReviewWorkspace } from "./client.js";
import { type Deployment, type DeploymentOptions, deploy } from "./deployment.js";
import { comeToRest, readFinalState, viewsAroundRebuild } from "./final-state.js";
import { type History, type Operation, READ } from "./history.js";
import { keepLeases } from "./keeper.js";
import { eventually } from "./patience.js";
import { Random } from "./random.js";
import { type Fault, planFaults } from "./schedule.js";
import { Stores } from "./stores.js";
import { Subscriber } from "./subscriber.js";
import { FLEET, startWorkers, type Workers } from "./workers.js";

export interface RunOptions extends DeploymentOptions {
  readonly seed: number;
  readonly faults: number;
  /** `partition` needs `hasHosts`, and `kill worker` needs `hasWorkers`. */
  readonly kinds: readonly Fault["kind"][];
  readonly hasWorkers?: boolean;
  readonly clients: number;
  readonly paceMs: number;
  /** No round of faults starts after this long. */
  readonly limitMs: number;
  say?(line: string): void;
}

export interface Run {
  readonly injected: readonly Fault[];
  readonly history: History;
}

const REPOSITORIES: readonly Repository[] = ["shop", "api", "docs"].map((name) => ({ owner: "acme", name }));
const ACCOUNTS = 4;
/** So many writes are acknowledged between two rounds, so that every fault meets a system that is at work. */
const WRITES_BETWEEN_ROUNDS = 20;

/**
 * Loads a deployment, breaks it, lets it come to rest, and gives what there is to check. Nothing is left running.
 *
 * @param teardown Lets the caller clean up early, when it is interrupted.
 */
export async function runFaults(options: RunOptions, teardown = new Teardown()): Promise<Run> {
  const { seed, paceMs } = options;
  try {
    const outside = await startOutside(options.folder, REPOSITORIES);
    teardown.add(outside.stop);
    const deployment = await deploy(options, outside.env, teardown);
    const subscriber = new Subscriber(deployment.servers.subscriber);
    teardown.add(() => subscriber.stop());
    const admin = new Caller(deployment, deployment.adminToken, new Random(seed, "admin"));
    const repositories = options.hasWorkers ? [...REPOSITORIES, FLEET] : REPOSITORIES;
    const tokens = await setUp(admin, repositories);
    const callerOf = (name: string) => new Caller(deployment, tokens[0] as string, new Random(seed, name));
    const workers = options.hasWorkers
      ? await startWorkers(options, deployment, callerOf("fleet"), teardown)
      : undefined;

    const ending = new AbortController();
    const issues = new Map(REPOSITORIES.map((repository) => [repository, []]));
    const place: ReviewWorkspace = {
      issues,
      operations: [],
      outside,
      threads: new Map(),
      paceMs,
      ending: ending.signal,
    };
    const clients = Array.from({ length: options.clients }, (_, index) => {
      const caller = new Caller(deployment, tokens[index % ACCOUNTS] as string, new Random(seed, `retries ${index}`));
      return new Client(caller, new Random(seed, `c${index}`), place).run(index);
    });
    const heartbeats = keepLeases(callerOf("keeper"), REPOSITORIES[0] as Repository, place);
    const load = Promise.all([...clients, heartbeats, workers?.feed(place)]);
    // A failure is thrown below, after the faults and with the teardown.
    load.catch(() => {});
    const injected = await injectFaults(deployment, workers, place.operations, options).finally(() => {
      ending.abort();
      return load;
    });

    options.say?.("Waiting for leases, followers and the subscriber.");
    const stores = new Stores(deployment);
    await comeToRest(stores, admin, REPOSITORIES);
    await eventually(async () => hasAll(subscriber, await stores.heads()));
    const recorded = {
      operations: place.operations,
      heartbeats: await heartbeats,
      fleet: workers && { repository: `${FLEET.owner}/${FLEET.name}`, commits: workers.commits() },
      stalls: await stores.stalls(),
      log: await stores.log(),
      readings: structuredClone(subscriber.readings),
      ...(await readFinalState(admin, place, repositories)),
    };
    options.say?.("Rebuilding every view.");
    const views = await viewsAroundRebuild(stores, admin, REPOSITORIES);
    return { injected, history: { ...recorded, views, crashes: deployment.crashes } };
  } finally {
    await teardown.run();
  }
}

/** Makes the repositories, and gives the tokens of the accounts that the clients share. */
async function setUp(admin: Caller, repositories: readonly Repository[]): Promise<string[]> {
  const write = (method: string, request: object) =>
    admin.ask(`AccessService/${method}`, { ...request, request_id: randomUUID() });
  for (const repository of repositories) await write("CreateRepository", repository);
  const tokens: string[] = [];
  for (const account of Array.from({ length: ACCOUNTS }, (_, index) => `agent-${index}`)) {
    await write("CreateAccount", { name: account });
    for (const repository of repositories) await write("AddMember", { ...repository, account, role: "write" });
    tokens.push((await write("CreateToken", { account })).token);
  }
  return tokens;
}

async function injectFaults(
  deployment: Deployment,
  workers: Workers | undefined,
  operations: readonly Operation[],
  { seed, faults, kinds, limitMs, say }: RunOptions,
): Promise<Fault[]> {
  const deadline = Date.now() + limitMs;
  const injected: Fault[] = [];
  const writesGoOn = (): Promise<boolean> => {
    const start = operations.length;
    return eventually(
      () =>
        operations.slice(start).filter(({ answer, method }) => answer && method !== READ).length >=
        WRITES_BETWEEN_ROUNDS,
    );
  };
  for (const round of planFaults(seed, faults, [...deployment.databaseUrls.keys()], kinds)) {
    if (!(await writesGoOn()) || Date.now() > deadline) break;
    injected.push(...round);
    const names = round.map(({ kind, target }) => (kind.includes(target) ? kind : `${kind} (${target})`));
    say?.(`${injected.length}/${faults} after ${operations.length} calls: ${names.join(", ")}`);
    // All must have ended before a failure is thrown, or one could start a server after the teardown.
    const outcomes = await Promise.allSettled(round.map((fault) => deployment.inject(fault, workers?.replicas)));
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  }
  return injected;
}

function hasAll({ readings }: Subscriber, heads: ReadonlyMap<string, number>): boolean {
  const reading = readings.at(-1) ?? [];
  return [...heads].every(([name, head]) =>
    reading.some(({ stream, position }) => stream === name && position === head),
  );
}
