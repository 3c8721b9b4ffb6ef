import type { LocalFile } from "../../libs/client/local-file.js";
import {
  findOptionalService,
  missingServices,
  type OptionalService,
} from "../../libs/domain/services/optional-services.js";
import { createLogger } from "../../libs/server/runtime/logger.js";
import { type RunningService, startService } from "../../libs/server/runtime/service.js";
import type { Settings } from "../../libs/server/runtime/settings.js";
import { isPermissionDenied } from "../../libs/server/sql/errors.js";
import { databaseVariable, ownDatabaseUrl, readOperatorConfig, servicesWithDatabase } from "./configuration.js";
import { inHome } from "./home/layout.js";
import { lockHome, stopOrphans } from "./home/lock.js";
import { LogWriter } from "./home/log-file.js";
import { Secrets } from "./home/secrets.js";
import { publishLocalFile, removeLocalFile, withoutSubscriber } from "./local-file.js";
import { checkPorts } from "./ports.js";
import { checkStart, portsToTake } from "./preflight.js";
import { type PrivateNats, startNats } from "./servers/nats.js";
import { type PrivatePostgres, startPostgres } from "./servers/postgres.js";
import type { ServerContext } from "./servers/private-server.js";
import { type GatewayHandle, SERVICES, type ServiceName } from "./services.js";
import { Teardown } from "./teardown.js";

interface LocalStackOptions {
  readonly env: NodeJS.ProcessEnv;
  /** The services to run beside the gateway. All of them, if left out. */
  readonly services?: readonly ServiceName[] | undefined;
  /** Called with a message for the user before a slow step. */
  onProgress(message: string): void;
  /** Cancels the start. */
  readonly signal?: AbortSignal;
}

interface LocalStack {
  readonly home: string;
  readonly local: LocalFile;
  /** The NATS URL, including the services' credentials. */
  readonly natsUrl: string;
  readonly databaseUrls: ReadonlyMap<ServiceName, string>;
  /** Drains the services, stops the private servers and frees the home. */
  stop(): Promise<void>;
}

/**
 * Runs the services in this process, on private servers unless the settings name others.
 * A start that fails leaves nothing running.
 */
export async function startLocalStack({ env, services, onProgress, signal }: LocalStackOptions): Promise<LocalStack> {
  const settings = await checkStart(env);
  const { home } = settings;
  const config = readOperatorConfig(settings, env);
  const possible = servicesWithDatabase(env);
  const goWithout = ({ name, loss }: OptionalService, problem: string): void =>
    onProgress(`The ${name} service ${problem}, so ${loss}: set ${databaseVariable(name)}.`);
  for (const service of missingServices(possible)) goWithout(service, "has no database");
  const peers = possible.filter((name) => name === "gateway" || (services?.includes(name) ?? true));
  const ownDatabases = new Map(peers.map((name) => [name, ownDatabaseUrl(name, env)]));

  const teardown = new Teardown();
  try {
    teardown.add(await lockHome(home));
    removeLocalFile(home);
    const log = new LogWriter(inHome(home, "log"));
    const logger = createLogger(settings.logLevel, log);
    teardown.add(() => log.close());
    if ((await stopOrphans(home)).length > 0) {
      onProgress("Stopped the servers that an earlier run left behind.");
      await checkPorts(portsToTake(settings));
    }

    const secrets = new Secrets(home);
    const context = { home, env, secrets, logger, onProgress, signal };
    const nats = await provideNats(settings, context, teardown);
    const databaseUrls = await provideDatabases(ownDatabases, context, teardown);

    const running = new Map<ServiceName, RunningService<unknown>>();
    for (const [name, databaseUrl] of databaseUrls) {
      signal?.throwIfAborted();
      const options = { settings, config, env, peers, databaseUrl, natsUrl: nats.url, logger };
      const service = await startService<unknown>(await SERVICES[name](), options).catch((error: Error) => {
        // A role that was set up for 0.1.0 may not be allowed to create another schema.
        const optional = findOptionalService(name);
        if (!optional || !isPermissionDenied(error)) throw error;
        goWithout(optional, `cannot create its tables (${error.message})`);
      });
      if (!service) continue;
      teardown.add(service.stop);
      running.set(name, service);
    }
    const local = await publishLocalFile(
      home,
      running.get("gateway")?.handle as GatewayHandle,
      nats.subscriber,
      secrets,
    );
    teardown.add(() => removeLocalFile(home));
    logger.info({ http_url: local.http_url, grpc_address: local.grpc_address }, "ready");
    return { home, local, natsUrl: nats.url, databaseUrls, stop: () => teardown.run() };
  } catch (error) {
    await teardown.run();
    throw error;
  }
}

async function provideNats(
  { natsUrl, natsPort }: Settings,
  context: ServerContext,
  teardown: Teardown,
): Promise<Pick<PrivateNats, "url" | "subscriber">> {
  if (natsUrl) return { url: natsUrl, subscriber: withoutSubscriber(natsUrl) };
  const nats = await startNats(natsPort, context);
  teardown.add(nats.stop);
  return nats;
}

async function provideDatabases(
  ownDatabases: ReadonlyMap<ServiceName, string | undefined>,
  context: ServerContext,
  teardown: Teardown,
): Promise<Map<ServiceName, string>> {
  let postgres: PrivatePostgres | undefined;
  const provide = async (name: ServiceName): Promise<string> => {
    if (!postgres) {
      postgres = await startPostgres(context);
      teardown.add(postgres.stop);
    }
    return postgres.provide(name);
  };
  const urls = new Map<ServiceName, string>();
  for (const [name, own] of ownDatabases) urls.set(name, own ?? (await provide(name)));
  return urls;
}
