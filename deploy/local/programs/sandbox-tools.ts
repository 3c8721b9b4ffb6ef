import { realpathSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { SandboxTools } from "../../../libs/checkout/sandbox/policy.js";
import { WITHOUT_SANDBOX } from "../../../libs/checkout/sandbox/sandboxes.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { type FetchContext, obtainProgram } from "./obtain-program.js";
import type { Program } from "./program.js";

function linuxProgram(name: string, executable: string, versionFlag: string): Program {
  return {
    ...{ title: name, key: executable, executables: [executable], versionFlag, accepts: () => true },
    defaultFolders: ["/usr/bin", "/usr/local/bin"],
    packages: { "apt-get": name, dnf: name, apk: name, pacman: name, conda: name },
  };
}

/** macOS has all that the sandbox needs. */
export const SANDBOX_PROGRAMS =
  process.platform === "darwin"
    ? []
    : [linuxProgram("bubblewrap", "bwrap", "--version"), linuxProgram("socat", "socat", "-V")];

/** Finds or downloads what the worker's sandbox needs. */
export async function obtainSandboxTools(context: FetchContext): Promise<SandboxTools | undefined> {
  const [paths, libraries] = [[] as string[], [] as string[]];
  for (const program of SANDBOX_PROGRAMS) {
    const { folder, env } = await obtainProgram(program, context).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      throw new Refusal(error.reason, `${error.message} ${WITHOUT_SANDBOX}`, { program: program.key });
    });
    paths.push(realpathSync(join(folder, program.executables[0])));
    libraries.push(...(env.LD_LIBRARY_PATH?.split(delimiter).map((path) => realpathSync(path)) ?? []));
  }
  const [bwrap, socat] = paths;
  return bwrap && socat ? { bwrap, socat, libraries } : undefined;
}
