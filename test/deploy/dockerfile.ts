import { cpSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { runOrThrow } from "../../deploy/local/programs/run-program.js";
import { downloadEnv } from "../support/cli.js";
import { ltsNode } from "../support/lts-node.js";

/** A stage of a build. */
export interface Image {
  /** Stands in for `/`. */
  root: string;
  workdir: string;
  env: Record<string, string>;
  ports: number[];
  user: string;
  entrypoint: string[];
}

const linesOf = (path: string) =>
  readFileSync(path, "utf8")
    .split("\n")
    .filter((line) => line.trim() && !line.startsWith("#"));

/** The last stage and those that it copies from, as BuildKit chooses them. */
function neededLines(dockerfile: string): string[] {
  const stages = linesOf(dockerfile)
    .join("\n")
    .split(/\n(?=FROM )/);
  const last = stages.at(-1) as string;
  const isNeeded = (stage: string) => stage === last || last.includes(`--from=${/^FROM .* AS (.+)/.exec(stage)?.[1]} `);
  return stages.filter(isNeeded).flatMap((stage) => stage.split("\n"));
}

/**
 * Carries out a Dockerfile's steps without a container engine. Each stage is an empty folder under `folder`, and
 * conda-forge's Node stands in for the base image. An instruction that it does not know is an error.
 */
export async function runDockerfile(dockerfile: string, project: string, folder: string): Promise<Image> {
  const context = join(folder, "context");
  const [everything, ...exceptions] = linesOf(join(project, ".dockerignore"));
  if (everything !== "*") throw new Error(".dockerignore must begin by leaving out everything");
  for (const path of exceptions.map((line) => line.slice(1))) copy(join(project, path), join(context, path));

  const stages = new Map<string, Image>();
  let stage = {} as Image;
  for (const line of neededLines(join(project, dockerfile))) {
    const [instruction, ...words] = line.split(" ");
    const rest = words.join(" ");
    const here = (path: string) => join(stage.root, resolve(stage.workdir, path));
    if (instruction === "FROM") {
      stage = {
        root: join(folder, `stage-${stages.size}`),
        workdir: "/",
        env: {},
        ports: [],
        user: "0",
        entrypoint: [],
      };
      stages.set(words[2] ?? "", stage);
    } else if (instruction === "WORKDIR") {
      stage.workdir = rest;
      mkdirSync(here("."), { recursive: true });
    } else if (instruction === "COPY") {
      const from = /^--from=(.+)/.exec(words[0])?.[1];
      const source = from ? (stages.get(from) as Image).root : context;
      for (const path of words.slice(from ? 1 : 0, -1).map((word) => join(source, word))) {
        const target = here(words.at(-1) as string);
        copy(path, statSync(path).isFile() && rest.endsWith("/") ? join(target, basename(path)) : target);
      }
    } else if (instruction === "RUN") {
      // What npm has fetched for the project need not be fetched again.
      const PATH = dirname(ltsNode) + delimiter + process.env.PATH;
      const env = { ...downloadEnv(), PATH, NODE_ENV: undefined, npm_config_prefer_offline: "true", ...stage.env };
      await runOrThrow("sh", ["-c", rest], { cwd: here("."), env });
    } else if (instruction === "ENV")
      Object.assign(stage.env, Object.fromEntries(words.map((word) => word.split("="))));
    else if (instruction === "EXPOSE") stage.ports = words.map(Number);
    else if (instruction === "USER") stage.user = rest;
    else if (instruction === "ENTRYPOINT")
      stage.entrypoint = JSON.parse(rest).map((word) => word.replace(/^\//, `${stage.root}/`));
    else if (instruction !== "ARG") throw new Error(`no way to carry out: ${line}`);
  }
  return stage;
}

function copy(from: string, to: string): void {
  cpSync(from, to, { recursive: true, verbatimSymlinks: true });
}
