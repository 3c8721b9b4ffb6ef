import { resolveConnection } from "../../../client/connection.js";
import { isLoopbackUrl } from "../../../common/text/loopback.js";
import { Refusal } from "../../../contracts/refusal.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { localTime } from "../../views/text.js";
import { currentRepository } from "../current-repository.js";
import { warnIfArchived } from "./warn-if-archived.js";

export async function invite(invocation: Invocation<{ role?: string; ttl?: string }>): Promise<Report> {
  const { args, client, env, json, options, repository, terminal } = invocation;
  const where = options.role ? await repository() : undefined;
  const current = where && (await currentRepository(invocation));
  const answer = await client.call("AccessService/CreateInvitation", { ...where, account: args[0], ...options });
  const { code, expires_at, created, rights, public_url } = answer;
  if (!code) throw new Refusal("unavailable", "The link was lost on its way here: run the command again.");
  const query = current ? `?${new URLSearchParams({ repo: current.full_name })}` : "";
  const url = `${public_url || resolveConnection(env).url}/${query}#invitation=${code}`;
  const account = answer.account?.name ?? "";
  if (!json) {
    const holder = `the ${created ? "new" : "existing"} account ${account} (${rights})`;
    terminal.note(`This link signs in as ${holder}. It works once, until ${localTime(expires_at)}.`);
  }
  if (current) warnIfArchived(invocation, current);
  if (isLoopbackUrl(url))
    terminal.warn(
      "The link works only on this machine: for others, set MUSTER_HOST and MUSTER_PUBLIC_URL on the server.",
    );
  return report({ url, expires_at, account, created, rights }, (link) => link.url);
}
