import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import type { Repository } from "../../../libs/checkout/git/repository.js";
import { readPolicy } from "../../../libs/checkout/review/policy.js";
import type { Sandboxes } from "../../../libs/checkout/sandbox/sandboxes.js";
import type { Terminal } from "../../../libs/cli/terminal/terminal.js";
import { findCheckoutRoot, readCheckoutSettings } from "../../../libs/client/checkout.js";
import { pinnedServer, resolveConnection } from "../../../libs/client/connection.js";
import { createJsonClient, type JsonClient } from "../../../libs/client/json-client.js";
import { fullName, type RepositoryName } from "../../../libs/client/repository.js";
import { musterHome } from "../../../libs/common/home.js";
import { maskSecrets, secretValues } from "../../../libs/common/text/secrets.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import type { RunnerSettings } from "../../../libs/domain/settings/runner-settings.js";
import { type WorkerSettings, workerSchema } from "../../../libs/domain/settings/worker-settings.js";
import { CheckFolders } from "../git/check-folders.js";
import { Upstream } from "../git/upstream.js";
import { openUserCheckout } from "../git/user-checkout.js";
import { Worktrees, workerFolder } from "../git/worktrees.js";
import { CheckSlots } from "../model/check-slots.js";
import { type Environments, splitEnvironment } from "../model/environment.js";
import { chooseRunners } from "./choose-runner.js";
import { type SandboxSetUp, startSandboxes } from "./start-sandboxes.js";

export interface WorkerOptions extends Pick<SandboxSetUp, "obtainSandboxTools"> {
  readonly repository: RepositoryName;
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly terminal: Pick<Terminal, "note" | "warn">;
  /** Variables that contain secrets, in addition to those with a secret-like name. */
  readonly withheld: readonly string[];
  /** Takes the place of `worker.runner` and of all routes. */
  readonly runner?: string | undefined;
  /** Takes the place of `worker.filter.label`. */
  readonly label?: string | undefined;
  /** True if nobody can get at the checkout, as in a container, so that every change must be pushed. */
  readonly requirePush?: boolean;
}

export type LandMode = NonNullable<WorkerSettings["land"]>;

/** The settings, clients and repositories that all of a worker's runs share. */
export interface WorkerContext extends Pick<WorkerOptions, "repository" | "terminal"> {
  /** The worker's name, which it sends as the actor of its calls. */
  readonly name: string;
  readonly account: string;
  /** The machine's name. */
  readonly host: string;
  readonly client: JsonClient;
  /** A client for the second account, which gives independent verdicts. */
  readonly reviewClient: JsonClient | undefined;
  readonly settings: WorkerSettings;
  readonly land: LandMode;
  /** The runner that `settings.runner` names. In a run's context, both are the runner that the run was given. */
  readonly runner: RunnerSettings;
  readonly runners: ReadonlyMap<string, RunnerSettings>;
  /** The worker's mirror of the remote. Its git runs with the filtered environment that models get. */
  readonly checkout: Repository;
  readonly upstream: Upstream;
  readonly worktrees: Worktrees;
  readonly checkFolders: CheckFolders;
  readonly checkSlots: CheckSlots;
  /** Whether a run waits for a base that fails the check. If not, the run ends and its work is kept. */
  readonly waitsForBase: boolean;
  readonly environments: Environments;
  /** Undefined if `worker.sandbox` is off. */
  readonly sandboxes: Sandboxes | undefined;
  /** Returns the gateway's current address, which can change when a local stack restarts. */
  url(): string;
  mask(text: string): string;
  /** The values that `mask` looks for. */
  readonly secrets: readonly string[];
}

export async function openWorkerContext(options: WorkerOptions): Promise<WorkerContext> {
  const { repository, cwd, env, terminal, withheld } = options;
  const root = findCheckoutRoot(cwd);
  if (!root) throw new Refusal("invalid_argument", `${cwd} is not in a git checkout: start the worker in one.`);
  const { worker, runners = {}, gates = {} } = await readCheckoutSettings(root);
  const settings = withOverrides(worker ?? workerSchema.parse({}), options);
  const implementers = chooseRunners(runners, settings, root, env);

  const name = env.MUSTER_ACTOR?.trim() || `worker-${hostname().split(".")[0]}-${process.pid}`;
  // A later `muster login` or `muster logout` must not move a running worker to another server.
  const serverEnv = pinnedServer(env);
  const clientWith = (token: string | undefined): JsonClient =>
    createJsonClient(() => resolveConnection({ ...serverEnv, MUSTER_TOKEN: token, MUSTER_ACTOR: name }));
  const reviewToken = env.MUSTER_REVIEW_TOKEN?.trim() ?? "";
  const [client, reviewClient] = [
    clientWith(serverEnv.MUSTER_TOKEN),
    reviewToken ? clientWith(reviewToken) : undefined,
  ];
  const account = await accountOf(client);
  const [independent] = Object.entries(gates).find(([, gate]) => gate.independent && !gate.advisory) ?? [];
  if (independent && (!reviewClient || (await accountOf(reviewClient)) === account)) {
    const advice = `set MUSTER_REVIEW_TOKEN to a token of an account other than ${account}, with the role review`;
    throw new Refusal("invalid_argument", `The gate ${independent} takes only an independent verdict: ${advice}.`);
  }

  const environments = splitEnvironment(env, {
    tokens: [resolveConnection(env).token, reviewToken],
    withheld,
    modelKeys: Object.values(runners).flatMap((entry) => ("api_key_env" in entry && entry.api_key_env) || []),
    passed: settings.pass_env,
  });
  const user = await openUserCheckout(root, env, environments);
  const folder = workerFolder(musterHome(env), user);
  const mirrorPath = join(folder, ".mirrors/main.git");
  if (!existsSync(mirrorPath)) {
    // The copy can take minutes, so a repository that the server lacks is reported first.
    await client.call("TrackerService/GetSettings", repository);
    terminal.note(`Copying the repository's history into ${dirname(mirrorPath)}. This happens once.`);
  }
  const upstream = await Upstream.open(mirrorPath, user, settings);
  const checkout = upstream.remote.mirror.repository();
  const { gates: activeGates } = await readPolicy(checkout, await upstream.fetchBase());
  for (const gate of Object.keys(gates).filter((own) => !activeGates.some(({ definition }) => definition.name === own)))
    terminal.warn(
      `The gate ${gate} reviews nothing until muster.yaml has it on ${upstream.baseBranch}: commit and push it.`,
    );
  const land = await chooseLand(settings.land, upstream, client, repository);
  if (options.requirePush && (land === "branch" || !upstream.name)) {
    const message =
      "Changes would stay in this worker's checkout: set worker.land in muster.yaml to merge or pull-request, with a remote to push to.";
    throw new Refusal("invalid_argument", message);
  }
  const url = (): string => resolveConnection(serverEnv).url;
  return {
    ...{
      repository,
      terminal,
      name,
      account,
      client,
      reviewClient,
      settings,
      checkout,
      upstream,
      environments,
    },
    runner: runnerNamed(implementers, settings.runner),
    runners: implementers,
    host: hostname(),
    land,
    worktrees: new Worktrees(folder, upstream.remote),
    checkFolders: new CheckFolders(join(folder, ".checks"), upstream.remote),
    checkSlots: new CheckSlots(1),
    waitsForBase: false,
    sandboxes: await startSandboxes(settings.sandbox, { ...options, checkout: user, musterUrl: url }),
    url,
    mask: (text) => maskSecrets(text, env, environments.secretNames),
    secrets: secretValues(env, environments.secretNames),
  };
}

/** Returns the context of a run that was given this runner. */
export function withRunner(context: WorkerContext, name: string): WorkerContext {
  return { ...context, settings: { ...context.settings, runner: name }, runner: runnerNamed(context.runners, name) };
}

function runnerNamed(runners: WorkerContext["runners"], name: string): RunnerSettings {
  const runner = runners.get(name);
  if (!runner) throw new Error(`This worker has no runner ${name}.`);
  return runner;
}

function withOverrides(settings: WorkerSettings, { runner, label }: WorkerOptions): WorkerSettings {
  return {
    ...settings,
    ...(runner !== undefined && { runner, routes: [] }),
    ...(label !== undefined && { filter: { ...settings.filter, label } }),
  };
}

async function accountOf(client: JsonClient): Promise<string> {
  return (await client.call("AccessService/GetCaller", {})).account?.name ?? "";
}

async function chooseLand(
  wanted: LandMode | undefined,
  upstream: Upstream,
  client: JsonClient,
  repository: RepositoryName,
): Promise<LandMode> {
  if (wanted === "branch" || wanted === "merge") return wanted;
  const forges = !upstream.name
    ? []
    : (await client.call("ForgeService/ListForgeRepositories", repository)).repositories;
  if (forges.length > 0) return "pull-request";
  if (!wanted) return "branch";
  const cause = !upstream.name ? "this checkout has no remote" : `the server links no forge to ${fullName(repository)}`;
  const message = `A pull request cannot be opened, because ${cause}: add one, or set worker.land in muster.yaml to branch or merge.`;
  throw new Refusal("invalid_argument", message);
}
