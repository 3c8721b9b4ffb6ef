import { withoutGitLocation } from "../../../libs/checkout/git/git.js";
import { containsKnownToken, isLongEnoughToMask, isSecretName } from "../../../libs/common/text/secrets.js";

/** The filtered environments for the programs that the worker starts. */
export interface Environments {
  /** The environment for `setup` and `check`, which run code that an agent wrote. */
  readonly commands: NodeJS.ProcessEnv;
  /** The environment for agents and reviewers, which adds the models' API keys. */
  readonly models: NodeJS.ProcessEnv;
  /** The names of the secrets, for masking. */
  readonly secretNames: readonly string[];
  /** The values of the secrets that an agent gets. A commit that adds one of them is rejected. */
  readonly agentSecrets: readonly string[];
}

export interface SecretRules {
  /** The worker's own tokens. A variable that contains one is never passed on, whatever its name. */
  readonly tokens: readonly string[];
  /** The variables that the operator's configuration reads its secrets from. */
  readonly withheld: readonly string[];
  /** The variables that runners take their keys from. */
  readonly modelKeys: readonly string[];
  /** The variables that `pass_env` lets through. */
  readonly passed: readonly string[];
}

const MODEL_VARIABLE = /^(ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI)_|^GOOGLE_(API_KEY|APPLICATION_CREDENTIALS)$/;
/** Matches Muster's own settings, and the variables that give access to a forge without a token. */
const ACCESS_VARIABLE =
  /^(MUSTER_(?!CHILD_)|GIT_CONFIG_(COUNT|KEY_|VALUE_|PARAMETERS)|(GIT|SSH)_ASKPASS|GIT_SSH|SSH_AUTH_SOCK)/;
/** Matches a URL with a password, or with a long user name, which forges also accept as a token. */
const URL_WITH_PASSWORD = /:\/\/[^\s/@:]*:[^\s/@]+@|https?:\/\/[^\s/@:]{20,}@/;
/** Matches one long word that is not a file path. */
const LOOKS_LIKE_KEY = /^[^\s/]\S{15,}$/;

/** Filters out each variable whose name or value looks like a secret, because a token can have any name. */
export function splitEnvironment(
  env: NodeJS.ProcessEnv,
  { tokens, withheld, modelKeys, passed }: SecretRules,
): Environments {
  const all = Object.entries(withoutGitLocation(env)).map(([name, value = ""]) => ({ name, value }));
  const isSecret = (name: string): boolean => isSecretName(name) || withheld.includes(name) || modelKeys.includes(name);
  const isModelKey = (name: string): boolean =>
    modelKeys.includes(name) || (MODEL_VARIABLE.test(name) && !withheld.includes(name));
  const secretValues = all
    .filter(
      ({ name, value }) => isSecret(name) && !isModelKey(name) && !passed.includes(name) && isLongEnoughToMask(value),
    )
    .filter(({ name }) => !name.startsWith("GIT_CONFIG_KEY_"))
    .map(({ value }) => value.trim());

  const select = (forModels: boolean): NodeJS.ProcessEnv => {
    const kept = all.filter(({ name, value }) => {
      if (tokens.some((token) => token !== "" && value.includes(token))) return false;
      if (passed.includes(name) || (forModels && isModelKey(name))) return true;
      if (isSecret(name) || ACCESS_VARIABLE.test(name)) return false;
      // A proxy's URL is kept even with a password, because some networks have no other way out.
      if (URL_WITH_PASSWORD.test(value) && !/_proxy$/i.test(name)) return false;
      // Paths are kept, because a folder's name in PATH may look like a token.
      if (containsKnownToken(value) && !value.includes("/")) return false;
      // A secret that is a path, such as a key file's, is not searched for, because PATH or HOME may contain it.
      return !secretValues.some((secret) => !secret.startsWith("/") && value.includes(secret));
    });
    return Object.fromEntries(kept.map(({ name, value }) => [name, value]));
  };
  const models = select(true);
  const agentSecrets = all
    .filter(({ name, value }) => name in models && isSecret(name) && LOOKS_LIKE_KEY.test(value.trim()))
    .map(({ value }) => value.trim());
  return { commands: select(false), models, secretNames: [...withheld, ...modelKeys], agentSecrets };
}
