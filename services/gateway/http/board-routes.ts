import type { FastifyInstance, FastifyReply } from "fastify";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { type BoardFile, readBoardFiles } from "./board-files.js";

const HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join("; "),
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "cache-control": "no-cache",
  vary: "accept-encoding",
};

/** Serves the board's static files, which contain no data and need no token. */
export function registerBoard(app: FastifyInstance): void {
  let files: Map<string, BoardFile> | undefined;
  const send = async (name: string, reply: FastifyReply): Promise<FastifyReply> => {
    files ??= await readBoardFiles();
    const file = files.get(name);
    if (!file) throw new Refusal("not_found", `The board has no file ${quote(name)}: open it at /.`);
    const { headers } = reply.request;
    reply.headers({ ...HEADERS, etag: file.etag }).type(file.type);
    if (headers["if-none-match"] === file.etag) return reply.code(304).send();
    if (!headers["accept-encoding"]?.includes("gzip")) return reply.send(file.bytes);
    return reply.header("content-encoding", "gzip").send(file.gzipped);
  };

  app.get("/", (_request, reply) => send("index.html", reply));
  app.get<{ Params: { name: string } }>("/board/:name", ({ params }, reply) => send(params.name, reply));
}
