import { withoutGitLocation } from "../../../libs/checkout/git/git.js";
import { containsKnownToken, isLongEnoughToMask, isSecretName } from "../../../libs/common/text/secrets.js";

/** What the worker's environment is split into. */
export interface Environments {
  /** For `setup` and `check`, which run what an agent wrote. */
  readonly commands: NodeJS.ProcessEnv;
  /** The same, and the models' keys. */
  readonly models: NodeJS.ProcessEnv;
  /** The names of the secrets, for masking. */
  readonly secretNames: readonly string[];
  /** The values of the secrets that an agent is given, which no commit may bring in. */
  readonly agentSecrets: readonly string[];
}

export interface SecretRules {
  /** The worker's own tokens. No variable that holds one is passed on, whatever its name. */
  readonly tokens: readonly string[];
  /** The variables that the operator's configuration reads its secrets from. */
  readonly withheld: readonly string[];
  /** The variables that runners take their keys from. */
  readonly modelKeys: readonly string[];
  /** `pass_env`. */
  readonly passed: readonly string[];
}

const MODEL_VARIABLE = /^(ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI)_|^GOOGLE_(API_KEY|APPLICATION_CREDENTIALS)$/;
/** Muster's settings, and the ways to a forge that need no token in the environment. */
const ACCESS_VARIABLE =
  /^(MUSTER_(?!CHILD_)|GIT_CONFIG_(COUNT|KEY_|VALUE_|PARAMETERS)|(GIT|SSH)_ASKPASS|GIT_SSH|SSH_AUTH_SOCK)/;
/** Over HTTP, forges take a token in the place of the user's name too. */
const URL_WITH_PASSWORD = /:\/\/[^\s/@:]*:[^\s/@]+@|https?:\/\/[^\s/@:]{20,}@/;
/** One long word, and no file's path. */
const LOOKS_LIKE_KEY = /^[^\s/]\S{15,}$/;

/** Keeps back whatever is named like a secret or holds one, since nobody can list the names that a forge's token goes by. */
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
      // Nothing gets out of some networks without the proxy.
      if (URL_WITH_PASSWORD.test(value) && !/_proxy$/i.test(name)) return false;
      // A folder's name may look like a token, and no program runs without PATH.
      if (containsKnownToken(value) && !value.includes("/")) return false;
      // A secret that names a file, such as a key's, is often the start of PATH or HOME too.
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
