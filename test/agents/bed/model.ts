import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Json } from "../../support/call.js";
import type { AgentProgram } from "./programs.js";
import type { Step, Tokens } from "./steps.js";
import { geminiContent } from "./wire-formats.js";

/** Whose request it is, going by its system prompt. A `side` request is the program's own, such as for a title. */
export type Role = "agent" | "judge" | "reviewer" | "side";

/** The answers for each role, in order. The last is repeated. */
export type Script = Partial<Record<Role, Step[]>> & {
  /** May answer a request itself, which then uses up no step. */
  instead?(request: ModelRequest): Step | undefined;
};

export interface ModelRequest {
  role: Role;
  body: Json;
  /** Every string in the body, joined by line breaks. */
  text: string;
  tools: string[];
  headers: Json;
}

const USUAL: Script = {
  agent: [{ say: "Done." }],
  judge: [{ say: "VERDICT: accepted" }],
  reviewer: [{ say: "VERDICT: major=0 moderate=0 minor=0" }],
};
const PIECE_MS = 100;

const stringsIn = (value: unknown): string[] =>
  typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(stringsIn);

function roleOf(text: string): Role {
  if (text.includes("You screen one line of text")) return "judge";
  return text.includes("You are the reviewer for the gate") ? "reviewer" : "agent";
}

/** A model on loopback that answers a program from a script, in that program's wire format. */
export async function startModel(program: AgentProgram, first: Script = {}) {
  const requests: ModelRequest[] = [];
  const served: Tokens = { input: 0, output: 0 };
  let script: Script = {};
  const play = (next: Script) => {
    const { instead, ...steps } = next;
    script = { ...structuredClone({ ...USUAL, ...steps }), instead };
  };
  play(first);

  /** No two answers have the same counts, so a sum that misses or repeats one is wrong. */
  const nextTokens = () => ({ input: 20_000 + 100 * requests.length, output: 30 + requests.length });
  let last: Tokens;
  const count = (tokens: Tokens, sign = 1) => {
    last = tokens;
    served.input += sign * tokens.input;
    served.output += sign * tokens.output;
  };

  async function answer(step: Step, body: Json, response: ServerResponse) {
    const [id, tokens, { wire }] = [
      String(requests.length),
      ("tokens" in step && step.tokens) || nextTokens(),
      program,
    ];
    const stream = () => response.writeHead(200, { "content-type": "text/event-stream" });
    if ("hang" in step) return;
    if ("trouble" in step) {
      const half = wire.text(id, ["Half an ", "answer"], { input: 0, output: 0 }, body.model).slice(0, -1).join("");
      if (step.trouble === "cut") return void stream().write(half, () => response.destroy());
      if (step.trouble === "closed") return void stream().end(half);
      if (step.trouble === "empty") return void stream().end();
      const error = wire.trouble(step.trouble, step.retryAfter);
      if (Array.isArray(error)) return void stream().end(error.join(""));
      response.writeHead(error.status, { "content-type": "application/json", ...error.headers });
      return void response.end(JSON.stringify(error.body));
    }
    const pauses = Math.ceil((step.overMs ?? 0) / PIECE_MS);
    const events =
      "say" in step
        ? wire.text(id, [...Array.from({ length: pauses }, (_, index) => `${index} `), step.say], tokens, body.model)
        : wire.toolCall(id, "call" in step ? step.call : program.toolCall(step, body), tokens, body.model, pauses);
    stream();
    for (const event of events.slice(0, -1)) {
      response.write(event);
      if (pauses > 0) await sleep(PIECE_MS);
    }
    count(tokens);
    response.end(step.maxTokens ? wire.atMaxTokens(events.at(-1)) : events.at(-1));
  }

  const server = createServer(async (request, response) => {
    const sent = await text(request);
    if (!/\/(messages|responses)(\?|$)|:(streamG|g)enerateContent/.test(request.url))
      return response.writeHead(404).end();
    const body = JSON.parse(sent);
    const [all, side] = [stringsIn(body).join("\n"), program.sideAnswer?.(body)];
    const role = side === undefined ? roleOf(all) : "side";
    requests.push({ role, body, text: all, tools: program.toolsIn(body), headers: request.headers });
    const steps = script[role] ?? [{ say: side }];
    const step = script.instead?.(requests.at(-1)) ?? (steps.length > 1 ? steps.shift() : steps[0]);
    if (!request.url.includes(":generateContent") || !("say" in step)) return answer(step, body, response);
    const tokens = nextTokens();
    count(tokens);
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify(geminiContent({ text: step.say }, tokens)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** The tokens of every answer that was sent whole. */
    served,
    /** Takes the last answer out of `served`. */
    forgetLastAnswer: () => count(last, -1),
    /** Replaces the script. */
    play,
    requests: (role?: Role) => requests.filter((request) => !role || request.role === role),
    stop: () => server.close().closeAllConnections(),
  };
}
