/** The least that a durable write can cost on this stack: a bare gRPC call, a NATS request and a one-row transaction. */
import { promisify } from "node:util";
import { type handleUnaryCall, Server, ServerCredentials } from "@grpc/grpc-js";
import { connect } from "@nats-io/transport-node";
import pg from "pg";
import { connectionOptions } from "../../libs/server/bus/connection-options.js";

const [natsUrl = "", databaseUrl = ""] = process.argv.slice(2);
const pool = new pg.Pool({ connectionString: databaseUrl, max: 10 });
await pool.query("create table floor (id bigserial primary key, body bytea not null)");

const options = { ...connectionOptions(natsUrl), noAsyncTraces: true };
const [front, back] = [await connect(options), await connect(options)];
back.subscribe("floor", {
  async callback(_error, message) {
    const client = await pool.connect();
    await client.query("begin");
    await client.query({ name: "insert", text: "insert into floor (body) values ($1)", values: [message.data] });
    await client.query("commit");
    client.release();
    message.respond(message.data);
  },
});
await back.flush();

const write: handleUnaryCall<Buffer, Buffer> = async ({ request }, answer) => {
  const { data } = await front.request("floor", request, { timeout: 60_000 });
  answer(null, Buffer.from(data));
};
const asIs = (bytes: Buffer) => bytes;
const server = new Server();
server.register("/floor/Write", write, asIs, asIs, "unary");
console.log(await promisify(server.bindAsync.bind(server))("127.0.0.1:0", ServerCredentials.createInsecure()));
process.stdin.resume().on("end", () => process.exit());
