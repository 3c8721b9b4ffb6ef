import { dirname, resolve } from "node:path";
import type { SourceConfig } from "../../../libs/server/config/sources.js";
import { type Backend, SourceError, type Surroundings } from "../backend.js";
import { beadsBackend } from "./beads.js";
import { giteaBackend } from "./gitea.js";
import { githubBoardBackend } from "./github/board.js";
import { githubRepositoryBackend } from "./github/repository.js";
import { linearBackend } from "./linear/backend.js";
import { markdownBackend } from "./markdown/backend.js";

export interface Setup {
  readonly sources: Readonly<Record<string, SourceConfig>>;
  /** A relative path starts at this file's folder. */
  readonly configFile: string;
  readonly env: NodeJS.ProcessEnv;
  readonly signal: AbortSignal;
}

export function openBackend(
  source: string,
  config: SourceConfig,
  { sources, configFile, env, signal }: Setup,
): Backend {
  const around: Surroundings = {
    source,
    signal,
    token(variable) {
      const token = env[variable]?.trim();
      if (token) return token;
      throw new SourceError(`${variable} is not set: give the server that variable, with a token for the source`);
    },
    sourceFor: (place) =>
      Object.entries(sources).find(([, other]) => other.kind === config.kind && reads(other, config, place))?.[0],
  };
  switch (config.kind) {
    case "markdown":
      return markdownBackend({ ...config, path: resolve(dirname(configFile), config.path) }, around);
    case "beads":
      return beadsBackend({ ...config, path: resolve(dirname(configFile), config.path) }, around);
    case "gitea":
      return giteaBackend(config, around);
    case "github":
      return config.repo ? githubRepositoryBackend(config, config.repo, around) : githubBoardBackend(config, around);
    case "linear":
      return linearBackend(config, around);
  }
}

function reads(other: SourceConfig, own: SourceConfig, place: string): boolean {
  if (!("url" in other && "url" in own) || other.url !== own.url) return false;
  return (other.kind === "linear" ? other.team : other.repo)?.toLowerCase() === place.toLowerCase();
}
