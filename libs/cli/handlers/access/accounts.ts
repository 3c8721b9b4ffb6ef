import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { type PageOptions, page } from "../../options/common.js";
import { table } from "../../terminal/table.js";
import { localTime, nextPage } from "../../views/text.js";
import { tokenTable } from "./tokens.js";

export async function whoami({ client }: Invocation): Promise<Report> {
  return report(await client.call("AccessService/GetCaller", {}), ({ account, info }, style) => [
    account && `${style.id(account.name)} (${account.kind}${account.admin ? ", administrator" : ""})`,
    info && ["", tokenTable([info], style)],
  ]);
}

export async function addAccount(invocation: Invocation<{ kind?: string; admin: boolean }>): Promise<Report> {
  const { args, client, options } = invocation;
  const answer = await client.call("AccessService/CreateAccount", { name: args[0], ...options });
  return report(
    answer,
    ({ account }, style) =>
      account && [
        `Added the ${account.admin ? "administrator" : account.kind} ${style.id(account.name)}.`,
        style.dim(`Next: muster member add ${account.name} --role write, and muster token create ${account.name}`),
      ],
  );
}

export async function listAccounts({ client, options }: Invocation<PageOptions>): Promise<Report> {
  const answer = await client.call("AccessService/ListAccounts", page(options));
  return report(answer, ({ accounts, next_page_token }, style) => {
    const rows = accounts.map((it) => [
      style.id(it.name),
      it.disabled_at ? `${it.kind}, disabled` : it.kind,
      it.admin ? "yes" : "",
      localTime(it.created_at),
      it.email ?? "",
    ]);
    const headings = ["ACCOUNT", "KIND", "ADMIN", "CREATED", accounts.some(({ email }) => email) ? "EMAIL" : ""];
    return [table(rows, style, { headings }), nextPage(next_page_token, style)];
  });
}
