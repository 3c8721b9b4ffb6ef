import { runOrThrow } from "../../../deploy/local/programs/run-program.js";
import { findSandboxTools } from "../../support/sandbox.js";
import { startStack } from "../../support/start-stack.js";
import { findTool, orSkip } from "../../support/tool.js";
import { NAMESPACE } from "./isolated-pool.js";
import { obtainAgents } from "./obtain.js";

/** Vitest's global set-up for the tests of the real agents. It fetches all that they need, while there is a network. */
export async function setup(): Promise<void> {
  const bwrap = await findTool("bwrap", "--version", { "apt-get": "bubblewrap", conda: "bubblewrap" });
  const title = "the real agent programs (test/agents)";
  const prepare = async () => {
    if (!bwrap) throw new Error("They run only in a network namespace, which bubblewrap makes.");
    await runOrThrow(bwrap, [...NAMESPACE, "true"]).catch((error) => {
      throw new Error(`They run only in a network namespace, and none can be made here: ${error.message}.`);
    });
    await (await startStack({ services: [] })).stop();
    await findSandboxTools();
    return obtainAgents();
  };
  const agents = await orSkip(title, prepare());
  if (agents) Object.assign(process.env, { TEST_BWRAP: bwrap, TEST_AGENTS: agents });
}
