import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { nkeys } from "@nats-io/transport-node";
import { expect, onTestFinished, test } from "vitest";
import { createLogger } from "../runtime/logger.js";
import { fromCredentialsFile } from "./credentials-file.js";

const user = nkeys.createUser();
const block = (title: string, text: string) => [`-----BEGIN ${title}-----`, text, `------END ${title}------`];
const LINES = [
  ...block("NATS USER JWT", "a.b.c"),
  "",
  ...block("USER NKEY SEED", Buffer.from(user.getSeed()).toString()),
];

test.each(["\n", "\r\n", "\r", " \t\n", "\n\n"])("reads a file whose lines end in %j", (end) => {
  const folder = mkdtempSync(join(tmpdir(), "muster-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "user.creds");
  writeFileSync(file, `\uFEFF${LINES.join(end)}`);
  const signIn = fromCredentialsFile(file, createLogger("silent"));
  expect(signIn("nonce")).toMatchObject({ jwt: "a.b.c", nkey: user.getPublicKey() });
});
