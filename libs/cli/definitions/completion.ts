import { type Command, defineCommand } from "../framework/command.js";

/** Defines `muster completion`, which completes every command that `allCommands` returns, including itself. */
export function completionCommand(allCommands: () => readonly Command[]): Command {
  return defineCommand({
    usage: "completion <SHELL>",
    summary: "Print the completion script for bash, zsh or fish",
    area: "Other",
    suggestions: ["bash", "zsh", "fish"],
    details: `Examples:
  source <(muster completion bash)    in ~/.bashrc
  source <(muster completion zsh)     in ~/.zshrc, after compinit
  muster completion fish | source     in ~/.config/fish/config.fish`,
    load: async () => {
      const { printCompletion } = await import("../handlers/completion/scripts.js");
      return async ({ args: [shell = ""] }) => printCompletion(shell, allCommands());
    },
  });
}
