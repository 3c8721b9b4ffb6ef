import type { Logger } from "pino";
import type { Invocation } from "../../../libs/cli/framework/invocation.js";
import { UsageError } from "../../../libs/cli/framework/usage-error.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { createLogger } from "../../../libs/server/runtime/logger.js";
import { type RunningService, startService } from "../../../libs/server/runtime/service.js";
import { loadSettings } from "../../../libs/server/runtime/settings.js";
import { startTelemetry } from "../../../libs/server/telemetry/start.js";
import { databaseVariable, ownDatabaseUrl, readOperatorConfig } from "../configuration.js";
import { HomeInUse, lockHome } from "../home/lock.js";
import { Secrets } from "../home/secrets.js";
import { checkHomeUsable } from "../home/usable.js";
import { publishLocalFile, removeLocalFile, withoutSubscriber } from "../local-file.js";
import { checkPorts, gatewayPorts, httpPort } from "../ports.js";
import { serveProbes } from "../probes.js";
import { type GatewayHandle, SERVICE_NAMES, SERVICES } from "../services.js";
import { Teardown } from "../teardown.js";
import { listenForStop } from "./stop-signal.js";

/** Runs one service on the operator's servers until it is told to stop. */
export async function serve({ args: [typed = ""], env, json, terminal }: Invocation): Promise<void> {
  const name = SERVICE_NAMES.find((known) => known === typed);
  if (!name) throw new UsageError(`There is no service ${quote(typed)}: choose one of ${SERVICE_NAMES.join(", ")}.`);
  const settings = loadSettings(env);
  const databaseUrl = ownDatabaseUrl(name, env) ?? missing(`MUSTER_DATABASE_URL or ${databaseVariable(name)}`);
  const natsUrl = settings.natsUrl ?? missing("MUSTER_NATS_URL");
  const announces = name === "gateway" && Boolean(env.MUSTER_HOME);
  if (announces) checkHomeUsable(settings.home);
  const config = readOperatorConfig(settings, env);
  await checkPorts(name === "gateway" ? gatewayPorts(settings) : [httpPort(settings)]);

  const stopRequest = listenForStop();
  const logger = createLogger(settings.logLevel);
  const teardown = new Teardown();
  try {
    const stopTelemetry = await startTelemetry(`muster-${name}`, env);
    teardown.add(() =>
      stopTelemetry().catch((err: unknown) => logger.warn({ err }, "the last telemetry was not sent")),
    );
    let service: RunningService<unknown> | undefined;
    // `/healthz` answers before the service starts, so that a long migration is not mistaken for a hang.
    const probes = name === "gateway" ? undefined : await serveProbes(settings, () => service?.health);
    if (probes) teardown.add(probes.close);
    const options = { settings, config, env, peers: SERVICE_NAMES, databaseUrl, natsUrl, logger };
    service = await startService<unknown>(await SERVICES[name](), options);
    teardown.add(service.stop);

    const gateway = service.handle as GatewayHandle;
    if (announces) await announceIfFirst(settings.home, gateway, natsUrl, teardown, logger);
    const addresses = probes
      ? { http_url: probes.url }
      : { http_url: gateway.httpUrl, grpc_address: gateway.grpcAddress };
    logger.info({ service: name, ...addresses }, "ready");
    if (json) await terminal.writeJson({ service: name, ...addresses, pid: process.pid }).catch(() => {});
    await stopRequest.requested;
    logger.info({ service: name }, "draining");
  } finally {
    await teardown.run();
  }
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
