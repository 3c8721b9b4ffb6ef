import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../contracts/refusal.js";

/** What `muster login` saves. The token is sent to no other address. */
export interface Login {
  readonly url: string;
  readonly token: string;
}

export function loginFilePath(home: string): string {
  return join(home, "login.json");
}

/** Returns undefined if nobody has logged in. */
export function readLogin(home: string): Login | undefined {
  const path = loginFilePath(home);
  try {
    const { url, token } = JSON.parse(readFileSync(path, "utf8"));
    if (typeof token !== "string" || !URL.canParse(url)) throw new SyntaxError("a field is missing");
    return { url, token };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    // The parser's own message would quote the file, which holds a secret.
    const message = code
      ? `${path} cannot be read (${code}): check its permissions, or set MUSTER_URL and MUSTER_TOKEN.`
      : `${path} is damaged: delete it, and run \`muster login\` again.`;
    throw new Refusal("unauthenticated", message, { file: path });
  }
}
