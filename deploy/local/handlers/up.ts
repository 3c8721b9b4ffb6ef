import type { Invocation } from "../../../libs/cli/framework/invocation.js";
import type { Report } from "../../../libs/cli/framework/report.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { startTelemetry } from "../../../libs/server/telemetry/start.js";
import { type StartListener, startDetached, waitingParent } from "./detach.js";
import { listenForStop } from "./stop-signal.js";
import { welcome } from "./welcome.js";

/** Runs the local stack until it is told to stop. With `--detach`, starts it in a background process instead. */
export async function up(invocation: Invocation<{ detach: boolean }>): Promise<Report | undefined> {
  const { options, env, terminal, json } = invocation;
  if (options.detach) {
    const { local, started } = await startDetached(env, terminal.note);
    return welcome(local, started ? "detached" : "already", env);
  }
  await runStack(
    env,
    waitingParent(env) ?? {
      onProgress: terminal.note,
      refused: async () => {},
      async ready(local) {
        const { value, text } = welcome(local, "attached", env);
        // Keep serving even if the reader of stdout has exited, as `head` does.
        await (json ? terminal.writeJson(value) : terminal.write(text(terminal.style))).catch(() => {});
      },
    },
  );
  return undefined;
}

async function runStack(env: NodeJS.ProcessEnv, listener: StartListener): Promise<void> {
  const { signal, requested } = listenForStop();
  const stopTelemetry = await startTelemetry("muster", env);
  try {
    const { startLocalStack } = await import("../local-stack.js");
    const stack = await startLocalStack({ env, onProgress: listener.onProgress, signal });
    await listener.ready(stack.local);
    await requested;
    await stack.stop();
    listener.onProgress("Muster has stopped.");
  } catch (error) {
    const failure = signal.aborted && (error as Error).name === "AbortError" ? stoppedEarly() : (error as Error);
    await listener.refused(failure);
    throw failure;
  } finally {
    await stopTelemetry().catch((error: Error) =>
      listener.onProgress(`The last telemetry was not sent (${error.message}).`),
    );
  }
}

function stoppedEarly(): Refusal {
  return new Refusal("unavailable", 'Muster was stopped before it was ready: run "muster up" to start it.');
}
