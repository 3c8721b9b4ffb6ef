import { clipEnd } from "../../../../libs/common/text/clip.js";
import { commitArgument, oneOf, within } from "../../../../libs/contracts/arguments.js";
import {
  FleetServiceDefinition,
  type ForgeServiceDefinition,
  Job,
  OpenPullRequestResponse,
  PostCommentResponse,
  PostReviewResponse,
  Run,
  SetCommitStatusResponse,
  type Thread,
} from "../../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import type { Call, Handlers } from "../../../../libs/server/bus/call.js";
import { isOnAllowList } from "../../model/decide-verdict.js";
import {
  chooseThread,
  findMarked,
  type LeaseHolder,
  type LiveThread,
  markerOf,
  requireImplementer,
  requireOwnCommit,
  requireOwnThread,
  requireText,
  verdictFor,
  withMarker,
} from "../../model/decide-write.js";
import { isSameLogin } from "../../model/forge/mentions.js";
import { REVIEW_STATUS, REVIEW_VERDICTS, STATUS_STATES } from "../../model/forge/thread.js";
import { PendingReads } from "../../store/pending-reads.js";
import { TriageState } from "../../store/triage-state.js";
import type { TriageContext } from "../context.js";
import { recordThread } from "../notifications/record.js";
import { readFailedChecks } from "./failed-checks.js";
import {
  asRefusal,
  chooseRepository,
  type MappedRepository,
  mappedRepositories,
  nameOf,
  readLive,
} from "./mapped-repositories.js";
import { type Write, type WriteLocation, writeOnce } from "./write-once.js";

type FoundThread = Readonly<{ remote: MappedRepository; thread: LiveThread }>;
type ThreadRequest = Readonly<{ lease: string; thread_id: string }>;

const MAX_STATUS_LENGTH = 140;
const MAX_TITLE_LENGTH = 250;
/** GitLab and Gitea mark a draft at the start of its title. */
const DRAFT_PREFIX_LENGTH = 7;
const PULL_ADVICE = "see that both branches are there, and that they differ";
const THREAD_ADVICE = "see whether the thread is locked or gone";

export function forgeHandlers(context: TriageContext): Handlers<typeof ForgeServiceDefinition> {
  const { store, connections, bus } = context;
  const fleet = bus.client("tracker-projection", FleetServiceDefinition);
  const remotes = (call: Call): MappedRepository[] => mappedRepositories(connections, call.repository);

  /** Asks the tracker whose lease this is. The tracker refuses a lease that has ended. */
  const holderOf = async (lease: string, call: Call): Promise<LeaseHolder> => {
    const { run, job } = await fleet.reportRun({ lease }, call);
    return { run: Run.fromPartial(run ?? {}), job: Job.fromPartial(job ?? {}) };
  };

  const locate = async (id: string, call: Call): Promise<FoundThread & { known: Thread }> => {
    const view = new TriageState(store.db, call.repository.id);
    const known = (await view.rows.threads.get(view.key(id)))?.thread;
    const remote = remotes(call).find((one) => nameOf(one) === `${known?.forge}:${known?.repository}`);
    if (!known || !remote) {
      const message = `There is no thread ${quote(id)} on a forge that is mapped to this repository: take its id from a dispatch.`;
      throw new Refusal("not_found", message, { id });
    }
    const ref = { repository: known.repository, number: known.number, isPr: known.is_pr };
    return { remote, known, thread: await readLive(remote, ref).catch(asRefusal(remote, THREAD_ADVICE)) };
  };

  const ownThread = async (request: ThreadRequest, call: Call): Promise<FoundThread & { holder: LeaseHolder }> => {
    const holder = await holderOf(request.lease, call);
    const { remote, thread } = await locate(chooseThread(holder, request.thread_id), call);
    requireOwnThread(holder, thread);
    return { holder, remote, thread };
  };

  return {
    listForgeRepositories: async (_request, call) => ({
      repositories: remotes(call).map(({ connection: { name, config }, repository }) => ({
        forge: name,
        kind: config.kind,
        repository,
      })),
    }),

    async readThread({ thread_id }, call) {
      const { remote, known, thread } = await locate(thread_id, call);
      const { author, title, closed, pull } = thread;
      const author_trusted =
        isOnAllowList(known.forge, author, await new TriageState(store.db, call.repository.id).settings()) ||
        (await remote.connection.isWriter(remote.repository, author).catch(asRefusal(remote, THREAD_ADVICE)));
      return { thread: { ...known, title, closed }, author, author_trusted, pull_request: pull };
    },

    async readFailedChecks({ thread_id }, call) {
      const { remote, thread } = await locate(thread_id, call);
      return readFailedChecks(remote, thread).catch(asRefusal(remote, THREAD_ADVICE));
    },

    async openPullRequest(request, call) {
      const head = within("head_branch", requireText("head_branch", request.head_branch), MAX_TITLE_LENGTH);
      const base = within("base_branch", requireText("base_branch", request.base_branch), MAX_TITLE_LENGTH);
      const { draft } = request;
      const maxLength = draft ? MAX_TITLE_LENGTH - DRAFT_PREFIX_LENGTH : MAX_TITLE_LENGTH;
      const title = clipEnd(requireText("title", request.title).trim().replace(/\s+/g, " "), maxLength);
      const holder = await holderOf(request.lease, call);
      requireImplementer(holder);
      const remote = chooseRepository(
        remotes(call),
        request.forge_repository || holder.run.thread_id.replace(/[#!]\d+$/, ""),
      );
      const { repository, connection } = remote;
      const marker = markerOf(call.repository.id, holder, "pull_request", nameOf(remote), head);
      const body = withMarker(request.body, marker);
      const read = async (number: number): Promise<LiveThread & WriteLocation> => {
        const thread = await readLive(remote, { repository, number, isPr: true });
        return { ...thread, thread_id: thread.id };
      };
      return writeOnce(context, call, holder, {
        request: { marker, kind: "pull_request", target: nameOf(remote), text: `${title}\n\n${body}` },
        codec: OpenPullRequestResponse,
        async find() {
          const number = await connection.forge.writes.findPull(repository, head);
          return number === undefined ? undefined : read(number);
        },
        perform: async () =>
          read(await connection.forge.writes.openPull(repository, { head, base, title, body, draft })),
        async respond({ id, number, url, author, self, title }, created, session) {
          const [{ threads }, key] = [session.view.rows, session.view.key(id)];
          const update = { id, forge: connection.name, repository, number, is_pr: true, title, url };
          // Recording the thread makes the watcher wait for its merge. If it is stored already, that copy may be newer.
          if (!(await threads.get(key))) await recordThread(session, { ...update, own: isSameLogin(author, self) });
          return { thread: (await threads.require(key)).thread, created };
        },
      }).catch(asRefusal(remote, draft ? `${PULL_ADVICE}, and that the repository allows drafts` : PULL_ADVICE));
    },

    async postComment(request, call) {
      requireText("text", request.text);
      const { holder, remote, thread } = await ownThread(request, call);
      const marker = markerOf(call.repository.id, holder, "comment", thread.id, request.key);
      const text = withMarker(request.text, marker);
      return writeOnce(context, call, holder, {
        ...markedText(remote, thread, marker, () => remote.connection.forge.writes.comment(thread, text)),
        request: { marker, kind: "comment", target: thread.id, text },
        codec: PostCommentResponse,
      }).catch(asRefusal(remote, THREAD_ADVICE));
    },

    async postReview(request, call) {
      const commit = commitArgument("commit", request.commit);
      const asked = oneOf("verdict", request.verdict, REVIEW_VERDICTS);
      requireText("text", request.text);
      const { holder, remote, thread } = await ownThread(request, call);
      const marker = markerOf(call.repository.id, holder, "review", thread.id, commit);
      const review = { commit, verdict: verdictFor(holder, thread, asked), text: withMarker(request.text, marker) };
      return writeOnce(context, call, holder, {
        ...markedText(remote, thread, marker, () => remote.connection.forge.writes.review(thread, review)),
        request: { marker, kind: "review", target: thread.id, text: review.text },
        codec: PostReviewResponse,
      }).catch(asRefusal(remote, "see that the pull request is open, and has this commit"));
    },

    async setCommitStatus(request, call) {
      const [commit, state] = [commitArgument("commit", request.commit), oneOf("state", request.state, STATUS_STATES)];
      const description = clipEnd(request.description.trim().replace(/\s+/g, " "), MAX_STATUS_LENGTH);
      const { holder, remote, thread } = await ownThread(request, call);
      requireOwnCommit(holder, thread, commit);
      const { writes } = remote.connection.forge;
      const status = { name: REVIEW_STATUS, state, description };
      const location = { url: thread.url, thread_id: thread.id };
      const marker = markerOf(call.repository.id, holder, "status", commit, state, description);
      const response = await writeOnce(context, call, holder, {
        request: { marker, kind: "status", target: thread.id, text: `${commit} ${state}: ${description}` },
        codec: SetCommitStatusResponse,
        find: async () => ((await writes.hasStatus(thread, commit, status)) ? location : undefined),
        perform: () => writes.setStatus(thread, commit, status).then(() => location),
        async respond(_place, created, session) {
          const { id, repository, number, isPr: is_pr } = thread;
          const review = { reviewed_commit: commit, review_state: state, review_description: description };
          if (is_pr)
            await recordThread(session, { id, forge: remote.connection.name, repository, number, is_pr, ...review });
          return { created };
        },
      }).catch(asRefusal(remote, "see that the commit has been pushed"));
      // A check may have failed already, or somebody may have pushed during the review.
      if (thread.isPr) await new PendingReads(store.db, remote.connection.name).add([thread]);
      return response;
    },
  };
}

/** Returns the parts of a `Write` that comments and reviews share: both are found by the marker in their text. */
function markedText(
  remote: MappedRepository,
  thread: LiveThread,
  marker: string,
  post: () => Promise<string>,
): Pick<Write<WriteLocation, { url: string; created: boolean }>, "find" | "perform" | "respond"> {
  const at = (url: string | undefined): WriteLocation => ({ url: url || thread.url, thread_id: thread.id });
  return {
    async find() {
      // Another attempt may have posted between the first read and the lock, so the thread is read again.
      const found = findMarked(thread, marker) ?? findMarked(await readLive(remote, thread), marker);
      return found && at(found.url);
    },
    perform: async () => at(await post()),
    respond: ({ url }, created) => ({ url, created }),
  };
}
