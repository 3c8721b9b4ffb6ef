import { resolve } from "node:path";
import { Git } from "../../../../checkout/git/git.js";
import { type PlannedEdit, planEdit } from "./config-file.js";

const EXCLUDE_NOTE = "# Names paths of this machine (muster mcp install)";

/** The git operations that an install needs. File names are relative to the checkout's root, with forward slashes. */
export class GitCheckout extends Git {
  async tracks(file: string): Promise<boolean> {
    return (await this.text(["ls-files", "--", file])) !== "";
  }

  async setAlias(name: string, value: string): Promise<void> {
    await this.run(["config", "--local", `alias.${name}`, value]);
  }

  /** Plans to list the files that are not `shared` in `.git/info/exclude`, and to remove those that are. */
  async planExclusions(files: readonly Readonly<{ file: string; shared: boolean }>[]): Promise<PlannedEdit> {
    const path = resolve(this.cwd, await this.text(["rev-parse", "--git-path", "info/exclude"]));
    return planEdit(path, (before) =>
      files.reduce((text, { file, shared }) => {
        const lines = `${EXCLUDE_NOTE}\n/${file}\n`;
        if (shared) return text.replace(lines, "");
        return text.includes(lines) ? text : `${text}${/(^|\n)$/.test(text) ? "" : "\n"}${lines}`;
      }, before),
    );
  }
}
