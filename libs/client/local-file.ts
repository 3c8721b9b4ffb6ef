import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../contracts/refusal.js";

/** What a local stack writes to `local.json` once it is ready. */
export interface LocalFile {
  readonly grpc_address: string;
  readonly http_url: string;
  /** A token for the account `admin`. */
  readonly token: string;
  readonly nats_url: string;
  /** The NATS user that can only subscribe to events. */
  readonly nats_user: string;
  readonly nats_password: string;
  readonly pid: number;
}

export function localFilePath(home: string): string {
  return join(home, "local.json");
}

/** Reads `local.json`. Returns undefined if the file does not exist. */
export function readLocalFile(home: string): LocalFile | undefined {
  const path = localFilePath(home);
  try {
    const local = JSON.parse(readFileSync(path, "utf8"));
    if (typeof local.token !== "string" || !URL.canParse(local.http_url)) throw new SyntaxError("a field is missing");
    return local;
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    // The parser's own message would quote the file, which holds secrets.
    const message = code
      ? `${path} cannot be read (${code}): check its permissions, or set MUSTER_URL and MUSTER_TOKEN.`
      : `${path} is damaged: delete it and run \`muster up\`, which writes it again.`;
    throw new Refusal("unavailable", message, { file: path }, { cause });
  }
}
