import { nkeys } from "@nats-io/transport-node";

type KeyPair = ReturnType<typeof nkeys.createUser>;

const UNLIMITED = { subs: -1, data: -1, payload: -1 };

function sign(issuer: KeyPair, subject: KeyPair, nats: object): string {
  const encode = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const claims = { iss: issuer.getPublicKey(), sub: subject.getPublicKey(), nats: { ...nats, version: 2 } };
  const signed = `${encode({ typ: "JWT", alg: "ed25519-nkey" })}.${encode(claims)}`;
  return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString("base64url")}`;
}

/** Does what `nsc` would: makes an operator with one account, whose users sign in with credentials files. */
export function newOperator() {
  const [operator, system, account] = [nkeys.createOperator(), nkeys.createAccount(), nkeys.createAccount()];
  const limits = { ...UNLIMITED, conn: -1, imports: -1, exports: -1, wildcards: true };
  const jetStream = { disk_storage: -1, streams: -1, consumer: -1 };
  return {
    /** For a server's configuration file. */
    config: `
      operator: "${sign(operator, operator, { type: "operator" })}"
      system_account: ${system.getPublicKey()}
      resolver: MEMORY
      resolver_preload {
        ${system.getPublicKey()}: "${sign(operator, system, { type: "account", limits })}"
        ${account.getPublicKey()}: "${sign(operator, account, { type: "account", limits: { ...limits, ...jetStream } })}"
      }
    `,
    /** The text of a new user's `.creds` file. It may publish to any subject but `denied`. */
    newUser(denied: string[] = []): string {
      const user = nkeys.createUser();
      const block = (title: string, text: string) => `-----BEGIN ${title}-----\n${text}\n------END ${title}------\n`;
      return [
        block("NATS USER JWT", sign(account, user, { type: "user", pub: { deny: denied }, ...UNLIMITED })),
        block("USER NKEY SEED", Buffer.from(user.getSeed()).toString()),
      ].join("\n");
    },
  };
}
