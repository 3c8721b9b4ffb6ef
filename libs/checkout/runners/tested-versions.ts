/** The agent programs that Muster's tests run, by the name of their command. */
export const TESTED = {
  claude: { title: "Claude Code", package: "@anthropic-ai/claude-code", version: "2.1.358" },
  codex: { title: "Codex", package: "@openai/codex", version: "0.177.3" },
  gemini: { title: "Gemini CLI", package: "@google/gemini-cli", version: "0.72.0" },
  opencode: { title: "opencode", package: "opencode-ai", version: "1.19.5" },
} as const;

export type TestedProgram = (typeof TESTED)[keyof typeof TESTED];
