import type { Json } from "../support/call.js";
import { sourceOf } from "../support/outside.js";
import type { Caller } from "./caller.js";
import { notified, reviewed } from "./checker/effects.js";
import { type Repository, type ReviewWorkspace, TOPICS } from "./client.js";
import { type FinalIssue, finalIssue, type History, repositoryOf, type ViewRows } from "./history.js";
import { eventually } from "./patience.js";
import type { Stores } from "./stores.js";

/** Waits until no service has a reason to append. What has not come to rest in time shows as a violation. */
export async function comeToRest(stores: Stores, admin: Caller, repositories: readonly Repository[]): Promise<void> {
  // This reads what a sync that failed has left unread.
  await syncSources(admin, repositories);
  await eventually(() => stores.areAtRest());
  // Leases that ended meanwhile were written back to the files. The next sync records what it finds there, and the
  // source's own timer would otherwise start it while the run is checked.
  await syncSources(admin, repositories);
  await eventually(() => stores.areAtRest());
}

async function syncSources(admin: Caller, repositories: readonly Repository[]): Promise<void> {
  for (const repository of repositories) {
    const request = { ...repository, source: sourceOf(repository) };
    await eventually(async () => (await admin.ask("SourceService/SyncSource", request)).source.error === "");
  }
}

/** How things stand in the end, as the gateway and the sources' files show it. */
export async function readFinalState(
  admin: Caller,
  place: ReviewWorkspace,
  repositories: readonly Repository[],
): Promise<Pick<History, "issues" | "files" | "shown">> {
  const [issues, files] = [await exportIssues(admin, repositories), new Map<string, string[]>()];
  const shown = await listNotifications(admin, repositories);
  for (const operation of place.operations) {
    const { owner, name, id, task, status, gate, change, files: changed } = operation.request;
    if (operation.answer?.result) {
      const { result } = await admin.ask("ReviewGateService/GetVerdict", { owner, name, gate, change, files: changed });
      shown.push(...reviewed(repositoryOf(operation), result));
    }
    if (status !== "todo") continue;
    // An export leaves sourced issues out.
    const key = `${repositoryOf(operation)}#${id}`;
    files.set(key, place.outside.readTask({ owner, name }, task).split("\n"));
    const { answer } = await admin.send("TrackerService/GetIssue", { owner, name, id });
    if (answer) issues.set(key, finalIssue({ ...answer.issue, comments: answer.comments }));
  }
  return { issues, files, shown };
}

async function listNotifications(admin: Caller, repositories: readonly Repository[]): Promise<string[]> {
  const shown: string[] = [];
  for (const { owner, name } of repositories) {
    let page_token = "";
    do {
      const page = await admin.ask("TriageService/ListNotifications", { owner, name, page_token });
      shown.push(...page.notifications.map(({ notification }: Json) => notified(notification.id)));
      page_token = page.next_page_token;
    } while (page_token);
  }
  return shown;
}

async function exportIssues(admin: Caller, repositories: readonly Repository[]): Promise<Map<string, FinalIssue>> {
  const issues = new Map<string, FinalIssue>();
  for (const { owner, name } of repositories) {
    let page_token = "";
    do {
      const page = await admin.ask("TrackerService/ExportIssues", { owner, name, page_token });
      for (const line of page.jsonl.split("\n").filter(Boolean)) {
        const record = JSON.parse(line);
        if (record.status !== "tombstone") issues.set(`${owner}/${name}#${record.id}`, finalIssue(record));
      }
      page_token = page.next_page_token;
    } while (page_token);
  }
  return issues;
}

/** The views as the run has left them, and as they are when made again from the log. */
export async function viewsAroundRebuild(
  stores: Stores,
  admin: Caller,
  repositories: readonly Repository[],
): Promise<History["views"]> {
  const read = async (): Promise<ViewRows> => {
    const similar: string[] = [];
    for (const repository of repositories) {
      for (const topic of TOPICS) {
        const request = { ...repository, text: `The ${topic} page fails`, limit: 100 };
        similar.push(JSON.stringify([request, await admin.ask("CaptureService/FindSimilar", request)]));
      }
    }
    return { ...(await stores.views()), "capture's similar issues": similar };
  };
  const heads = await stores.heads();
  const live = await read();
  await admin.ask("AdminService/Rebuild", {});
  const rebuilt = await read();
  // Comparing again would prove nothing, since the rebuild has replaced the views that the run had left.
  const grownStreams = [...(await stores.heads())].flatMap(([name, head]) => (heads.get(name) === head ? [] : name));
  return { live, rebuilt, grownStreams };
}
