import { clipEnd } from "../../../libs/common/text/clip.js";
import { commitArgument, oneOf, within } from "../../../libs/contracts/arguments.js";
import {
  type FleetServiceDefinition,
  type ForgeServiceDefinition,
  Job,
  OpenPullRequestResponse,
  PostCommentResponse,
  PostReviewResponse,
  type PullRequest,
  Run,
  SetCommitStatusResponse,
  type Thread,
} from "../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import type { BusClient } from "../../../libs/server/bus/bus.js";
import type { Call, Handlers } from "../../../libs/server/bus/call.js";
import type { PullRequestState } from "../forge-clients/forge.js";
import { REVIEW_VERDICTS, STATUS_STATES } from "../forge-clients/forge.js";
import { isSameLogin } from "../forge-clients/mentions.js";
import type { ForgeConnection } from "../forges/connection.js";
import type { TriageDatabase } from "../store/tables.js";
import { type TriageStore, TriageView } from "../store/triage-view.js";
import { observeThread } from "../threads/observe.js";
import { isAllowed } from "../verdicts/decide.js";
import {
  chooseThread,
  findMarked,
  type Holder,
  type LiveThread,
  markerOf,
  requireImplementer,
  requireOwnCommit,
  requireOwnThread,
  requireText,
  verdictFor,
  withMarker,
} from "./decide.js";
import { asRefusal, chooseTie, nameOf, readLive, type Tie, tiesOf } from "./ties.js";
import { type Place, type Write, writeOnce } from "./write-once.js";

export interface WriteParts {
  readonly store: TriageStore;
  readonly locks: TriageDatabase;
  readonly connections: ReadonlyMap<string, ForgeConnection>;
  readonly fleet: BusClient<typeof FleetServiceDefinition>;
}

const STATUS_NAME = "muster/review";
const LONGEST_STATUS = 140;
const LONGEST_TITLE = 250;
const SEE_THREAD = "see whether the thread is locked or gone";

export function forgeHandlers(parts: WriteParts): Handlers<typeof ForgeServiceDefinition> {
  const { store, connections, fleet } = parts;
  const ties = (call: Call): Tie[] => tiesOf(connections, call.repository.full_name);

  /** The tracker refuses a lease that has ended. */
  const holderOf = async (lease: string, call: Call): Promise<Holder> => {
    const { run, job } = await fleet.reportRun({ lease }, call);
    return { run: Run.fromPartial(run ?? {}), job: Job.fromPartial(job ?? {}) };
  };

  const locate = async (id: string, call: Call): Promise<{ tie: Tie; known: Thread; thread: LiveThread }> => {
    const view = new TriageView(store.db, call.repository.id);
    const known = (await view.rows.threads.get(view.key(id)))?.thread;
    const tie = ties(call).find((one) => nameOf(one) === `${known?.forge}:${known?.repository}`);
    if (!known || !tie) {
      const message = `There is no thread ${quote(id)} on a forge that is tied to this repository: take its id from a dispatch.`;
      throw new Refusal("not_found", message, { id });
    }
    const ref = { repository: known.repository, number: known.number, isPr: known.is_pr };
    return { tie, known, thread: await readLive(tie, ref).catch(asRefusal(tie, SEE_THREAD)) };
  };

  const ownThread = async (
    request: { lease: string; thread_id: string },
    call: Call,
  ): Promise<{ holder: Holder; tie: Tie; thread: LiveThread }> => {
    const holder = await holderOf(request.lease, call);
    const { tie, thread } = await locate(chooseThread(holder, request.thread_id), call);
    requireOwnThread(holder, thread);
    return { holder, tie, thread };
  };

  return {
    listForgeRepositories: async (_request, call) => ({
      repositories: ties(call).map(({ connection: { name, config }, repository }) => ({
        forge: name,
        kind: config.kind,
        repository,
      })),
    }),

    async readThread({ thread_id }, call) {
      const { tie, known, thread } = await locate(thread_id, call);
      const { author, self, title, closed, pull } = thread;
      const settings = await new TriageView(store.db, call.repository.id).settings();
      const author_trusted =
        isSameLogin(author, self) ||
        isAllowed(known.forge, author, settings) ||
        (author !== "" &&
          (await tie.connection.forge.canWrite(tie.repository, author).catch(asRefusal(tie, SEE_THREAD))));
      return { thread: { ...known, title, closed }, author, author_trusted, pull_request: pull && present(pull) };
    },

    async openPullRequest(request, call) {
      const head = within("head_branch", requireText("head_branch", request.head_branch), LONGEST_TITLE);
      const base = within("base_branch", requireText("base_branch", request.base_branch), LONGEST_TITLE);
      const title = clipEnd(requireText("title", request.title).trim().replace(/\s+/g, " "), LONGEST_TITLE);
      const holder = await holderOf(request.lease, call);
      requireImplementer(holder);
      const tie = chooseTie(ties(call), request.forge_repository || holder.run.thread_id.replace(/[#!]\d+$/, ""));
      const { repository, connection } = tie;
      const marker = markerOf(call.repository.id, holder, "pull_request", nameOf(tie), head);
      const body = withMarker(request.body, marker);
      const read = async (number: number): Promise<LiveThread & Place> => {
        const thread = await readLive(tie, { repository, number, isPr: true });
        return { ...thread, thread_id: thread.id };
      };
      return writeOnce(parts, call, holder, {
        request: { marker, kind: "pull_request", target: nameOf(tie), text: `${title}\n\n${body}` },
        codec: OpenPullRequestResponse,
        async find() {
          const number = await connection.forge.writes.findPull(repository, head);
          return number === undefined ? undefined : read(number);
        },
        perform: async () => read(await connection.forge.writes.openPull(repository, { head, base, title, body })),
        async answer({ id, number, url, author, self, title }, created, session) {
          const { threads } = session.view.rows;
          // From now on the watcher looks out for its merge. If that knows it already, its reading may be the newer.
          if (!(await threads.get(session.view.key(id)))) {
            const own = isSameLogin(author, self);
            await observeThread(session, {
              id,
              forge: connection.name,
              repository,
              number,
              is_pr: true,
              title,
              url,
              own,
            });
          }
          return { thread: (await threads.require(session.view.key(id))).thread, created };
        },
      }).catch(asRefusal(tie, "see that both branches are there, and that they differ"));
    },

    async postComment(request, call) {
      requireText("text", request.text);
      const { holder, tie, thread } = await ownThread(request, call);
      const marker = markerOf(call.repository.id, holder, "comment", thread.id, request.key);
      const text = withMarker(request.text, marker);
      return writeOnce(parts, call, holder, {
        ...markedText(tie, thread, marker, () => tie.connection.forge.writes.comment(thread, text)),
        request: { marker, kind: "comment", target: thread.id, text },
        codec: PostCommentResponse,
      }).catch(asRefusal(tie, SEE_THREAD));
    },

    async postReview(request, call) {
      const [commit, asked] = [
        commitArgument("commit", request.commit),
        oneOf("verdict", request.verdict, REVIEW_VERDICTS),
      ];
      requireText("text", request.text);
      const { holder, tie, thread } = await ownThread(request, call);
      const marker = markerOf(call.repository.id, holder, "review", thread.id, commit);
      const review = { commit, verdict: verdictFor(holder, thread, asked), text: withMarker(request.text, marker) };
      return writeOnce(parts, call, holder, {
        ...markedText(tie, thread, marker, () => tie.connection.forge.writes.review(thread, review)),
        request: { marker, kind: "review", target: thread.id, text: review.text },
        codec: PostReviewResponse,
      }).catch(asRefusal(tie, "see that the pull request is open, and has this commit"));
    },

    async setCommitStatus(request, call) {
      const [commit, state] = [commitArgument("commit", request.commit), oneOf("state", request.state, STATUS_STATES)];
      const description = clipEnd(request.description.trim().replace(/\s+/g, " "), LONGEST_STATUS);
      const { holder, tie, thread } = await ownThread(request, call);
      requireOwnCommit(holder, thread, commit);
      const { writes } = tie.connection.forge;
      const [status, place] = [
        { name: STATUS_NAME, state, description },
        { url: thread.url, thread_id: thread.id },
      ];
      const marker = markerOf(call.repository.id, holder, "status", commit, state, description);
      return writeOnce(parts, call, holder, {
        request: { marker, kind: "status", target: thread.id, text: `${commit} ${state}: ${description}` },
        codec: SetCommitStatusResponse,
        find: async () => ((await writes.hasStatus(tie.repository, commit, status)) ? place : undefined),
        perform: () => writes.setStatus(tie.repository, commit, status).then(() => place),
        answer: (_place, created) => ({ created }),
      }).catch(asRefusal(tie, "see that the commit has been pushed"));
    },
  };
}

/** How a comment or a review is found and made. */
function markedText(
  tie: Tie,
  thread: LiveThread,
  marker: string,
  post: () => Promise<string>,
): Pick<Write<Place, { url: string; created: boolean }>, "find" | "perform" | "answer"> {
  const at = (url: string | undefined): Place => ({ url: url || thread.url, thread_id: thread.id });
  return {
    async find() {
      // Another try may have posted it between the first reading and the lock.
      const found = findMarked(thread, marker) ?? findMarked(await readLive(tie, thread), marker);
      return found && at(found.url);
    },
    perform: async () => at(await post()),
    answer: ({ url }, created) => ({ url, created }),
  };
}

function present(pull: PullRequestState): PullRequest {
  return {
    head_commit: pull.headCommit,
    head_branch: pull.headBranch,
    base_branch: pull.baseBranch,
    head_ref: pull.headRef,
    from_fork: pull.fromFork,
    merged: pull.merged,
    merge_commit: pull.mergeCommit,
  };
}
