import { generateKeyPairSync, randomUUID, verify } from "node:crypto";
import type { HttpReply, HttpRequest } from "./http.js";

/** A GitHub App with one installation, for the fakes. GitHub hands out its key in PKCS #1. */
export function newGithubApp() {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const config = { id: 7, installation_id: 42, private_key_env: "APP_PEM" };
  /** The Authorization headers that are valid. Clearing it ends their hour. */
  const valid = new Set<string>();

  const isSigned = ({ headers }: HttpRequest): boolean => {
    const [head, claims, signature] = (headers.authorization ?? "").replace(/^bearer /i, "").split(".");
    if (
      !signature ||
      !verify("sha256", Buffer.from(`${head}.${claims}`), publicKey, Buffer.from(signature, "base64url"))
    )
      return false;
    const { iss, exp } = JSON.parse(Buffer.from(claims, "base64url").toString());
    return Number(iss) === config.id && exp * 1000 > Date.now() && exp * 1000 <= Date.now() + 600_000;
  };
  const grant = (installation: string): HttpReply => {
    if (Number(installation) !== config.installation_id) return { status: 404, json: { message: "Not Found" } };
    const token = `ghs_${randomUUID()}`;
    valid.add(`Bearer ${token}`);
    return { status: 201, json: { token, expires_at: new Date(Date.now() + 3_600_000).toISOString() } };
  };
  return {
    config,
    env: { APP_PEM: privateKey.export({ type: "pkcs1", format: "pem" }).toString() },
    valid,
    isSigned,
    grant,
  };
}

export type FakeGithubApp = ReturnType<typeof newGithubApp>;
