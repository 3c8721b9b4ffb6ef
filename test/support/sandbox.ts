import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, onTestFinished } from "vitest";
import { obtainSandboxTools } from "../../deploy/local/programs/sandbox-tools.js";
import type { SandboxTools } from "../../libs/checkout/sandbox/policy.js";
import { orSkip } from "./tool.js";

/** bubblewrap and socat, which are fetched if need be. Undefined where they cannot be had. */
export function findSandboxTools(): Promise<SandboxTools | undefined> {
  return orSkip("the sandbox", obtainSandboxTools({ env: process.env, onProgress: console.error }));
}

/** Moves this test file's temporary folders to /tmp, because a sandbox cannot show anything in /dev/shm. */
export function useTmpOnDisk(): void {
  const [before, root] = [process.env.TMPDIR, mkdtempSync("/tmp/muster-")];
  chmodSync(root, 0o1777);
  process.env.TMPDIR = root;
  afterAll(() => {
    process.env.TMPDIR = before;
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });
}

/** An HTTP server on loopback for one test. `paths` lists what it was asked for. */
export async function startServer(
  answer: RequestListener = (_, response) => response.end("served"),
  host = "127.0.0.1",
) {
  const paths: string[] = [];
  const server = createServer((request, response) => {
    paths.push(request.url);
    answer(request, response);
  });
  await once(server.listen(0, host), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  const address = `${host.includes(":") ? `[${host}]` : host}:${port}`;
  return { port, address, url: `http://${address}`, paths };
}
