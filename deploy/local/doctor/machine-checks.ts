import { existsSync, statSync } from "node:fs";
import { localFilePath } from "../../../libs/client/local-file.js";
import { musterHome } from "../../../libs/common/home.js";
import { loadSettings, type Settings } from "../../../libs/server/runtime/settings.js";
import manifest from "../../../package.json" with { type: "json" };
import { ownDatabaseUrl, readOperatorConfig, servicesWithDatabase } from "../configuration.js";
import { inHome } from "../home/layout.js";
import { homeHolder } from "../home/lock.js";
import { isRunning, recordedProcesses } from "../home/processes.js";
import { checkHomeUsable } from "../home/usable.js";
import { checkPorts } from "../ports.js";
import { portsToTake } from "../preflight.js";
import { findProgram, type SearchContext } from "../programs/find-program.js";
import { installCommand, packageSources } from "../programs/package-sources.js";
import type { Program } from "../programs/program.js";
import { NATS_PROGRAM } from "../servers/nats.js";
import { postgresAccount, postgresProgram } from "../servers/postgres-program.js";
import { SERVICE_NAMES } from "../services.js";
import { type Check, type CheckResult, check } from "./check.js";

export function checkNode(version: string): Promise<Check> {
  const oldest = manifest.engines.node.replace(">=", "");
  return check("node", () =>
    version.localeCompare(oldest, "en", { numeric: true }) >= 0
      ? version
      : { status: "fail", message: `Node ${version} is too old: install ${oldest} or newer.` },
  );
}

/** Checks what `muster up` needs on this machine. */
export async function checkMachine(env: NodeJS.ProcessEnv): Promise<Check[]> {
  const home = musterHome(env);
  const basics = [
    await check("settings", () => {
      loadSettings(env);
      for (const name of SERVICE_NAMES) ownDatabaseUrl(name, env);
      return "valid";
    }),
    await check("home", () => checkHome(home)),
  ];
  if (basics.some(({ status }) => status === "fail")) return basics;
  const settings = loadSettings(env);
  return [
    ...basics,
    await check("config", () => {
      readOperatorConfig(settings, env);
      return existsSync(settings.configFile) ? settings.configFile : "no file, and none is needed";
    }),
    await check("postgresql", async () =>
      servicesWithDatabase(env).every((name) => ownDatabaseUrl(name, env))
        ? "a server of your own"
        : checkProgram(postgresProgram(home), { env, account: await postgresAccount() }),
    ),
    await check("nats-server", () => (settings.natsUrl ? "a server of your own" : checkProgram(NATS_PROGRAM, { env }))),
    await check("ports", () => checkStackPorts(settings)),
  ];
}

function checkHome(home: string): string | CheckResult {
  checkHomeUsable(home);
  const isExposed = (path: string): boolean => ((statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o077) !== 0;
  const exposed = [localFilePath(home), inHome(home, "secrets")].find(isExposed);
  if (exposed) return { status: "fail", message: `Other users can read ${exposed}: run "chmod 600" on it.` };
  if (!homeHolder(home) && recordedProcesses(home).some(isRunning)) {
    return {
      status: "warn",
      message: `A killed run left servers in ${home}: "muster up" or "muster down" stops them.`,
    };
  }
  return home;
}

export async function checkProgram(
  program: Program,
  search: SearchContext,
  fetcher = "muster up",
): Promise<string | CheckResult> {
  const found = await findProgram(program, search);
  if (found) return `${found.version} in ${found.folder}`;
  const [source] = packageSources(program, search.env);
  const install = `run "${installCommand(program, search.env)}"`;
  const advice = source ? `"${fetcher}" fetches it from ${source.title}, or ${install}` : install;
  return { status: source ? "warn" : "fail", message: `${program.title} is not installed: ${advice}.` };
}

async function checkStackPorts(settings: Settings): Promise<string> {
  if (homeHolder(settings.home)) return "held by the running stack";
  await checkPorts(portsToTake(settings));
  return "free";
}
