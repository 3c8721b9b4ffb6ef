import * as z from "zod";
import { DAY_MS, duration } from "../../common/files/config-values.js";

const COMMAND_HINT = "write the program and its arguments as a list, like [./review-runner, --quick]";

const command = z.array(z.string(COMMAND_HINT), COMMAND_HINT).refine(([program]) => Boolean(program), COMMAND_HINT);
const model = z.string("name the model").min(1, "name the model").describe("The model's name.");

const timeout = duration("write a time of up to a day, like 90s or 10m", 1, DAY_MS)
  .optional()
  .describe("How long one turn may take, up to a day. Default: 10m.");

const PRICE_HINT = "write dollars for a million tokens, like 1.25";
const price = z.number(PRICE_HINT).min(0, PRICE_HINT);

const prices = z
  .strictObject({
    input: price.describe("Dollars for a million input tokens."),
    cached_input: price.optional().describe("Dollars for a million input tokens from the cache. Default: as `input`."),
    output: price.describe("Dollars for a million output tokens."),
  })
  .optional()
  .describe("The model's prices. They replace the program's own estimate of the cost, if it has one.");

const agent = z.strictObject({
  kind: z.enum(["claude", "gemini"]),
  model: model.optional(),
  command: command.optional().describe("Replaces the default program name, and may add arguments."),
  timeout,
  prices,
});

const codex = agent.extend({
  kind: z.literal("codex"),
  network: z
    .boolean("write true or false")
    .optional()
    .describe(
      "Lets an implementer's commands use sockets in Codex's sandbox. Without it a test can neither listen on loopback nor start a process from Node. Default: as in Codex's own configuration.",
    ),
});

const acp = z.strictObject({
  kind: z.literal("acp"),
  command: command.describe("The agent, with the arguments that make it speak the Agent Client Protocol."),
  model: model.optional(),
  timeout,
  prices,
});

const api = z.strictObject({
  kind: z.enum(["anthropic", "openai"]),
  model,
  base_url: z
    .url({ protocol: /^https?$/, error: "write an address like http://127.0.0.1:11434/v1" })
    .optional()
    .describe("The API's address, if it is not the vendor's own."),
  api_key_env: z
    .string()
    .regex(/^[A-Z_][A-Z0-9_]*$/, "name the variable that holds the key, and not the key")
    .optional()
    .describe("The variable that holds the key. Default: `ANTHROPIC_API_KEY` or `OPENAI_API_KEY`."),
  max_tokens: z
    .int()
    .positive()
    .optional()
    .describe("The maximum length of a reply, in tokens. Default: 16000 for `anthropic`."),
  timeout,
  prices,
});

const own = z.strictObject({
  kind: z.literal("command"),
  command: command.describe("Your program and its arguments."),
  model: model.optional(),
  timeout,
  prices,
});

/** One entry of `runners` in muster.yaml. `timeout` comes out in milliseconds. */
export const runnerSchema = z.discriminatedUnion("kind", [agent, codex, acp, api, own], {
  error: "choose the kind claude, codex, gemini, acp, anthropic, openai or command",
});

export type Prices = NonNullable<z.output<typeof prices>>;
export type RunnerSettings = z.output<typeof runnerSchema>;
export type AgentSettings = z.output<typeof agent>;
export type CodexSettings = z.output<typeof codex>;
export type AcpSettings = z.output<typeof acp>;
export type ApiSettings = z.output<typeof api>;
export type CommandSettings = z.output<typeof own>;
