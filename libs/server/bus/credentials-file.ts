import { readFileSync } from "node:fs";
import { type Authenticator, credsAuthenticator } from "@nats-io/transport-node";
import type { Logger } from "pino";
import { Refusal } from "../../contracts/refusal.js";

/**
 * Signs in with a NATS credentials file. The file is read again for each connection, so a renewed one needs no restart.
 * Throws at once if it cannot be used.
 */
export function fromCredentialsFile(file: string, logger: Logger): Authenticator {
  let current = read(file);
  return (nonce) => {
    try {
      current = read(file);
    } catch (err) {
      // The client closes for good if this function throws, and the file may only be half written.
      logger.warn({ err }, "kept the earlier NATS credentials");
    }
    return current(nonce);
  };
}

function read(file: string): Authenticator {
  try {
    // The client's parser needs a line feed, and nothing else, at the end of every line.
    const text = `${readFileSync(file, "utf8")}\n`.replace(/\s*[\r\n]/g, "\n");
    const authenticator = credsAuthenticator(Buffer.from(text));
    authenticator("a trial, which checks the seed");
    return authenticator;
  } catch (cause) {
    const { syscall, code } = cause as NodeJS.ErrnoException;
    const problem = syscall ? `cannot be read (${code})` : "does not hold a user's JWT and seed";
    const message = `The NATS credentials file ${file} ${problem}: point MUSTER_NATS_CREDENTIALS_FILE at a .creds file.`;
    throw new Refusal("invalid_argument", message, { file }, { cause });
  }
}
