import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { createLogger } from "../runtime/logger.js";
import { openDatabase } from "../sql/database.js";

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
