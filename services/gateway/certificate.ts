import { readFile } from "node:fs/promises";
import { createSecureContext } from "node:tls";
import { Refusal } from "../../libs/contracts/refusal.js";
import type { ServiceContext } from "../../libs/server/runtime/service.js";
import type { TlsFiles } from "../../libs/server/runtime/settings.js";

export interface KeyPair {
  readonly cert: Buffer;
  readonly key: Buffer;
}

/** What the gateway shows on both of its ports. */
export interface Certificate {
  readonly current: KeyPair;
  onRenewal(listener: (pair: KeyPair) => void): void;
}

const REREAD_MS = 5_000;

/**
 * Reads the operator's certificate, if there is one, and follows its renewals. While the files are unusable, as
 * between the writing of one and the other, the last good pair stays in use.
 */
export async function followCertificate({ settings, every, logger }: ServiceContext): Promise<Certificate | undefined> {
  const files = settings.tls;
  if (!files) return undefined;
  let current = await readKeyPair(files);
  const listeners: ((pair: KeyPair) => void)[] = [];
  every(REREAD_MS, "read the TLS certificate", async () => {
    const pair = await readKeyPair(files);
    if (pair.cert.equals(current.cert)) return;
    current = pair;
    for (const listener of listeners) listener(pair);
    logger.info("took up a new TLS certificate");
  });
  return {
    get current(): KeyPair {
      return current;
    },
    onRenewal: (listener) => void listeners.push(listener),
  };
}

async function readKeyPair({ certFile, keyFile }: TlsFiles): Promise<KeyPair> {
  const pair = {
    cert: await readPem("MUSTER_TLS_CERT_FILE", certFile),
    key: await readPem("MUSTER_TLS_KEY_FILE", keyFile),
  };
  try {
    createSecureContext(pair);
  } catch (cause) {
    const message = `${certFile} and ${keyFile} are not a certificate and its key (${(cause as NodeJS.ErrnoException).code}): give both as PEM, the key without a passphrase.`;
    throw new Refusal("invalid_argument", message, {}, { cause });
  }
  return pair;
}

/** The path stays out of a failure's message, since people put the key itself into the variable. */
function readPem(variable: string, path: string): Promise<Buffer> {
  return readFile(path).catch(({ code }: NodeJS.ErrnoException) => {
    const message = `The file that ${variable} names cannot be read (${code}): set it to the path of a PEM file.`;
    throw new Refusal("invalid_argument", message);
  });
}
