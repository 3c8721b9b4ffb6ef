import { resolveConnection } from "../../../client/connection.js";
import { findRepository, fullName } from "../../../client/repository.js";
import { startProcess } from "../../../common/process.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";

export async function openBoard(invocation: Invocation<{ print: boolean }>): Promise<Report> {
  const { client, cwd, env, json, options, repoFlag, terminal } = invocation;
  const repository = await findRepository({ flag: repoFlag, env, cwd });
  const { code, expires_at } = await client.call("BoardService/CreateSignInCode", {});
  const query = repository ? `?${new URLSearchParams({ repo: fullName(repository) })}` : "";
  // Browsers do not send a URL's fragment, so the code stays out of proxies' logs.
  const url = `${resolveConnection(env).url}/${query}#code=${code}`;
  if (!json && !options.print) {
    const started = startBrowser(url, env);
    terminal.note(`${started ? "If no browser opens, open" : "Open"} this link. It works once, within 5 minutes.`);
  }
  return report({ url, expires_at }, (link) => link.url);
}

function startBrowser(url: string, env: NodeJS.ProcessEnv): boolean {
  const browser = env.BROWSER || (process.platform === "darwin" ? "open" : "xdg-open");
  const stdio = ["ignore", "ignore", "ignore"] as const;
  const { child } = startProcess(browser, [url], { env: withoutSettings(env), stdio, detached: true });
  child.unref();
  return child.pid !== undefined;
}

/** Removes Muster's variables. A browser is long-lived and starts other programs, so it must not get the token. */
function withoutSettings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith("MUSTER_")));
}
