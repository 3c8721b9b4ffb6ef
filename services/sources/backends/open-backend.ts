import { dirname, resolve } from "node:path";
import type { SourceConfig } from "../../../libs/server/config/sources.js";
import type { Credential } from "../../../libs/server/forge-api/credential.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import { type Backend, type BackendContext, SourceError } from "./backend.js";
import { beadsBackend } from "./beads.js";
import { giteaBackend } from "./gitea.js";
import { githubBoardBackend } from "./github/board.js";
import { githubRepositoryBackend } from "./github/repository.js";
import { linearBackend } from "./linear/backend.js";
import { markdownBackend } from "./markdown/backend.js";

/** @param credentials The applications that have signed in, by source. */
export function openBackend(
  source: string,
  config: SourceConfig,
  service: ServiceContext,
  credentials: Map<string, Credential>,
): Backend {
  const [{ configFile }, { sources }] = [service.settings, service.config];
  const context: BackendContext = {
    source,
    signal: service.closing,
    token(variable) {
      const token = service.env[variable]?.trim();
      if (token) return token;
      throw new SourceError(`${variable} is not set: give the server that variable, with a token for the source`);
    },
    keep(create) {
      const credential = credentials.get(source) ?? create();
      credentials.set(source, credential);
      return credential;
    },
    sourceFor: (place) =>
      Object.entries(sources).find(([, other]) => other.kind === config.kind && reads(other, config, place))?.[0],
  };
  switch (config.kind) {
    case "markdown":
      return markdownBackend({ ...config, path: resolve(dirname(configFile), config.path) }, context);
    case "beads":
      return beadsBackend({ ...config, path: resolve(dirname(configFile), config.path) }, context);
    case "gitea":
      return giteaBackend(config, context);
    case "github":
      return config.repo ? githubRepositoryBackend(config, config.repo, context) : githubBoardBackend(config, context);
    case "linear":
      return linearBackend(config, context);
  }
}

function reads(other: SourceConfig, own: SourceConfig, place: string): boolean {
  if (!("url" in other && "url" in own) || other.url !== own.url) return false;
  return (other.kind === "linear" ? other.team : other.repo)?.toLowerCase() === place.toLowerCase();
}
