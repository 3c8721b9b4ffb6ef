import { startProcess } from "../../../common/process.js";

/** Returns false if the program could not be started. */
export function startBrowser(url: string, env: NodeJS.ProcessEnv): boolean {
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
