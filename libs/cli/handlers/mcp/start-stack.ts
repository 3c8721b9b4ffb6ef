import { existsSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { NoServer, resolveConnection, withLoginUrl } from "../../../client/connection.js";
import type { JsonClient } from "../../../client/json-client.js";
import { musterHome } from "../../../common/home.js";
import { startProcess } from "../../../common/process.js";
import { thisProgram } from "./this-program.js";

/** Whether `env` points at the stack under `MUSTER_HOME`, and not at another server. */
export function usesLocalStack(env: NodeJS.ProcessEnv): boolean {
  const named = withLoginUrl(env);
  return !named.MUSTER_URL?.trim() || resolveConnection({ ...named, MUSTER_TOKEN: undefined }).local === true;
}

/** Returns a client that starts the local stack when a call finds it down. The stack must have been set up before. */
export function autoStartingClient(client: JsonClient, env: NodeJS.ProcessEnv): JsonClient {
  let starting: Promise<void> | undefined;
  return {
    async call(method, request, options) {
      try {
        return await client.call(method, request, options);
      } catch (error) {
        if (!(error instanceof NoServer && usesLocalStack(env) && isSetUp(env))) throw error;
      }
      starting ??= start(env).finally(() => {
        starting = undefined;
      });
      await starting;
      return client.call(method, request, options);
    },
  };
}

/** A stack that used an external database must not be started without its address, or it would come up empty. */
function isSetUp(env: NodeJS.ProcessEnv): boolean {
  return existsSync(join(musterHome(env), env.MUSTER_DATABASE_URL ? "secrets.json" : "postgres"));
}

/** `up --detach` is safe when several agents start at once: one of them starts the stack, and the others wait. */
async function start(env: NodeJS.ProcessEnv): Promise<void> {
  const [node, script] = thisProgram();
  // `detached` lets the start finish even if the agent's client kills this process meanwhile.
  const stdio = ["ignore", "pipe", "ignore"] as const;
  const { child, exit } = startProcess(node, [script, "up", "--detach", "--json"], { env, detached: true, stdio });
  const [output, { code }] = await Promise.all([child.stdout ? text(child.stdout) : "", exit]);
  if (code === 0) return;
  const cause = output.startsWith('{"error"') ? JSON.parse(output).error.message : "run it yourself to see why.";
  throw new NoServer(`Muster is not running, and \`muster up\` failed: ${cause}`);
}
