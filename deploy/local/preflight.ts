import { loadSettings, type Settings } from "../../libs/server/runtime/settings.js";
import { ownDatabaseUrl, readOperatorConfig } from "./configuration.js";
import { refuseHomeInUse } from "./home/lock.js";
import { isRunning, recordedProcesses } from "./home/processes.js";
import { checkHomeUsable } from "./home/usable.js";
import { checkPorts, gatewayPorts, LOOPBACK, type WantedPort } from "./ports.js";
import { SERVICE_NAMES } from "./services.js";

/** Throws if a local stack could not start, before anything is changed. Returns the stack's settings. */
export async function checkStart(env: NodeJS.ProcessEnv): Promise<Settings> {
  const settings = loadSettings(env);
  for (const name of SERVICE_NAMES) ownDatabaseUrl(name, env);
  checkHomeUsable(settings.home);
  readOperatorConfig(settings, env);
  refuseHomeInUse(settings.home);
  await checkPorts(portsToTake(settings));
  return settings;
}

/** Leaves out the NATS port if an orphaned nats-server of this home holds it, because a start stops that first. */
export function portsToTake(settings: Settings): WantedPort[] {
  const hasOrphan = recordedProcesses(settings.home).some((record) => record.kind === "nats" && isRunning(record));
  const nats = { variable: "MUSTER_NATS_PORT", host: LOOPBACK, port: settings.natsPort };
  return [...gatewayPorts(settings), ...(settings.natsUrl || hasOrphan ? [] : [nats])];
}
