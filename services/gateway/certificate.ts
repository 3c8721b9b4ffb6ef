import { readFile } from "node:fs/promises";
import { createSecureContext } from "node:tls";
import { Refusal } from "../../libs/contracts/refusal.js";
import type { ServiceContext } from "../../libs/server/runtime/service.js";
import type { TlsFiles } from "../../libs/server/runtime/settings.js";

interface KeyPair {
  readonly cert: Buffer;
  readonly key: Buffer;
}

/** The TLS certificate that the gateway serves on both of its ports. */
export interface Certificate {
  current: KeyPair;
  onRenewal(listener: (pair: KeyPair) => void): void;
}

const RELOAD_MS = 5_000;

/**
 * Reads the operator's certificate, if one is configured, and reloads it when it is renewed. While the files are
 * unusable, for example when only one has been replaced yet, the last good pair stays in use.
 */
export async function followCertificate({ settings, every, logger }: ServiceContext): Promise<Certificate | undefined> {
  const files = settings.tls;
  if (!files) return undefined;
  const listeners: ((pair: KeyPair) => void)[] = [];
  const certificate: Certificate = {
    current: await readKeyPair(files),
    onRenewal: (listener) => void listeners.push(listener),
  };
  every(RELOAD_MS, "read the TLS certificate", async () => {
    const pair = await readKeyPair(files);
    if (pair.cert.equals(certificate.current.cert)) return;
    certificate.current = pair;
    for (const listener of listeners) listener(pair);
    logger.info("loaded a new TLS certificate");
  });
  return certificate;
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

/** The error omits the path, because people sometimes put the key itself into the variable. */
function readPem(variable: string, path: string): Promise<Buffer> {
  return readFile(path).catch(({ code }: NodeJS.ErrnoException) => {
    const message = `The file that ${variable} names cannot be read (${code}): set it to the path of a PEM file.`;
    throw new Refusal("invalid_argument", message);
  });
}
