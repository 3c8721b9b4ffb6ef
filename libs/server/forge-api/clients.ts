import { LRUCache } from "lru-cache";
import { type Credential, fixedCredential } from "./credential.js";
import { ForgeHttp } from "./forge-http.js";
import { githubApi } from "./github-address.js";
import type { Pause } from "./rate-limit.js";

/** A forge, and when calls to it have to stop. */
export interface ForgeServer {
  /** Its web address. */
  readonly url: string;
  readonly signal: AbortSignal;
  readonly pause?: Pause;
}

/** Without a version, GitHub answers in its default one, which it may change. */
const GITHUB_HEADERS = { accept: "application/vnd.github+json", "x-github-api-version": "2022-11-28" };
const CACHED_CHARACTERS = 16_000_000;
const HEADER_CHARACTERS = 2_000;

/** Its reads are conditional, because GitHub does not count a 304 against the rate limit. */
export function githubHttp({ url, signal, pause }: ForgeServer, credential?: Credential): ForgeHttp {
  return new ForgeHttp({
    ...{ base: githubApi(url), headers: GITHUB_HEADERS, credential, signal, pause },
    cache: new LRUCache({ maxSize: CACHED_CHARACTERS, sizeCalculation: ({ text }) => text.length + HEADER_CHARACTERS }),
    pageSize: { per_page: 100 },
    hasNextPage: (headers) => headers.get("link")?.includes('rel="next"') ?? false,
  });
}

export function giteaHttp({ url, signal, pause }: ForgeServer, token: string): ForgeHttp {
  return new ForgeHttp({
    base: url.endsWith("/api/v1") ? url : `${url}/api/v1`,
    credential: fixedCredential(`token ${token}`),
    pageSize: { limit: 50 },
    // Gitea's totals are unreliable, and an operator can lower the page size, so only an empty page ends a list.
    hasNextPage: () => true,
    signal,
    pause,
  });
}
