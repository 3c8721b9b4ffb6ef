import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { useServers } from "../../../test/support/servers.js";
import { createLogger } from "../runtime/logger.js";
import { openDatabase } from "../sql/database.js";

const servers = useServers();

function message(type: string, body: string): Buffer {
  const head = Buffer.from(`${type}\0\0\0\0`);
  head.writeInt32BE(body.length + 4, 1);
  return Buffer.concat([head, Buffer.from(body)]);
}

test("a server that dies in the very packet that lets a client in is unavailable, and ends no process", async () => {
  const [accepted, ready] = [message("R", "\0\0\0\0"), message("Z", "I")];
  const dying = message("E", "SFATAL\0C57P01\0Mterminating connection due to unexpected postmaster exit\0\0");
  const server = createServer((socket) =>
    socket.on("error", () => {}).once("data", () => socket.end(Buffer.concat([accepted, ready, dying]))),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const url = `postgres://test@127.0.0.1:${(server.address() as AddressInfo).port}/test`;
  const db = openDatabase({ url, schema: "test", logger: createLogger("silent") });
  onTestFinished(() => db.destroy());

  await expect(sql`select 1`.execute(db)).rejects.toMatchObject({ reason: "unavailable" });
});

/** The seconds until Linux probes each end of the loopback connection that has this port at one end. */
function secondsUntilProbes(port: number): number[] {
  const end = `0100007F:${port.toString(16).toUpperCase().padStart(4, "0")}`;
  const sockets = readFileSync("/proc/net/tcp", "utf8")
    .split("\n")
    .map((line) => line.trim().split(/\s+/));
  const KEEP_ALIVE_TIMER = "02:";
  return sockets
    .filter(([, local, remote, , , timer]) => [local, remote].includes(end) && timer.startsWith(KEEP_ALIVE_TIMER))
    .map(([, , , , , timer]) => Number.parseInt(timer.slice(3), 16) / 100);
}

test.runIf(process.platform === "linux")("both ends probe a silent connection within seconds, not hours", async () => {
  const db = openDatabase({ url: servers.databaseUrl, schema: "test", logger: createLogger("silent") });
  onTestFinished(() => db.destroy());

  await db.connection().execute(async (connection) => {
    const { rows } = await sql<{ port: number }>`select inet_client_port() as port`.execute(connection);
    // While an acknowledgement is due, its timer is shown instead.
    await expect.poll(() => secondsUntilProbes(rows[0].port)).toHaveLength(2);
    expect(Math.max(...secondsUntilProbes(rows[0].port))).toBeLessThanOrEqual(10);
  });
});
