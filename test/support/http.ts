import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface HttpRequest {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface HttpReply {
  status?: number;
  headers?: Record<string, string>;
  json?: unknown;
  /** Sent in place of `json`. */
  text?: string;
}

export interface HttpServer {
  url: string;
  /** All that it has been sent, oldest first. */
  requests: HttpRequest[];
  stop(): Promise<void>;
}

/** A server on a free port of loopback, for fakes and receivers. */
export async function startHttp(answer: (request: HttpRequest) => HttpReply | Promise<HttpReply>): Promise<HttpServer> {
  const requests: HttpRequest[] = [];
  const server = createServer(async (incoming, response) => {
    const { method = "", headers } = incoming;
    const request = {
      method,
      headers,
      url: new URL(`${url}${incoming.url}`),
      body: await text(incoming).catch(() => ""),
    };
    requests.push(request);
    const reply = await answer(request);
    response.writeHead(reply.status ?? 200, { "content-type": "application/json", ...reply.headers });
    response.end(reply.text ?? JSON.stringify(reply.json));
  });
  // A client that has stalled would send on an idle connection just as it is closed.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    requests,
    async stop() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
