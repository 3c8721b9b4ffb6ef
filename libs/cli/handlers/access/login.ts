import { createHash, randomBytes } from "node:crypto";
import { mkdirSync, rmSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { serverAddress } from "../../../client/connection.js";
import { createJsonClient, postSignIn } from "../../../client/json-client.js";
import { type Login, loginFilePath, readLogin } from "../../../client/login-file.js";
import { replaceFile } from "../../../common/files/replace-file.js";
import { musterHome } from "../../../common/home.js";
import { isLoopbackUrl } from "../../../common/text/loopback.js";
import { isTransient, Refusal } from "../../../contracts/refusal.js";
import { confirmationCode } from "../../../domain/access/login-code.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { startBrowser } from "./start-browser.js";

type SignedIn = Readonly<{ token: string; account: string; rights: string }>;

const POLL_MS = 1_000;
const WAIT_MS = 10 * 60_000;

export async function login(invocation: Invocation<{ print: boolean }>): Promise<Report> {
  const { args, env, terminal } = invocation;
  const link = args[0]?.trim() ?? "";
  const [url, home] = [serverAddress(link, "URL"), musterHome(env)];
  // Both can fail, which must happen before an invitation is used up.
  const previous = readLogin(home);
  mkdirSync(home, { recursive: true, mode: 0o700 });
  if (url.startsWith("http:") && !isLoopbackUrl(url))
    terminal.warn(`${url} does not use TLS, so others on the network can read the token.`);

  const invitation = new URLSearchParams(new URL(link).hash.slice(1)).get("invitation");
  const { token, account, rights } = await (invitation
    ? postSignIn<SignedIn>(url, "/invitation/accept", { code: invitation })
    : throughBrowser(url, invocation));
  replaceFile(loginFilePath(home), `${JSON.stringify({ url, token }, null, 2)}\n`, 0o600);
  if (previous) await revoke(previous, invocation);
  for (const name of ["MUSTER_URL", "MUSTER_TOKEN"])
    if (env[name]?.trim() && env[name] !== url) terminal.warn(`${name} is set, and overrides this login: unset it.`);
  return report({ url, account, rights }, (shown, style) => [
    `Logged in to ${shown.url} as ${style.id(shown.account)} (${shown.rights}).`,
    style.dim("Commands now go to this server, until `muster logout`."),
  ]);
}

export async function logout(invocation: Invocation): Promise<Report> {
  const home = musterHome(invocation.env);
  const saved = readLogin(home);
  if (saved) await revoke(saved, invocation);
  rmSync(loginFilePath(home), { force: true });
  return report({ url: saved?.url ?? "" }, ({ url }) => (url ? `Logged out of ${url}.` : "You were not logged in."));
}

/** The link has only a hash of the code. Once a signed-in browser has approved that hash, the code gives a token. */
async function throughBrowser(
  url: string,
  { env, options, terminal }: Invocation<{ print: boolean }>,
): Promise<SignedIn> {
  const { single_sign_on } = await readOptions(url);
  const code = randomBytes(32).toString("base64url");
  const hash = createHash("sha256").update(code).digest("hex");
  // Single sign-on works only at the server's public address.
  const link = `${single_sign_on?.public_url ?? url}/#login=${hash}`;
  const started = !options.print && startBrowser(link, env);
  terminal.note(`${started ? "If no browser opens, open" : "Open"} ${link}`);
  terminal.note(`There, enter the code ${confirmationCode(hash)}`);
  for (const deadline = performance.now() + WAIT_MS; performance.now() < deadline; await delay(POLL_MS)) {
    try {
      return await postSignIn<SignedIn>(url, "", { code });
    } catch (error) {
      const isPending = error instanceof Refusal && error.reason === "unauthenticated";
      if (!isPending && !isTransient(error)) throw error;
    }
  }
  throw new Refusal("unauthenticated", "Nobody approved the login within 10 minutes: run `muster login` again.");
}

async function readOptions(url: string): Promise<{ single_sign_on: { public_url: string } | null }> {
  try {
    return await postSignIn(url, "/options", {});
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.reason !== "not_found")
      throw new Refusal(error.reason, error.message.replace("MUSTER_URL", "the address"));
    throw new Refusal("not_found", `${url} has no login: check the address, or set MUSTER_URL and MUSTER_TOKEN.`);
  }
}

async function revoke(saved: Login, { terminal }: Invocation): Promise<void> {
  try {
    await createJsonClient(saved).call("AccessService/RevokeToken", { token: saved.token }, { retries: false });
  } catch (error) {
    if (error instanceof Refusal && error.reason === "unauthenticated") return;
    terminal.warn(`The old token for ${saved.url} could not be revoked: do that there with \`muster token revoke\`.`);
  }
}
