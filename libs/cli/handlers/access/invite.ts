import { resolveConnection } from "../../../client/connection.js";
import { fullName } from "../../../client/repository.js";
import { isLoopbackUrl } from "../../../common/text/loopback.js";
import { Refusal } from "../../../contracts/refusal.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { localTime } from "../../views/text.js";

export async function invite(invocation: Invocation<{ role?: string; ttl?: string }>): Promise<Report> {
  const { args, client, env, json, options, repository, terminal } = invocation;
  const where = options.role ? await repository() : undefined;
  const answer = await client.call("AccessService/CreateInvitation", { ...where, account: args[0], ...options });
  const { code, expires_at, created, rights, public_url } = answer;
  if (!code) throw new Refusal("unavailable", "The link was lost on its way here: run the command again.");
  const query = where ? `?${new URLSearchParams({ repo: fullName(where) })}` : "";
  const url = `${public_url || resolveConnection(env).url}/${query}#invitation=${code}`;
  const account = answer.account?.name ?? "";
  if (!json) {
    const holder = `the ${created ? "new" : "existing"} account ${account} (${rights})`;
    terminal.note(`This link signs in as ${holder}. It works once, until ${localTime(expires_at)}.`);
  }
  if (isLoopbackUrl(url))
    terminal.warn(
      "The link works only on this machine: for others, set MUSTER_HOST and MUSTER_PUBLIC_URL on the server.",
    );
  return report({ url, expires_at, account, created, rights }, (link) => link.url);
}
