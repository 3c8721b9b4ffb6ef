import { z } from "zod";
import type { Event, ReviewGateServiceDefinition, Round, Verdict } from "../../../../libs/contracts/index.js";
import { pageLimit, readPageToken, writePageToken } from "../../../../libs/contracts/paging.js";
import type { Handlers } from "../../../../libs/server/bus/call.js";
import { asLog } from "../../../../libs/server/event-store/event-store.js";
import { readEvents, readHead } from "../../../../libs/server/event-store/read-log.js";
import { gateHistory } from "../../model/change.js";
import { stateOf } from "../../model/verdict.js";
import { type ReviewStore, ReviewView } from "../../store/review-view.js";

const EVENTS_PER_READ = 100;

/** The read-only calls that list finished rounds. */
export function roundHandlers(
  store: ReviewStore,
): Pick<Handlers<typeof ReviewGateServiceDefinition>, "listRounds" | "getChange"> {
  return {
    async listRounds(request, { repository: { id } }) {
      const limit = pageLimit(request.limit, { defaultLimit: 50, max: 200 });
      const head = await readHead(asLog(store.db), id);
      const newest = Math.min(head, readPageToken(request.page_token, z.int()) ?? head);
      const view = new ReviewView(store.db, id);
      const rounds: Round[] = [];
      for await (const { body, position, time } of newestFirst(store, id, newest)) {
        const verdict = (body?.$case === "round_finished" || body?.$case === "fix_accepted") && body.value.verdict;
        if (!verdict) continue;
        if (rounds.length === limit) return { rounds, next_page_token: writePageToken(position) };
        rounds.push(await toRound(view, await withLaterWaivers(view, verdict), time));
      }
      return { rounds, next_page_token: "" };
    },

    async getChange({ change }, { repository }) {
      const view = new ReviewView(store.db, repository.id);
      const rounds: Round[] = [];
      for (const name of [change, `${change} (independent)`]) {
        for (const { digest, reviewedDigest } of (await view.change(name))?.gates ?? []) {
          // An accepted fix has a verdict on a digest that no reviewer saw.
          const known = [...(await view.verdicts(digest)), ...(await view.verdicts(reviewedDigest))];
          const verdict = known.find((candidate) => candidate.change === name) ?? known[0];
          if (verdict) rounds.push(await toRound(view, verdict));
        }
      }
      return { rounds };
    },
  };
}

async function* newestFirst(store: ReviewStore, streamId: string, newest: number): AsyncGenerator<Event> {
  for (let end = newest; end > 0; end -= EVENTS_PER_READ) {
    const events: Event[] = [];
    // `readEvents` returns fewer events than asked for if they are large, so one range can take several reads.
    for (let after = Math.max(0, end - EVENTS_PER_READ); after < end; after = events.at(-1)?.position ?? end) {
      for (const { event } of await readEvents(asLog(store.db), streamId, after, end - after)) events.push(event);
    }
    yield* events.reverse();
  }
}

async function withLaterWaivers(view: ReviewView, given: Verdict): Promise<Verdict> {
  const stored = await view.verdicts(given.digest);
  return stored.find(({ attestation, round }) => attestation === given.attestation && round === given.round) ?? given;
}

async function toRound(view: ReviewView, verdict: Verdict, time?: Date): Promise<Round> {
  const history = gateHistory(await view.change(verdict.change), verdict.gate);
  return {
    verdict: { ...verdict, files: [] },
    state: stateOf(verdict),
    finished_at: time?.toISOString() ?? "",
    stuck: history.stuck && history.reviewedDigest === verdict.digest,
  };
}
