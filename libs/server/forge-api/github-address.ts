/** The API's address, for github.com, Enterprise Cloud with data residency, or Enterprise Server. */
export function githubApi(url: string): string {
  const { host, protocol } = new URL(url);
  if (/^api\.(github|.+\.ghe)\.com$/.test(host) || url.endsWith("/api/v3")) return url;
  return host === "github.com" || host.endsWith(".ghe.com") ? `${protocol}//api.${host}` : `${url}/api/v3`;
}
