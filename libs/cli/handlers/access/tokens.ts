import type { TokenInfo } from "../../../contracts/index.js";
import { Refusal } from "../../../contracts/refusal.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { textOrStdin } from "../../io/read-input.js";
import { type PageOptions, page } from "../../options/common.js";
import type { Style } from "../../terminal/style.js";
import { table } from "../../terminal/table.js";
import { localTime, nextPage } from "../../views/text.js";

type CreateOptions = Readonly<{ ttl?: string; only: string[]; role?: string; note?: string }>;

export async function createToken(invocation: Invocation<CreateOptions>): Promise<Report> {
  const { args, client, terminal, json, repoFlag } = invocation;
  const { only, ...rest } = invocation.options;
  const answer = await client.call("AccessService/CreateToken", { account: args[0], repositories: only, ...rest });
  const id = answer.info?.id;
  if (answer.token === "") {
    const message = `The token was made, but its secret was lost with the connection: run \`muster token revoke ${id}\` and make another.`;
    throw new Refusal("unavailable", message);
  }
  if (!json) {
    terminal.note(`Made the token ${id} for ${answer.info?.account}. Keep it now, as it is not shown again.`);
    if (repoFlag !== undefined && only.length === 0) terminal.warn("--repo does not narrow a token. --only does.");
  }
  return report(answer, ({ token }) => token);
}

export async function listTokens({ args, client, options }: Invocation<PageOptions>): Promise<Report> {
  const answer = await client.call("AccessService/ListTokens", { account: args[0], ...page(options) });
  return report(answer, ({ tokens, next_page_token }, style) =>
    tokens.length === 0
      ? "No tokens. Make one with `muster token create ACCOUNT`."
      : [tokenTable(tokens, style), nextPage(next_page_token, style)],
  );
}

export async function revokeToken({ args, client }: Invocation): Promise<Report> {
  const answer = await client.call("AccessService/RevokeToken", { token: await textOrStdin(args[0]) });
  return report(answer, ({ info }, style) => info && `Revoked the token ${style.id(info.id)} of ${info.account}.`);
}

export function tokenTable(tokens: readonly TokenInfo[], style: Style): string[] {
  const rows = tokens.map((token) => [
    style.id(token.id),
    token.account,
    localTime(token.created_at),
    token.revoked_at ? style.red("revoked") : localTime(token.expires_at) || "never",
    token.role,
    token.repositories.join(", "),
    token.note,
  ]);
  return table(rows, style, { headings: ["TOKEN", "ACCOUNT", "CREATED", "ENDS", "AT MOST", "ONLY IN", "NOTE"] });
}
