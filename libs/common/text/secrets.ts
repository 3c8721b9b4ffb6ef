const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|(^|_)(PAT|PASS|AUTH|AUTH_CONFIG)$|_PWD$/i;
const MIN_SECRET_LENGTH = 8;
const PASSWORD_IN_ADDRESS = /(?<=:\/\/)[^\s/@]{1,500}(?=@)/g;
/** Matches tokens with a known prefix: Muster's, and those of forges and model providers. */
const KNOWN_TOKEN = /\b(?:mst_|gh[pousr]_|github_pat_|glpat-|sk-)[\w-]{16,}/g;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

export function containsKnownToken(text: string): boolean {
  return text.search(KNOWN_TOKEN) !== -1;
}

/** Whether a secret's value is long enough that finding it in a text is no accident. */
export function isLongEnoughToMask(value: string): boolean {
  return value.trim().length >= MIN_SECRET_LENGTH;
}

/** Masks the values of environment variables that are named like secrets, and anything that looks like a secret. */
export function maskSecrets(text: string, env: NodeJS.ProcessEnv, alsoNamed: readonly string[] = []): string {
  return Object.entries(env)
    .reduce(
      (masked, [name, value = ""]) =>
        (isSecretName(name) || alsoNamed.includes(name)) && isLongEnoughToMask(value)
          ? masked.replaceAll(value.trim(), `[${name}]`)
          : masked,
      text,
    )
    .replace(PASSWORD_IN_ADDRESS, "[secret]")
    .replace(KNOWN_TOKEN, "[secret]");
}
