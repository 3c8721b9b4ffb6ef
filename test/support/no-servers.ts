import { Server, Socket } from "node:net";

// A unit test opens no port and connects to none, so it cannot use PostgreSQL, NATS or any other server.
function refuse(): never {
  throw new Error("A unit test may not use the network: name this file *.integration.test.ts.");
}
Server.prototype.listen = refuse;
Socket.prototype.connect = refuse;
