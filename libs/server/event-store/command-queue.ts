import { type Context, ROOT_CONTEXT, trace, context as traceContext } from "@opentelemetry/api";
import type { Kysely, Transaction } from "kysely";
import { CallClass } from "../../contracts/internal.js";
import { quote, Refusal } from "../../contracts/refusal.js";
import type { Codec } from "../../contracts/service-definition.js";
import { overloaded } from "../bus/capacity.js";
import { isLockFailure, isUniqueViolation, retryStalePlan, StalePlanError } from "../sql/errors.js";
import { inChildSpan, isTraced } from "../telemetry/spans.js";
import { LockBusy } from "./locks.js";
import { type LockRequest, OpenStream, type StreamSetup } from "./open-stream.js";
import type { StoredEvent } from "./read-log.js";
import type { Cause, Work } from "./session.js";
import { withStallRecorded } from "./stalls.js";
import type { View } from "./views.js";

export interface Command<Tables, StreamView extends View, Result> extends LockRequest {
  readonly cause: Cause;
  readonly work: Work<Tables, StreamView, Result>;
  readonly signal?: AbortSignal | undefined;
  /** The command may take long, so it gets a transaction of its own. */
  readonly alone?: boolean | undefined;
  readonly expect?: ((view: StreamView) => void) | undefined;
  /** The request's priority, or undefined for the service's own commands. A full queue refuses only ordinary requests. */
  readonly lane?: CallClass | undefined;
  /** How to recognise a retry of the request, and how to store the response for it. An undefined result is not stored. */
  readonly retry?: { readonly key: string; readonly fingerprint: Buffer; readonly codec: Codec<Result> } | undefined;
}

interface Queued<Tables, StreamView extends View> extends Command<Tables, StreamView, unknown> {
  readonly trace: Context;
  readonly queuedAt: number;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** What a transaction added to a stream. `events` holds only those after the last checkpoint. */
export interface Commit {
  readonly streamId: string;
  readonly head: number;
  readonly events: readonly StoredEvent[];
}

/** A command was refused or cancelled after it had changed something, or must wait for a lock, so its batch is rolled back and run without it. */
class BatchRollback<Failed> extends Error {
  constructor(
    readonly command: Failed,
    cause: unknown,
  ) {
    super("a command failed in a shared transaction", { cause });
  }
}

const MAX_BATCH = 64;
/** Half of the calls that a service accepts at once, so that one stuck repository leaves room for the others. */
export const MAX_QUEUED = 1_024;

/** Runs one stream's commands in order. Commands that arrive during a transaction are batched into the next transaction. */
export class CommandQueue<Tables, StreamView extends View> {
  readonly #db: Kysely<Tables>;
  readonly #setup: StreamSetup<Tables, StreamView>;
  readonly #onCommit: (commit: Commit) => void;
  #waiting: Queued<Tables, StreamView>[] = [];
  #running = false;
  #batchStartedAt = 0;

  constructor(db: Kysely<Tables>, setup: StreamSetup<Tables, StreamView>, onCommit: (commit: Commit) => void) {
    this.#db = db;
    this.#setup = setup;
    this.#onCommit = onCommit;
  }

  /** Resolves once the command's events are durable. */
  run<Result>(command: Command<Tables, StreamView, Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (command.lane === CallClass.LANE_UNSPECIFIED && this.#isFull()) throw overloaded(this.#setup.service, "queue");
      const [trace, queuedAt] = [traceContext.active(), performance.now()];
      const queued = { trace, queuedAt, resolve, reject, ...command } as Queued<Tables, StreamView>;
      // Heartbeats go to the front, because a lease could expire while its heartbeat waits behind a backlog.
      const place =
        command.lane === CallClass.LANE_HEARTBEAT ? this.#waiting.findIndex(({ lane }) => lane !== command.lane) : -1;
      this.#waiting.splice(place === -1 ? this.#waiting.length : place, 0, queued);
      if (!this.#running) void traceContext.with(ROOT_CONTEXT, () => this.#drain());
    });
  }

  /** Drops the commands whose callers have disconnected before it counts. */
  #isFull(): boolean {
    if (this.#waiting.length < MAX_QUEUED) return false;
    this.#waiting = this.#waiting.filter(({ signal, reject }) => {
      if (signal?.aborted) reject(signal.reason);
      return !signal?.aborted;
    });
    return this.#waiting.filter(({ lane }) => lane === CallClass.LANE_UNSPECIFIED).length >= MAX_QUEUED;
  }

  async #drain(): Promise<void> {
    this.#running = true;
    while (this.#waiting.length > 0) {
      const firstAlone = this.#waiting.findIndex(({ alone, locks }) => alone || locks);
      const size = firstAlone === -1 ? MAX_BATCH : Math.max(1, Math.min(firstAlone, MAX_BATCH));
      this.#batchStartedAt = performance.now();
      await withStallRecorded(this.#db, this.#setup.stream.id, () => this.#settle(this.#waiting.splice(0, size)));
    }
    this.#running = false;
  }

  async #settle(batch: Queued<Tables, StreamView>[], isRerun = false): Promise<void> {
    if (batch.length === 0) return;
    try {
      const { replies, commit } = await inTransactionSpan(batch, () =>
        retryStalePlan(() => this.#db.transaction().execute((trx) => this.#runBatch(trx, batch))),
      );
      if (commit) this.#onCommit(commit);
      for (const reply of replies) reply();
    } catch (error) {
      if (error instanceof BatchRollback) {
        error.command.reject(error.cause);
        await this.#settle(batch.filter((command) => command !== error.command));
      } else if (error instanceof Refusal) {
        // The connection is gone, perhaps during the commit. Only a retry with the same request id can tell whether it succeeded.
        for (const command of batch) command.reject(error);
      } else if (batch.length > 1 || (isUniqueViolation(error) && !isRerun)) {
        // The error may come from any command's deferred statement, or another stream took a request id first.
        // Each command runs again in a transaction of its own, so the error reaches only the command that caused it.
        for (const command of batch) await this.#settle([command], batch.length === 1);
      } else {
        // PostgreSQL may end any transaction of a deadlock, also one that was waiting only for its own stream.
        batch[0]?.reject(isLockFailure(error) ? new LockBusy([], error) : error);
      }
    }
  }

  async #runBatch(
    trx: Transaction<Tables>,
    batch: readonly Queued<Tables, StreamView>[],
  ): Promise<{ replies: (() => void)[]; commit: Commit | undefined }> {
    const requestKeys = batch.flatMap(({ retry }) => retry?.key ?? []);
    const open = await OpenStream.lock(trx, this.#setup, requestKeys, batch[0] ?? {}, (view) => {
      for (const { expect } of batch) expect?.(view);
    });
    const [start, lockMs] = [open.position, performance.now() - this.#batchStartedAt];
    const replies: (() => void)[] = [];
    for (const command of batch) {
      const before = open.changes;
      try {
        const result = await traceContext.with(command.trace, () => runCommand(open, command, lockMs));
        replies.push(() => command.resolve(result));
      } catch (error) {
        if (error instanceof LockBusy) throw new BatchRollback(command, error);
        const isOwn = error instanceof Refusal ? !(error instanceof StalePlanError) : command.signal?.aborted;
        if (!isOwn) throw error;
        const isClean = open.changes === before && error instanceof Refusal && error.reason !== "unavailable";
        if (!isClean) throw new BatchRollback(command, error);
        replies.push(() => command.reject(error));
      }
    }
    const events = await open.write();
    const commit = open.position > start ? { streamId: this.#setup.stream.id, head: open.position, events } : undefined;
    return { replies, commit };
  }
}

/** A shared transaction is shown in the trace of its first command, with links to the others. */
function inTransactionSpan<Result>(batch: readonly { trace: Context }[], work: () => Promise<Result>): Promise<Result> {
  const [first, ...others] = batch.filter((command) => isTraced(command.trace));
  if (!first) return work();
  const links = others.flatMap((command) => trace.getSpanContext(command.trace) ?? []).map((context) => ({ context }));
  return inChildSpan("transaction", { links }, work, first.trace);
}

async function runCommand<Tables, StreamView extends View>(
  open: OpenStream<Tables, StreamView>,
  { cause, work, retry, signal, queuedAt, lockWaitMs }: Queued<Tables, StreamView>,
  lockMs: number,
): Promise<unknown> {
  const first = retry && open.storedResponse(retry.key);
  if (retry && first) {
    if (first.fingerprint.equals(retry.fingerprint)) return retry.codec.decode(first.response);
    throw new Refusal(
      "request_id_reused",
      `The request_id ${quote(cause.requestId)} was used for a different request: make a new one for each call.`,
      { request_id: cause.requestId },
    );
  }
  signal?.throwIfAborted();
  const session = open.session(cause, { totalMs: performance.now() - queuedAt, lockMs }, lockWaitMs);
  const result = await work(session);
  // If the caller has disconnected, the command is rolled back. A claim would otherwise be held by nobody.
  signal?.throwIfAborted();
  if (retry && result !== undefined) {
    const response = Buffer.from(retry.codec.encode(result).finish());
    open.storeResponse({ key: retry.key, fingerprint: retry.fingerprint, response, time: session.now });
  }
  return result;
}
