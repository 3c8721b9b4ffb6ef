import { durationArgument } from "../../../libs/contracts/duration.js";
import type { ReadTranscriptRequest, ReadTranscriptResponse, Run } from "../../../libs/contracts/index.js";
import { isRunId } from "../../../libs/domain/runs/run-id.js";
import type { Call } from "../../../libs/server/bus/call.js";
import { retryOnMessageUntil } from "../../../libs/server/bus/retry-on-message.js";
import { eventSubject, noticeSubject } from "../../../libs/server/bus/subjects.js";
import { positionArgument } from "../model/append.js";
import { entriesAfter } from "../model/page.js";
import { isOver } from "../model/run-end.js";
import { readBatches, readHead } from "../store/transcripts.js";
import { type RunsContext, TRACKER } from "./context.js";

/** Readers pull one page at a time, so nothing is queued for a reader that is slow or gone. */
export async function readTranscript(
  { db, bus, fleet, closing }: RunsContext,
  request: ReadTranscriptRequest,
  call: Call,
): Promise<ReadTranscriptResponse> {
  const after = positionArgument("after", request.after);
  const tailBytes = positionArgument("tail_bytes", request.tail_bytes);
  const waitMs = durationArgument("wait", request.wait) ?? 0;
  const key = { repositoryId: call.repository.id, runId: request.run_id.trim() };
  const getRun = async (): Promise<Run> => (await fleet.getRun({ id: request.run_id }, call)).run as Run;

  const read = async (): Promise<ReadTranscriptResponse> => {
    // The run is read first. If it had ended by then, the entries that are read next are its last.
    const run = await getRun();
    const head = await readHead(db, key);
    const length = head?.length ?? 0;
    const from = tailBytes > 0 ? Math.max(after, length - tailBytes) : after;
    const entries = from < length ? entriesAfter(await readBatches(db, key.runId, from), after, from) : [];
    const position = entries.at(-1)?.position ?? after;
    const more = entries.length > 0 && position < length;
    const ended = !more && isOver(run, head, Date.now());
    const [progress, diff_saved_at] = [head?.progress ?? undefined, head?.diff_saved_at ?? ""];
    return { entries, position, more, ended, progress, diff_saved_at };
  };

  // The id becomes part of a subject.
  if (!isRunId(key.runId)) return read();
  let first: ReadTranscriptResponse | undefined;
  let latest: ReadTranscriptResponse | undefined;
  const subject = [noticeSubject(bus.service, key.runId), eventSubject(TRACKER, key.repositoryId, "RunFinished")];
  await retryOnMessageUntil(bus, { subject, waitMs, signals: [call.signal, closing] }, async () => {
    latest = await read();
    first ??= latest;
    const hasChanged =
      latest.progress?.updated_at !== first.progress?.updated_at || latest.diff_saved_at !== first.diff_saved_at;
    return latest.entries.length > 0 || latest.ended || hasChanged ? latest : undefined;
  });
  return latest ?? read();
}
