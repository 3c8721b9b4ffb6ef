import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_ROOT } from "./cli.js";
import { findProgram } from "./tool.js";

/** The LTS line of Node that the image is based on. */
export const LTS_MAJOR = Number(/=node:(\d+)/.exec(readFileSync(join(PROJECT_ROOT, "deploy/Dockerfile"), "utf8"))?.[1]);

/** The path of that release's `node`, with `npm` next to it. */
export const ltsNode = await findProgram({
  title: `Node ${LTS_MAJOR}`,
  key: "node",
  executables: ["node"],
  versionFlag: "--version",
  accepts: (major) => major === LTS_MAJOR,
  defaultFolders: [],
  packages: { conda: `nodejs=${LTS_MAJOR}` },
});
