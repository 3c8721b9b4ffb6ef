import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import { SERVICE_NAMES } from "../../deploy/local/services.js";
import { createLogger } from "../../libs/server/runtime/logger.js";
import { startService } from "../../libs/server/runtime/service.js";
import { loadSettings } from "../../libs/server/runtime/settings.js";
import { gatewayService } from "../../services/gateway/service.js";
import { FREE_PORTS, type Stack } from "../support/stack.js";

/** Starts a second gateway behind a proxy, which holds the port during a restart so that no other test takes it. */
export async function startReplica(stack: Stack) {
  const start = () =>
    startService(gatewayService, {
      settings: loadSettings(FREE_PORTS),
      peers: SERVICE_NAMES,
      databaseUrl: stack.databaseUrl("gateway"),
      natsUrl: stack.natsUrl,
      logger: createLogger("error"),
    });
  let gateway: Awaited<ReturnType<typeof start>> | undefined = await start();
  const sockets = new Set<Socket>();
  const front = createServer((socket) => {
    if (!gateway) return socket.destroy();
    const back = connect(Number(new URL(gateway.handle.httpUrl).port), "127.0.0.1");
    socket.pipe(back).pipe(socket);
    for (const [one, other] of [
      [socket, back],
      [back, socket],
    ]) {
      sockets.add(one);
      one.on("error", () => other.destroy());
    }
  });
  await once(front.listen(0, "127.0.0.1"), "listening");

  const stop = async () => {
    const stopping = gateway;
    gateway = undefined;
    await stopping?.stop();
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => stop().finally(() => front.close()));
  return {
    url: `http://127.0.0.1:${(front.address() as AddressInfo).port}`,
    stop,
    async start() {
      gateway = await start();
    },
  };
}
