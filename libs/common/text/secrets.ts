import { maskPrivateKeys, PRIVATE_KEY_HEADER } from "./private-keys.js";
import { withoutTerminalCodes } from "./terminal-codes.js";

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|(^|_)(PAT|PASS|AUTH|AUTH_CONFIG)$|_PWD$/i;
const MIN_SECRET_LENGTH = 8;
const PASSWORD_IN_ADDRESS = /:\/\/[^\s/@]{1,500}(?=@)/g;
const TOKEN_PREFIXES = Object.values({
  Muster: ["mst_"],
  GitHub: ["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
  GitLab: ["glpat-"],
  Linear: ["lin_api_", "lin_oauth_"],
  Slack: ["xoxb-", "xoxp-"],
  AWS: ["AKIA"],
  Google: ["AIza"],
  "Anthropic and OpenAI": ["sk-"],
}).flat();
/** A token starts a word, or follows an escape of JSON such as `\n`. */
const TOKEN_START = String.raw`(?:\b|(?<=\\[nrt]))`;
const KNOWN_TOKEN = new RegExp(`${TOKEN_START}(?:${TOKEN_PREFIXES.join("|")})[\\w-]{16,}`, "g");
const ANY_PREFIX = new RegExp(`(?:${TOKEN_PREFIXES.join("|")})[\\w-]{16}`);
const PREFIX_STARTS = TOKEN_PREFIXES.flatMap((prefix) => Array.from(prefix, (_, last) => prefix.slice(0, last + 1)));
/** Matches the end of a text, if more text could turn it into a known token or into a password in an address. */
const UNFINISHED = new RegExp(
  `(?:${TOKEN_START}(?:${PREFIX_STARTS.join("|")}|(?:${TOKEN_PREFIXES.join("|")})[\\w-]+)|:(?:/|//[^\\s/@]{0,500})?|\\\\)$`,
);
const MAX_TOKEN_LENGTH = 2_000;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

export function containsKnownToken(text: string): boolean {
  return text.search(KNOWN_TOKEN) !== -1;
}

/** Looks for a token or a private key in the texts and bytes of a request, at any depth. */
export function holdsKnownToken(value: unknown): boolean {
  if (typeof value === "string") return containsKnownToken(value) || PRIVATE_KEY_HEADER.test(value);
  if (value instanceof Uint8Array) return holdsKnownToken(Buffer.from(value).toString("latin1"));
  return typeof value === "object" && value !== null && Object.values(value).some(holdsKnownToken);
}

/** A quick test of an encoded message, in which a length can come right before a token. False means that it holds none. */
export function mayHoldKnownToken(encoded: Uint8Array): boolean {
  const text = Buffer.from(encoded.buffer, encoded.byteOffset, encoded.length).toString("latin1");
  return ANY_PREFIX.test(text) || PRIVATE_KEY_HEADER.test(text);
}

/** Whether a secret's value is long enough that finding it in a text is no accident. */
export function isLongEnoughToMask(value: string): boolean {
  return value.trim().length >= MIN_SECRET_LENGTH;
}

/** Masks the values of environment variables that are named like secrets, and anything that looks like a secret. */
export function maskSecrets(text: string, env: NodeJS.ProcessEnv, alsoNamed: readonly string[] = []): string {
  const variables = secretVariables(env, alsoNamed);
  const mask = (plain: string): string =>
    maskPrivateKeys(variables.reduce((masked, [name, value]) => masked.replaceAll(value, `[${name}]`), plain))
      .replace(PASSWORD_IN_ADDRESS, "://[secret]")
      .replace(KNOWN_TOKEN, "[secret]");
  if (!text.includes("\x1b")) return mask(text);
  // Colour codes hide a secret from the search, as when grep highlights a part of it. Only such a line loses them,
  // unless the secret is a private key, which cannot be found line by line.
  const uncoloured = withoutTerminalCodes(text);
  if (maskPrivateKeys(uncoloured) !== uncoloured) return mask(uncoloured);
  const lines = text.split("\n").map((line) => {
    const plain = withoutTerminalCodes(line);
    return plain === line || mask(plain) === plain ? line : plain;
  });
  return mask(lines.join("\n"));
}

/** Returns the values that `maskSecrets` replaces. */
export function secretValues(env: NodeJS.ProcessEnv, alsoNamed: readonly string[] = []): string[] {
  return secretVariables(env, alsoNamed).map(([, value]) => value);
}

/** Returns where a token or a password may begin that the text's end cuts off, or else the text's length. */
export function findUnfinishedToken(text: string): number {
  const start = Math.max(0, text.length - MAX_TOKEN_LENGTH);
  const found = text.slice(start).search(UNFINISHED);
  return found === -1 ? text.length : start + found;
}

/** A value is also listed as JSON writes it, because a tool call's input is JSON. */
function secretVariables(env: NodeJS.ProcessEnv, alsoNamed: readonly string[]): [name: string, value: string][] {
  return Object.entries(env).flatMap(([name, value = ""]): [string, string][] => {
    if (!(isSecretName(name) || alsoNamed.includes(name)) || !isLongEnoughToMask(value)) return [];
    const forms = new Set([JSON.stringify(value.trim()).slice(1, -1), value.trim()]);
    return [...forms].map((form) => [name, form]);
  });
}
