import { ForgeHttp } from "./forge-http.js";
import { githubApi } from "./github-address.js";

export function githubHttp(url: string, token: string, signal: AbortSignal): ForgeHttp {
  return new ForgeHttp({
    base: githubApi(url),
    headers: { authorization: `Bearer ${token}`, accept: "application/vnd.github+json" },
    pageSize: { per_page: 100 },
    hasNextPage: (headers) => headers.get("link")?.includes('rel="next"') ?? false,
    signal,
  });
}

export function giteaHttp(url: string, token: string, signal: AbortSignal): ForgeHttp {
  return new ForgeHttp({
    base: url.endsWith("/api/v1") ? url : `${url}/api/v1`,
    headers: { authorization: `token ${token}` },
    pageSize: { limit: 50 },
    // Gitea's totals are unreliable, and an operator can lower the page size, so only an empty page ends a list.
    hasNextPage: () => true,
    signal,
  });
}
