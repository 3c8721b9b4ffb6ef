import type { Json } from "../../../client/json-methods.js";
import type { Departure, Event } from "../../../contracts/index.js";
import { MERGE_QUEUE_SERVICE } from "../../../domain/runs/merge-queue.js";
import type { OptionValues } from "../../framework/command.js";
import type { Invocation } from "../../framework/invocation.js";
import { joinLines, type Report, report } from "../../framework/report.js";
import type { EVENT_OPTIONS } from "../../options/reading.js";
import { safeJson, sanitizeValue } from "../../terminal/sanitize.js";
import type { Style } from "../../terminal/style.js";
import { table } from "../../terminal/table.js";
import { actorName } from "../../views/history.js";
import { shortId, whyItLeft } from "../../views/queue-text.js";
import { localTime } from "../../views/text.js";
import { EVENT_WAIT, retryDuringOutage, untilInterrupted } from "../keep-running.js";

/** A fixed width keeps the columns aligned from one batch of events to the next. */
const TYPE_WIDTH = "TrackerSettingsChanged".length;

/** The fields that name what an event is about, whichever its body has. */
interface Subject {
  readonly issue_id?: string;
  readonly edge?: { readonly issue_id: string; readonly depends_on_id: string } | null;
  readonly fields?: { readonly title?: string | null } | null;
  readonly slug?: string;
  readonly tag?: string;
  readonly account?: string;
}

/** The same for the events of the merge queue. */
interface QueueSubject {
  readonly branch?: string;
  readonly commit?: string;
  readonly job_id?: string;
  readonly issue_id?: string;
  readonly passed?: boolean;
  readonly is_base?: boolean;
  readonly change?: { readonly job_id: string; readonly title: string } | null;
  readonly candidate?: { readonly state: string } | null;
  readonly departure?: Json<Departure> | null;
  readonly flaky?: { readonly job_id: string } | null;
}

export async function events(invocation: Invocation<OptionValues<typeof EVENT_OPTIONS>>): Promise<Report | undefined> {
  const { client, json, options, repository, terminal } = invocation;
  const request = { ...(options.all ? {} : await repository()), services: options.service, limit: options.limit };
  let page = await client.call("EventService/ListEvents", { ...request, cursor: options.cursor });
  if (!options.follow) {
    return report(page, ({ events, cursor, truncated }, style) => [
      events.length === 0 ? "No events. Add --follow to wait for some." : eventLines(events, options.all, style),
      truncated && ["", style.dim(`There are more. For the next page, add --cursor ${cursor}`)],
    ]);
  }

  await untilInterrupted(async (signal) => {
    for (;;) {
      const lines = json
        ? page.events.map((event) => safeJson(event))
        : eventLines(sanitizeValue(page.events), options.all, terminal.style);
      await terminal.write(joinLines(lines));
      const next = { ...request, cursor: page.cursor, wait: EVENT_WAIT };
      page = await retryDuringOutage(terminal, signal, () => client.call("EventService/ListEvents", next, { signal }));
    }
  });
  return undefined;
}

function eventLines(events: readonly Json<Event>[], withRepository: boolean, style: Style): string[] {
  const rows = events.map((event) => [
    style.dim(localTime(event.time ?? "", { seconds: true })),
    withRepository ? event.repository : "",
    event.type.padEnd(TYPE_WIDTH),
    actorName(event.actor?.account || "muster", event.actor?.label ?? ""),
    subject(event, style),
  ]);
  return table(rows, style);
}

function subject(event: Json<Event>, style: Style): string {
  // In JSON the body sits under its type's name in snake case.
  const key = event.type.replace(/\B[A-Z]/g, "_$&").toLowerCase();
  const body = (event as unknown as Record<string, Subject | undefined>)[key] ?? {};
  if (event.stream.startsWith(`${MERGE_QUEUE_SERVICE}.`)) return queueSubject(body, style);
  if (body.edge) return `${style.id(body.edge.issue_id)} -> ${style.id(body.edge.depends_on_id)}`;
  const name = body.issue_id ?? body.slug ?? body.tag ?? body.account ?? "";
  return [style.id(name), body.fields?.title].filter(Boolean).join(" ");
}

function queueSubject(body: QueueSubject, style: Style): string {
  const { change, candidate, departure, flaky, passed, commit } = body;
  const id = body.is_base ? "" : (body.issue_id ?? (change ?? departure ?? flaky ?? body).job_id);
  return [
    id ? style.id(id) : body.branch,
    change?.title,
    candidate?.state,
    departure && whyItLeft(departure),
    passed !== undefined && (passed ? "passed" : "failed"),
    commit && `at ${shortId(commit)}`,
  ]
    .filter(Boolean)
    .join(" ");
}
