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

export function databaseVariable(service: string): string {
  return `MUSTER_${service.toUpperCase().replaceAll("-", "_")}_DATABASE_URL`;
}

/** Returns the URL of the external database that is configured for a service, if there is one. */
export function ownDatabaseUrl(service: ServiceName, env: NodeJS.ProcessEnv): string | undefined {
  const variable = databaseVariable(service);
  const chosen = env[variable]?.trim() ? variable : "MUSTER_DATABASE_URL";
  try {
    return loadSettings({ MUSTER_DATABASE_URL: env[chosen] }).databaseUrl;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(error.reason, error.message.replace("MUSTER_DATABASE_URL", chosen));
  }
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
