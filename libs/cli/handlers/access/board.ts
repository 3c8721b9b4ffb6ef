import { resolveConnection } from "../../../client/connection.js";
import { findRepository } from "../../../client/repository.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { currentNameOf } from "../current-repository.js";
import { startBrowser } from "./start-browser.js";

export async function openBoard(invocation: Invocation<{ print: boolean }>): Promise<Report> {
  const { client, cwd, env, json, options, repoFlag, terminal } = invocation;
  const repository = await findRepository({ flag: repoFlag, env, cwd });
  const { code, expires_at, account, rights } = await client.call("BoardService/CreateSignInCode", {});
  const query = repository ? `?${new URLSearchParams({ repo: await currentNameOf(client, repository) })}` : "";
  // Browsers do not send a URL's fragment, so the code stays out of proxies' logs.
  const url = `${resolveConnection(env).url}/${query}#code=${code}`;
  // A server of version 0.1.0 does not name the account.
  const holder = account ? `${account} (${rights})` : "you";
  if (!json) terminal.note(`This link signs in as ${holder}. For somebody else, use \`muster invite\`.`);
  if (!json && !options.print) {
    const started = startBrowser(url, env);
    terminal.note(`${started ? "If no browser opens, open" : "Open"} this link. It works once, within 5 minutes.`);
  }
  return report({ url, expires_at, account, rights }, (link) => link.url);
}
