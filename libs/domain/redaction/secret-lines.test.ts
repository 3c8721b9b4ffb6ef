import { expect, test } from "vitest";
import { classifyLines } from "./secret-lines.js";

const secretsOf = (line: string) => classifyLines(`First line\n${line}`).secrets;

test.each([
  "NODE_ENV=production",
  "# The settings for the staging servers",
  "PUBLIC_URL=https://shop.example.com/checkout",
  "DATABASE_URL=postgres://db.example.com:5432/shop",
  "MAX_TOKENS=4096",
  "TOKEN_LIFETIME=3600s",
  "USE_AUTH=true",
  "SSH_KEY_PATH=~/.ssh/id_ed25519",
  "TOKEN_URL=https://id.example.com/token",
  "API_KEY=$FROM_THE_VAULT",
  "API_KEY=",
  "DECODER=Utf8StreamDecoder2",
  "HANDLER=getUserByIdAndName",
  "FEATURE=INTERNATIONALIZATION",
])("%s is an ordinary line", (line) => expect(secretsOf(line)).toEqual([]));

test.each([
  ["DB_PASSWORD=postgres"],
  ["  db.password: correct horse battery"],
  ["DATABASE_URL=postgres://shop:hunter2@db/shop"],
  ["HOOK=https://hooks.example.com/T0/x7Kq2ZpL9vRt4MwB8nYc"],
  ["TENANT=0b1e6f0a-aaaa-4bbb-8ccc-dddddddddddd"],
  ['export API_KEY="x7Kq2ZpL9vRt4MwB8nYc" # ours', "x7Kq2ZpL9vRt4MwB8nYc"],
  ['"client-secret": "00000000000000aa",', "00000000000000aa"],
  ["AWS_SECRET=/x7Kq2ZpL9vRt4MwB8nYc+a=", "/x7Kq2ZpL9vRt4MwB8nYc+a="],
  ["QUEUE=amqp://shop:x7Kq2ZpL9vRt4MwB8nYc@queue", "x7Kq2ZpL9vRt4MwB8nYc"],
  ["FORGE=ghp_madeupmadeupmadeup", "ghp_madeupmadeupmadeup"],
])("%s is a secret line, and only a generated value counts without it", (line, ...values) =>
  expect(secretsOf(line)).toEqual([line.trim(), ...values]),
);

test.each(["\n", "\r\n", "\r"])("numbers the lines as an editor does, if they end in %j", (end) => {
  const lines = ["", "PORT=3000", "", "DB_PASSWORD=hunter2", "-----BEGIN KEY-----", "plainbody", "-----END KEY-----"];
  expect(classifyLines([...lines, "plain again"].join(end))).toMatchObject({
    secretLines: [4, 6],
    ordinaryLines: [2, 8],
  });
});

test("a text of one line is a secret, whatever it looks like", () =>
  expect(classifyLines("correct horse\n")).toEqual({ secrets: ["correct horse"], secretLines: [], ordinaryLines: [] }));
