import { invalidArgument } from "../../../libs/contracts/arguments.js";
import type { RepositoryName } from "../../../libs/contracts/internal.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";

const MAX_NAME_BYTES = 100;
const MAX_ACCOUNT_LENGTH = 64;
const MAX_PREFIX_LENGTH = 32;
const UNPRINTABLE = /[\s\p{Cc}\p{Cf}]/u;

/** The history shows this name for Muster's own actions. */
const RESERVED_ACCOUNT = "muster";

/** Returns a key that ignores letter case. Converting to upper case first also unifies the two forms of sigma. */
export function nameKey(name: string): string {
  return name.toUpperCase().toLowerCase().normalize("NFC");
}

export function fullName({ owner, name }: RepositoryName): string {
  return `${owner}/${name}`;
}

export function splitFullName(text: string): RepositoryName {
  const [owner = "", ...rest] = text.split("/");
  return { owner, name: rest.join("/") };
}

/** Refuses a name that no repository could have. */
export function checkRepositoryName({ owner, name }: RepositoryName): void {
  const fits = (part: string): boolean =>
    part !== "" && !part.includes("/") && Buffer.byteLength(part) <= MAX_NAME_BYTES;
  if (!fits(owner) || !fits(name)) throw invalidRepository();
}

export function invalidRepository(): Refusal {
  const message = `The repository's name is not valid: give an owner and a name, each 1 to ${MAX_NAME_BYTES} bytes without "/".`;
  return new Refusal("invalid_repository", message);
}

/** A new name must also be safe in an HTTP header, in a terminal, and in `owner/name#id`. */
export function checkNewRepositoryName(repository: RepositoryName): void {
  checkRepositoryName(repository);
  const text = fullName(repository);
  if (UNPRINTABLE.test(text) || text.includes("#")) {
    const message = `${quote(text)} cannot name a repository: leave out white space, control characters and "#".`;
    throw new Refusal("invalid_repository", message);
  }
}

export function checkNewAccountName(name: string): void {
  if (name === "" || [...name].length > MAX_ACCOUNT_LENGTH || UNPRINTABLE.test(name)) {
    const message = `${quote(name)} cannot name an account: use 1 to ${MAX_ACCOUNT_LENGTH} characters, without white space or control characters.`;
    throw invalidArgument("name", message);
  }
  if (nameKey(name) === RESERVED_ACCOUNT)
    throw invalidArgument("name", `${quote(name)} stands for Muster itself in history: choose another name.`);
}

export function checkPrefix(prefix: string): void {
  if (prefix.length > MAX_PREFIX_LENGTH || !/^[a-z0-9]([\w-]*[a-z0-9])?$/i.test(prefix)) {
    const message = `${quote(prefix)} cannot be a prefix: use up to ${MAX_PREFIX_LENGTH} of A to Z and digits, with "-" or "_" only between them.`;
    throw invalidArgument("prefix", message);
  }
}

/** Returns `web-app` for `Web.App`, and `issue` for a name with no Latin letter or digit. */
export function defaultPrefix(name: string): string {
  const plain = name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const words = plain.match(/[a-z0-9]+/g) ?? ["issue"];
  return words.join("-").slice(0, MAX_PREFIX_LENGTH).replace(/-$/, "");
}

/** An issuer is a URL, which has no space, so two identities cannot have the same key. */
export function identityKey({ issuer, subject }: { issuer: string; subject: string }): string {
  return `${issuer} ${subject}`;
}

/**
 * Returns an address in lower case, or undefined if it is none. Only ASCII is accepted, because case folding would make
 * two addresses equal that belong to different people.
 */
export function readEmail(text: string): string | undefined {
  return /^[!-?A-~]{1,64}@[a-zA-Z0-9.-]{1,189}$/.test(text.trim()) ? text.trim().toLowerCase() : undefined;
}

/** The lock that a command takes before it gives this name to a repository. */
export function nameLock(name: string): string {
  return `repository ${nameKey(name)}`;
}
