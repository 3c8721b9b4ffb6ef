import { statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join } from "node:path";
import { findOnPath, pathFolders } from "../../common/files/find-on-path.js";
import { isWithinAny, resolvePath } from "./paths.js";

export const SYSTEM_FOLDERS = [
  ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt"],
  ...["/snap", "/nix/store", "/gnu/store", "/home/linuxbrew/.linuxbrew"],
];

/** What a program in a `bin` folder needs from the folder above. */
const BIN_SIBLINGS = ["lib", "lib64", "libexec", "include", "pyvenv.cfg"];

/** Where version managers install, relative to the home. `.cargo` and the like are left out, since they hold tokens. */
const VERSION_MANAGERS = [
  ...[".nvm", ".volta", ".fnm", ".nodenv", ".pyenv", ".rbenv", ".rubies", ".goenv", ".jenv", ".rustup", ".ghcup"],
  ...[".asdf", ".tool-versions", ".sdkman/candidates", ".local/pipx/venvs", ".cache/node/corepack"],
  ...["fnm", "mise", "pipx/venvs", "uv/python", "uv/tools", "pnpm/global"].map((name) => `.local/share/${name}`),
];

/** Variables that name an installation or trusted certificates. */
const PATH_VARIABLES = [
  ...["JAVA_HOME", "GOROOT", "DOTNET_ROOT", "ANDROID_HOME", "RUSTUP_HOME", "PYENV_ROOT", "RBENV_ROOT", "NVM_DIR"],
  ...["VOLTA_HOME", "ASDF_DATA_DIR", "MISE_DATA_DIR", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR"],
  ...["CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT", "CARGO_HTTP_CAINFO"],
];

/** Returns the paths of the user's installed tools, apart from any in the folders `excluded`. They may not exist. */
export function toolchainPaths(env: NodeJS.ProcessEnv, home: string, excluded: readonly string[]): string[] {
  const tooWide = ["/", home, tmpdir()].map((folder) => resolvePath(folder)?.real);
  return [
    ...[...pathFolders(env), dirname(process.execPath)].flatMap((folder) => installationOf(folder, home)),
    ...VERSION_MANAGERS.map((path) => join(home, path)),
    ...PATH_VARIABLES.map((name) => env[name] ?? "").filter((path) => isAbsolute(path)),
  ].filter((path) => {
    const real = resolvePath(path)?.real;
    return real !== undefined && !tooWide.includes(real) && !isWithinAny(real, excluded);
  });
}

/** Returns what a configured command needs to start: its program, and each file that it names by an absolute path. */
export function commandPaths([program = "", ...args]: readonly string[], env: NodeJS.ProcessEnv): string[] {
  const words = [isAbsolute(program) ? program : findOnPath(program, env), ...args];
  const files = words.map((word = "") => word.replace(/^--?[\w-]+=/, "")).filter(isFile);
  return files.flatMap((file) => [file, ...outermostNodeModules(resolvePath(file)?.real ?? "")]);
}

/** A package may load any other that was installed with it. Returns nothing for a path outside `node_modules`. */
export function outermostNodeModules(path: string): string[] {
  return /^.*?\/node_modules(?=\/|$)/.exec(path)?.slice(0, 1) ?? [];
}

function installationOf(folder: string, home: string): string[] {
  if (!/^s?bin$/.test(basename(folder))) return [folder, ...outermostNodeModules(folder)];
  const prefix = dirname(folder);
  // In these two places, `share` holds the data of the user's applications.
  const isPersonal = prefix === home || basename(prefix) === ".local";
  return [folder, ...[...BIN_SIBLINGS, ...(isPersonal ? [] : ["share"])].map((name) => join(prefix, name))];
}

/** Catches errors, because a word of a command may be a whole script, which is too long for a file name. */
function isFile(word: string): boolean {
  try {
    return isAbsolute(word) && statSync(word).isFile();
  } catch {
    return false;
  }
}
