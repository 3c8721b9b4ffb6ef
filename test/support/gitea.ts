import { spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { vi } from "vitest";
import type { Program } from "../../deploy/local/programs/program.js";
import { runOrThrow } from "../../deploy/local/programs/run-program.js";
import type { Json } from "./call.js";
import { sparePort } from "./ports.js";
import { findProgram } from "./tool.js";

const GITEA: Program = {
  title: "Gitea",
  key: "gitea",
  executables: ["gitea"],
  versionFlag: "--version",
  accepts: (major, minor) => major > 1 || minor >= 25,
  defaultFolders: ["/usr/local/bin", "/opt/homebrew/bin"],
  packages: { brew: "gitea", conda: "gitea" },
};

/** Gitea refuses to run as root. */
const NOBODY = { uid: 65534, gid: 65534 };
const PASSWORD = "only-for-tests";

export interface GiteaUser {
  token: string;
  /** Calls `/api/v1`, and throws unless that succeeds. */
  api(method: string, path: string, body?: unknown): Promise<Json>;
  revokeToken(): Promise<void>;
}

export interface Gitea {
  url: string;
  /** The site's administrator. */
  maintainer: GiteaUser;
  addUser(name: string, scopes?: string[]): Promise<GiteaUser>;
  stop(): Promise<void>;
}

/** The path of `gitea`, or undefined where the tests that need it are to be skipped. */
export function findGitea(): Promise<string | undefined> {
  return findProgram(GITEA);
}

/** A throwaway Gitea on loopback, which calls nothing but loopback. */
export async function startGitea(program: string): Promise<Gitea> {
  const url = `http://127.0.0.1:${await sparePort()}`;
  const folder = mkdtempSync(join(tmpdir(), "muster-gitea-"));
  const settings = join(folder, "app.ini");
  writeFileSync(settings, appIni(url));
  const account = process.getuid?.() === 0 ? NOBODY : undefined;
  if (account) for (const path of [folder, settings]) chownSync(path, account.uid, account.gid);
  const options = {
    ...account,
    cwd: folder,
    env: { HOME: folder, USER: "git", PATH: `${dirname(program)}:${process.env.PATH}` },
  };
  const place = ["--work-path", folder, "--config", settings];
  const remove = () => rmSync(folder, { recursive: true, force: true });

  try {
    await runOrThrow(program, [...place, "migrate"], options);
    const admin = ["--username", "maintainer", "--password", PASSWORD, "--email", "maintainer@example.test", "--admin"];
    await runOrThrow(program, [...place, "admin", "user", "create", ...admin, "--must-change-password=false"], options);
  } catch (error) {
    remove();
    throw error;
  }
  const server = spawn(program, [...place, "web"], { ...options, stdio: "ignore" });
  const ended = once(server, "close");
  const stop = async () => {
    server.kill("SIGKILL");
    await ended;
    remove();
  };

  const call = async (authorization: string, method: string, path: string, body?: unknown): Promise<Json> => {
    const headers = { authorization, "content-type": "application/json" };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`);
    return text && JSON.parse(text);
  };
  const signIn = async (name: string, scopes = ["all"]): Promise<GiteaUser> => {
    const basic = `Basic ${btoa(`${name}:${PASSWORD}`)}`;
    const { id, sha1: token } = await call(basic, "POST", `/users/${name}/tokens`, { name: "tests", scopes });
    return {
      token,
      api: (...args) => call(`token ${token}`, ...args),
      revokeToken: () => call(basic, "DELETE", `/users/${name}/tokens/${id}`),
    };
  };

  try {
    const maintainer = await vi.waitFor(() => signIn("maintainer"), { timeout: 120_000, interval: 250 });
    const addUser: Gitea["addUser"] = async (username, scopes) => {
      const user = { username, password: PASSWORD, email: `${username}@example.test`, must_change_password: false };
      await maintainer.api("POST", "/admin/users", user);
      return signIn(username, scopes);
    };
    return { url, maintainer, addUser, stop };
  } catch (cause) {
    const log = readFileSync(join(folder, "log", "gitea.log"), { encoding: "utf8", flag: "a+" });
    await stop();
    throw new Error(`Gitea did not start: ${log.slice(-2000)}`, { cause });
  }
}

function appIni(url: string): string {
  return `
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${new URL(url).port}
ROOT_URL = ${url}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[webhook]
ALLOWED_HOST_LIST = loopback
DELIVER_TIMEOUT = 60
[queue]
TYPE = channel
[log]
MODE = file
LEVEL = Warn
[cron.update_checker]
ENABLED = false
`;
}
