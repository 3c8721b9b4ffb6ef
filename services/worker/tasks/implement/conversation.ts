import { needsNewConversation, RunnerFailure } from "../../../../libs/checkout/runners/errors.js";
import type { AgentEvent } from "../../../../libs/checkout/runners/events.js";
import { runTurn } from "../../../../libs/checkout/runners/run-turn.js";
import type { Reply } from "../../../../libs/checkout/runners/turn.js";
import { fullName } from "../../../../libs/client/repository.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import { agentLabelOf } from "../../../../libs/domain/runs/agent-label.js";
import type { ProgramAccess } from "../../git/program-access.js";
import { type Answer, readAnswer } from "../../model/answer.js";
import { paragraphs } from "../../model/block.js";
import { logEvent } from "../../model/log-events.js";
import { EARLIER_WORK, FULL_CONTEXT } from "../../model/task-prompt.js";
import type { ActiveRun } from "../../runs/active-run.js";

export interface ConversationOptions {
  readonly access: ProgramAccess;
  readonly system: string;
  /** The first prompt, which has all that a new conversation needs. */
  readonly task: string;
  readonly untrusted: boolean;
  /** Whether to resume the job's last conversation, if the runner still has it. */
  readonly resumes: boolean;
}

const TOKEN_MARGIN_MS = 60_000;
/** How often a prompt is retried in a new conversation after the model's context was full. */
const MAX_RESTARTS = 2;
const MAX_TRANSCRIPT_LENGTH = 1_000_000;

/** A run's conversation with its agent. */
export class Conversation {
  /** The last message of the last whole turn, with its markers. Secrets are masked. */
  lastMessage = "";
  #session: string;
  /** All that a new conversation must be told: the task, and what people have added to it. */
  #task: string;
  /** Whether `#session` has had the task in this run. */
  #isBriefed = false;
  /** The prompt of a turn that was interrupted before the agent showed that it had read it. */
  #unread = "";
  /** The runner may have lost the conversation: it is an earlier run's, or its last turn was interrupted. */
  #isInDoubt = true;

  constructor(
    private readonly run: ActiveRun,
    private readonly options: ConversationOptions,
  ) {
    const { job } = run.work;
    this.#task = options.task;
    this.#session = options.resumes && job.runner === run.context.settings.runner ? job.session : "";
  }

  /**
   * Gives the agent a turn: on the task if there is no `feedback`. A turn that a person interrupts returns an empty
   * answer. A runner that cannot resume the conversation gets the task again.
   */
  async send(feedback = ""): Promise<Answer> {
    let lead = feedback && EARLIER_WORK;
    for (let restarts = 0; ; restarts++) {
      const isResumed = this.#session !== "";
      const before =
        isResumed && this.#isBriefed ? this.#unread : paragraphs(this.#task, !this.#task.includes(lead) && lead);
      try {
        return await this.#turn(paragraphs(before, feedback));
      } catch (error) {
        if (error instanceof RunnerFailure && error.kind === "context_full" && restarts < MAX_RESTARTS) {
          this.run.print("The conversation is full, so a new one starts");
          lead = FULL_CONTEXT;
        } else if (isResumed && this.#isInDoubt && needsNewConversation(error))
          this.run.note(`The conversation could not be resumed, so a new one starts. ${error.message}`);
        else throw error;
        this.#session = "";
      }
    }
  }

  /** Adds to what a new conversation is told. */
  addToTask(text: string): void {
    this.#task = paragraphs(this.#task, text);
  }

  async #turn(prompt: string): Promise<Answer> {
    const { run } = this;
    const { context } = run;
    await run.startStep("implement");
    const token = await this.#createTurnToken();
    const interruption = run.instructions.signal;
    let transcript = "";
    if (this.#session) run.addToReport({ session: this.#session });
    const onEvent = (event: AgentEvent): void => {
      run.observe(event);
      logEvent(run.log, event);
      if (event.type === "session" && event.session !== this.#session) {
        this.#session = event.session;
        run.reportSession(event.session);
      }
      if (event.type === "text") transcript = (transcript + event.text).slice(-MAX_TRANSCRIPT_LENGTH);
      if (event.type === "tool_call" || event.type === "retry") transcript += "\n";
    };
    try {
      const { text, session, model } = await this.#ask(prompt, token, interruption, onEvent);
      [this.#session, this.#unread, this.#isInDoubt] = [session, "", false];
      run.addToReport({ model, session });
      run.workingRunners.add(context.settings.runner);
      const clean = (raw: string): string => context.mask(raw).toWellFormed();
      this.lastMessage = clean(text).trim();
      return readAnswer(this.lastMessage, clean(transcript));
    } catch (error) {
      if (run.signal.aborted || error !== interruption.reason) throw error;
      [this.#unread, this.#isInDoubt] = [transcript === "" ? prompt : "", true];
      return readAnswer("");
    } finally {
      this.#isBriefed = true;
      run.transcript.endStreams();
      // A failure to revoke the token is ignored, because the token expires anyway.
      await run.trace
        .traced(context.client)
        .call("AccessService/RevokeToken", { token })
        .catch(() => {});
    }
  }

  #ask(prompt: string, token: string, interruption: AbortSignal, onEvent: (event: AgentEvent) => void): Promise<Reply> {
    const { run } = this;
    const { context } = run;
    const { access, system, untrusted } = this.options;
    const { cwd, read, write } = access;
    const [url, repository, actor] = [context.url(), fullName(context.repository), agentLabelOf(context.name)];
    const mcpUrl = `${url}/mcp?repo=${repository}&run=${run.work.run.id}`;
    // Models get compact results. A user's script, which reads `MUSTER_MCP_URL`, may rely on any field.
    const tools = { url: `${mcpUrl}&compact=true`, token, actor };
    const env = {
      ...context.environments.models,
      ...access.env,
      MUSTER_URL: url,
      MUSTER_MCP_URL: mcpUrl,
      MUSTER_REPO: repository,
      MUSTER_ACTOR: actor,
      TRACEPARENT: run.trace.traceparent,
      MUSTER_RUN: run.work.run.id,
      MUSTER_DELIVER: run.work.run.deliver ?? "change",
      MUSTER_ISSUE: run.work.issue?.id.replaceAll("\0", ""),
    };
    return runTurn(context.runner, {
      ...{ task: "implement", system, prompt, session: this.#session, cwd, env, tools, untrusted, onEvent },
      confinement: run.sandboxes && { sandboxes: run.sandboxes, home: "agent", read, write },
      signal: AbortSignal.any([run.signal, interruption]),
      silenceMs: context.settings.silence,
    });
  }

  /** Creates a token for one turn, bound to the run. */
  async #createTurnToken(): Promise<string> {
    const { repository, settings } = this.run.context;
    const { client, work } = this.run;
    const request = {
      repositories: [fullName(repository)],
      run_id: work.run.id,
      note: `The agent of run ${work.run.id}`,
    };
    for (;;) {
      const { token, info } = await client
        .call("AccessService/CreateToken", { ...request, ttl: `${settings.timeout + TOKEN_MARGIN_MS}ms` })
        .catch((error: unknown) => {
          // The worker's own token expires before that ttl. Without a ttl, the new token expires together with it.
          if (error instanceof Refusal && error.reason === "permission_denied")
            return client.call("AccessService/CreateToken", request);
          throw error;
        });
      if (token) return token;
      // A retried request does not return the token again, so that token is revoked and another is created.
      await client.call("AccessService/RevokeToken", { token: info?.id });
    }
  }
}
