import { homedir } from "node:os";
import { join, relative, resolve } from "node:path";
import { isWithin } from "./paths.js";

/** The variables that move a folder out of its default place in the home, and that place. */
const DEFAULT_PLACES: Readonly<Record<string, string>> = {
  CLAUDE_CONFIG_DIR: ".claude",
  CODEX_HOME: ".codex",
  XDG_CONFIG_HOME: ".config",
  XDG_CACHE_HOME: ".cache",
  XDG_DATA_HOME: ".local/share",
  XDG_STATE_HOME: ".local/state",
};

/** These are unset inside, so that each program uses its default place in the private home. */
export const FOLDER_VARIABLES = [...Object.keys(DEFAULT_PLACES), "GEMINI_CLI_HOME", "XDG_RUNTIME_DIR"];

/** Maps between the user's real paths and places in a home, such as `.codex/auth.json`. */
export class UserFolders {
  readonly home: string;
  readonly #folders: readonly Readonly<{ place: string; path: string }>[];

  constructor(env: NodeJS.ProcessEnv) {
    this.home = resolve(env.HOME || homedir());
    const moved = [
      { place: ".claude.json", path: env.CLAUDE_CONFIG_DIR && join(env.CLAUDE_CONFIG_DIR, ".claude.json") },
      { place: ".gemini", path: env.GEMINI_CLI_HOME && join(env.GEMINI_CLI_HOME, ".gemini") },
      ...Object.entries(DEFAULT_PLACES).map(([name, place]) => ({ place, path: env[name] })),
    ];
    this.#folders = moved.flatMap(({ place, path }) => (path ? { place, path: resolve(path) } : []));
  }

  pathOf(place: string): string {
    const folder = this.#folders.find((moved) => isWithin(place, moved.place));
    return folder ? join(folder.path, relative(folder.place, place)) : join(this.home, place);
  }

  /** Returns undefined for a path that is not below the home or one of the moved folders. */
  placeOf(path: string): string | undefined {
    const folder = [...this.#folders, { place: "", path: this.home }].find((moved) => isWithin(path, moved.path));
    return folder && path !== this.home ? join(folder.place, relative(folder.path, path)) : undefined;
  }

  /** Shortens a path for a message, as the settings accept it. */
  display(path: string): string {
    return isWithin(path, this.home) ? join("~", relative(this.home, path)) : path;
  }
}
