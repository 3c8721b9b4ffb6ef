import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { refuseConnection } from "./replies.js";

test.each([
  ["nothing", "", 503, "unavailable"],
  ["half of its headers", "POST / HTTP/1.1\r\nhost: muster\r\n", 503, "unavailable"],
  ["half of its body", "POST / HTTP/1.1\r\nhost: muster\r\ncontent-length: 2\r\n\r\n{", 503, "unavailable"],
  ["something other than HTTP", "hello\r\n\r\n", 400, "invalid_argument"],
])("a connection that sends %s is told whether to try again", async (_name, sent, status, reason) => {
  const server = createServer({ requestTimeout: 1_000, headersTimeout: 1_000, connectionsCheckingInterval: 50 });
  server.on("clientError", refuseConnection);
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const socket = connect(server.address().port, "127.0.0.1");
  socket.write(sent);
  const [head, body] = (await text(socket)).split("\r\n\r\n");
  expect([Number(head.split(" ")[1]), JSON.parse(body).error.reason]).toEqual([status, reason]);
});
