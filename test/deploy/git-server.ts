import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** Serves the repositories in a folder with `git http-backend`, to whoever has the password. Returns its address. */
export async function serveGit(folder: string, password: string): Promise<string> {
  const server = createServer(async (request, response) => {
    const given = Buffer.from(request.headers.authorization?.replace("Basic ", "") ?? "", "base64").toString();
    if (!given.endsWith(`:${password}`)) return response.writeHead(401, { "www-authenticate": "Basic" }).end();
    const [PATH_INFO, QUERY_STRING] = (request.url ?? "").split("?");
    const env = {
      ...{ PATH: process.env.PATH, GIT_PROJECT_ROOT: folder, GIT_HTTP_EXPORT_ALL: "1", REMOTE_USER: "worker" },
      ...{ PATH_INFO, QUERY_STRING, REQUEST_METHOD: request.method, CONTENT_TYPE: request.headers["content-type"] },
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    };
    const backend = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "inherit"] });
    request.pipe(backend.stdin);
    const output = await buffer(backend.stdout);
    const bodyStart = output.indexOf("\r\n\r\n") + 4;
    const type = /^Content-Type: (.*)/m.exec(output.subarray(0, bodyStart).toString())?.[1] ?? "text/plain";
    return response.setHeader("content-type", type).end(output.subarray(bodyStart));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
