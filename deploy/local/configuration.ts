import { readFileSync } from "node:fs";
import { parseYamlFile } from "../../libs/common/files/yaml-file.js";
import { Refusal } from "../../libs/contracts/refusal.js";
import { isOptionalService } from "../../libs/domain/services/optional-services.js";
import { type OperatorConfig, operatorConfig } from "../../libs/server/config/operator-config.js";
import { loadSettings, type Settings } from "../../libs/server/runtime/settings.js";
import { SERVICE_NAMES, type ServiceName } from "./services.js";

/** A missing file counts as empty, unless MUSTER_CONFIG names it. */
export function readOperatorConfig({ configFile }: Settings, env: NodeJS.ProcessEnv): OperatorConfig {
  let bytes = new Uint8Array();
  try {
    bytes = readFileSync(configFile);
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    const isMissing = code === "ENOENT" || code === "ENOTDIR";
    if (!isMissing || env.MUSTER_CONFIG?.trim()) {
      const problem = isMissing ? "does not exist" : `cannot be read (${code})`;
      const message = `The configuration file ${configFile} ${problem}: fix that, or point MUSTER_CONFIG at another.`;
      throw new Refusal("invalid_argument", message, { file: configFile }, { cause });
    }
  }
  return parseYamlFile(configFile, bytes, operatorConfig);
}

/** The settings that a service can have a variable of its own for, such as MUSTER_CAPTURE_NATS_URL. */
const OWN_SETTINGS = ["DATABASE_URL", "NATS_URL", "NATS_CREDENTIALS_FILE"] as const;
type OwnSetting = (typeof OWN_SETTINGS)[number];

function ownVariable(service: string, setting: OwnSetting): string {
  return `MUSTER_${service.toUpperCase().replaceAll("-", "_")}_${setting}`;
}

export function databaseVariable(service: string): string {
  return ownVariable(service, "DATABASE_URL");
}

/** Reads the settings, with a service's own variables in the place of the shared ones. */
export function serviceSettings(service: ServiceName, env: NodeJS.ProcessEnv): Settings {
  const replaced = OWN_SETTINGS.map((setting) => ({
    shared: `MUSTER_${setting}`,
    own: ownVariable(service, setting),
  })).filter(({ own }) => env[own]?.trim());
  try {
    return loadSettings({ ...env, ...Object.fromEntries(replaced.map(({ shared, own }) => [shared, env[own]])) });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const message = replaced.reduce((text, { shared, own }) => text.replace(shared, own), error.message);
    throw new Refusal(error.reason, message);
  }
}

/** Returns the URL of the external database that is configured for a service, if there is one. */
export function ownDatabaseUrl(service: ServiceName, env: NodeJS.ProcessEnv): string | undefined {
  const variable = databaseVariable(service);
  return serviceSettings(service, { MUSTER_DATABASE_URL: env.MUSTER_DATABASE_URL, [variable]: env[variable] })
    .databaseUrl;
}

/**
 * Returns the services that have a database, their own or a private one. No private server is started for optional
 * services alone, so those are left out if all the others have their own.
 */
export function servicesWithDatabase(env: NodeJS.ProcessEnv): ServiceName[] {
  const onPrivateServer = SERVICE_NAMES.filter((name) => !ownDatabaseUrl(name, env));
  const leftOut = onPrivateServer.every(isOptionalService) ? onPrivateServer : [];
  return SERVICE_NAMES.filter((name) => !leftOut.includes(name));
}
