import type { ForgeConfig } from "../../../libs/server/config/forges.js";
import type { Forge } from "./forge.js";
import { gitea } from "./gitea.js";
import { github } from "./github.js";
import { gitlab } from "./gitlab.js";

const ADAPTERS = { github, gitea, forgejo: gitea, gitlab };

/** Makes no call yet. `signal` ends all calls that are under way. */
export function openForge(
  { kind, url }: Pick<ForgeConfig, "kind" | "url">,
  token: string,
  signal?: AbortSignal,
): Forge {
  return ADAPTERS[kind](url, token, signal);
}
