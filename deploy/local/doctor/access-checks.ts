import type { Invocation } from "../../../libs/cli/framework/invocation.js";
import { resolveConnection } from "../../../libs/client/connection.js";
import { findRepository, fullName } from "../../../libs/client/repository.js";
import { ignoring } from "../../../libs/contracts/refusal.js";
import { VERSION } from "../../../libs/contracts/version.js";
import { missingServices } from "../../../libs/domain/services/optional-services.js";
import { type Check, type CheckResult, check } from "./check.js";

/** Checks the server, the token and the repository, in that order, and stops at the first failure. */
export async function checkAccess(invocation: Invocation): Promise<Check[]> {
  const checks: Check[] = [];
  for (const [name, run] of Object.entries({ server, token, repository })) {
    const result = await check(name, () => run(invocation));
    checks.push(result);
    if (result.status === "fail") break;
  }
  return checks;
}

async function server({ client, env }: Invocation): Promise<string | CheckResult> {
  const { url } = resolveConnection(env);
  // A server that refuses the token is reachable. The next check reports the token.
  const status = await client.call("AdminService/GetStatus", {}).catch(ignoring("unauthenticated"));
  if (!status) return url;
  const unhealthy = status.services.filter(({ ready, problems }) => !ready || problems.length > 0);
  if (unhealthy.length > 0) {
    const message = `There are problems in ${unhealthy.map(({ name }) => name).join(", ")}: see "muster status".`;
    return { status: unhealthy.every(({ ready }) => ready) ? "warn" : "fail", message };
  }
  if (status.version !== VERSION)
    return { status: "warn", message: `${url} runs ${status.version} and this is ${VERSION}: upgrade the older one.` };
  const missing = missingServices(status.services.map(({ name }) => name));
  if (missing.length === 0) return `${url}, all services ready`;
  const losses = missing.map(({ name, loss }) => `Without the ${name} service, ${loss}.`).join(" ");
  return { status: "warn", message: `${losses} See "Optional services" in docs/operating.md.` };
}

async function token({ client }: Invocation): Promise<string> {
  const { account } = await client.call("AccessService/GetCaller", {});
  return `of the account ${account?.name}`;
}

async function repository({ client, repoFlag, env, cwd }: Invocation): Promise<string | CheckResult> {
  const chosen = await findRepository({ flag: repoFlag, env, cwd });
  if (!chosen)
    return { status: "warn", message: 'None is chosen here: run "muster init" in a checkout, or pass --repo.' };
  const name = fullName(chosen);
  const { full_name = name, archived } = (await client.call("AccessService/GetRepository", chosen)).repository ?? {};
  if (archived) return { status: "warn", message: `${full_name} is archived: "muster repo unarchive" allows writes.` };
  return full_name.toLowerCase() === name.toLowerCase() ? full_name : `${full_name}, by its former name ${name}`;
}
