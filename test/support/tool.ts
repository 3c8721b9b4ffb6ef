import { join } from "node:path";
import { obtainProgram } from "../../deploy/local/programs/obtain-program.js";
import type { Program } from "../../deploy/local/programs/program.js";

/**
 * The path of a program that only tests need, which is fetched if need be. If it cannot be had, this throws where CI
 * is set, and elsewhere prints the reason and gives undefined.
 *
 * @param companions Programs that must lie beside it.
 * @example
 * const helm = await findTool("helm", "version", { conda: "kubernetes-helm" });
 * test.skipIf(!helm)("the chart renders", ...);
 */
export async function findTool(
  name: string,
  versionFlag: string,
  packages: Program["packages"],
  companions: readonly string[] = [],
): Promise<string | undefined> {
  const program: Program = {
    title: name,
    key: name,
    executables: [name, ...companions],
    versionFlag,
    accepts: () => true,
    defaultFolders: ["/usr/local/bin", "/opt/homebrew/bin"],
    packages,
  };
  return findProgram(program);
}

/** As `findTool`, for a program that needs more said about it. */
export async function findProgram(program: Program): Promise<string | undefined> {
  const found = await orSkip(program.title, obtainProgram(program, { env: process.env, onProgress: console.error }));
  return found && join(found.folder, program.executables[0]);
}

/** If what some tests need cannot be had, this throws where CI is set, and elsewhere prints why and gives undefined. */
export async function orSkip<Value>(title: string, obtaining: Promise<Value>): Promise<Value | undefined> {
  try {
    return await obtaining;
  } catch (error) {
    if (process.env.CI) throw error;
    console.error(`Skipping the tests that need ${title}. ${(error as Error).message}`);
    return undefined;
  }
}
