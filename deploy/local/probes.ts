import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { hostAndPort } from "../../libs/common/text/host-and-port.js";
import type { Health } from "../../libs/server/runtime/health.js";
import type { Settings } from "../../libs/server/runtime/settings.js";
import { METRICS_CONTENT_TYPE, metricsText } from "../../libs/server/telemetry/metrics.js";

interface Probes {
  readonly url: string;
  close(): Promise<void>;
}

/**
 * Serves `/healthz`, `/readyz` and `/metrics` for a service that has no HTTP server of its own.
 *
 * @param health Returns undefined while the service is starting.
 */
export async function serveProbes({ host, httpPort }: Settings, health: () => Health | undefined): Promise<Probes> {
  const answer = async (path: string | undefined): Promise<[status: number, body: object]> => {
    if (path === "/healthz") return [200, { live: true }];
    if (path !== "/readyz") {
      return [404, { error: { reason: "not_found", message: "This port has only /healthz, /readyz and /metrics." } }];
    }
    const ready = (await health()?.check())?.ready ?? false;
    return [ready ? 200 : 503, { ready }];
  };
  const server = createServer(async (request, response) => {
    const path = request.url?.split("?")[0];
    if (path === "/metrics") return response.setHeader("content-type", METRICS_CONTENT_TYPE).end(await metricsText());
    const [status, body] = await answer(path);
    return response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(httpPort, host), "listening");
  return {
    url: `http://${hostAndPort(host, (server.address() as AddressInfo).port)}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
