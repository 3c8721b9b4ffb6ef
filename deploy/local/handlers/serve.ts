import type { Logger } from "pino";
import type { Invocation } from "../../../libs/cli/framework/invocation.js";
import { UsageError } from "../../../libs/cli/framework/usage-error.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { missingServices } from "../../../libs/domain/services/optional-services.js";
import { createLogger } from "../../../libs/server/runtime/logger.js";
import { type RunningService, startService } from "../../../libs/server/runtime/service.js";
import type { Settings } from "../../../libs/server/runtime/settings.js";
import { startTelemetry } from "../../../libs/server/telemetry/start.js";
import { databaseVariable, readOperatorConfig, serviceSettings, servicesWithDatabase } from "../configuration.js";
import { HomeInUse, lockHome } from "../home/lock.js";
import { Secrets } from "../home/secrets.js";
import { checkHomeUsable } from "../home/usable.js";
import { publishLocalFile, removeLocalFile, withoutSubscriber } from "../local-file.js";
import { checkPorts, gatewayPorts, httpPort } from "../ports.js";
import { serveProbes } from "../probes.js";
import { type GatewayHandle, SERVICE_NAMES, SERVICES, type ServiceName } from "../services.js";
import { Teardown } from "../teardown.js";
import { listenForStop } from "./stop-signal.js";

/** Runs one service, or all in this process, on the operator's servers until it is told to stop. */
export async function serve({ args: [typed = ""], env, json, terminal }: Invocation): Promise<void> {
  const isAll = typed === "all";
  const names = isAll ? servicesWithDatabase(env) : SERVICE_NAMES.filter((known) => known === typed);
  const members = names.map((name) => optionsOf(name, env));
  // The gateway starts last, and its ports serve the whole process.
  const last = members.at(-1);
  if (!last)
    throw new UsageError(`There is no service ${quote(typed)}: choose all, or one of ${SERVICE_NAMES.join(", ")}.`);
  const { settings, natsUrl } = last;
  const hasGateway = last.name === "gateway";
  const announces = hasGateway && Boolean(env.MUSTER_HOME);
  if (announces) checkHomeUsable(settings.home);
  const config = readOperatorConfig(settings, env);
  await checkPorts(hasGateway ? gatewayPorts(settings) : [httpPort(settings)]);

  const stopRequest = listenForStop();
  const logger = createLogger(settings.logLevel);
  const teardown = new Teardown();
  try {
    const stopTelemetry = await startTelemetry(isAll ? "muster" : `muster-${typed}`, env);
    teardown.add(() =>
      stopTelemetry().catch((err: unknown) => logger.warn({ err }, "the last telemetry was not sent")),
    );
    let service: RunningService<unknown> | undefined;
    // `/healthz` answers before the service starts, so that a long migration is not mistaken for a hang.
    const probes = hasGateway ? undefined : await serveProbes(settings, () => service?.health);
    if (probes) teardown.add(probes.close);
    const peers = isAll ? names : SERVICE_NAMES;
    for (const { name, loss } of missingServices(peers))
      logger.warn({ service: name }, `has no database, so ${loss}: set ${databaseVariable(name)}`);
    for (const { name, ...own } of members) {
      service = await startService<unknown>(await SERVICES[name](), { ...own, config, env, peers, logger });
      teardown.add(service.stop);
    }

    const gateway = service?.handle as GatewayHandle;
    if (announces) await announceIfFirst(settings.home, gateway, natsUrl, teardown, logger);
    const addresses = probes
      ? { http_url: probes.url }
      : { http_url: gateway.httpUrl, grpc_address: gateway.grpcAddress };
    logger.info({ service: typed, ...addresses }, "ready");
    if (json) await terminal.writeJson({ service: typed, ...addresses, pid: process.pid }).catch(() => {});
    await stopRequest.requested;
    logger.info({ service: typed }, "draining");
  } finally {
    await teardown.run();
  }
}

function optionsOf(
  name: ServiceName,
  env: NodeJS.ProcessEnv,
): { name: ServiceName; settings: Settings; databaseUrl: string; natsUrl: string } {
  const settings = serviceSettings(name, env);
  const databaseUrl = settings.databaseUrl ?? missing(`MUSTER_DATABASE_URL or ${databaseVariable(name)}`);
  return { name, settings, databaseUrl, natsUrl: settings.natsUrl ?? missing("MUSTER_NATS_URL") };
}

function missing(setting: string): never {
  const message = `"muster serve" runs on servers of your own: set ${setting}, or use "muster up" for private ones.`;
  throw new Refusal("invalid_argument", message);
}

/** Replicas may share a home. Only the first one writes `local.json`. */
async function announceIfFirst(
  home: string,
  gateway: GatewayHandle,
  natsUrl: string,
  teardown: Teardown,
  logger: Logger,
): Promise<void> {
  try {
    teardown.add(await lockHome(home));
  } catch (error) {
    if (!(error instanceof HomeInUse)) throw error;
    return logger.info({ home, holder: error.pid }, "another process keeps local.json");
  }
  await publishLocalFile(home, gateway, withoutSubscriber(natsUrl), new Secrets(home));
  teardown.add(() => removeLocalFile(home));
}
