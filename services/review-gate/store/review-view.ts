import { type Event, Verdict } from "../../../libs/contracts/index.js";
import type { EventStore } from "../../../libs/server/event-store/event-store.js";
import type { View, Views } from "../../../libs/server/event-store/views.js";
import { json } from "../../../libs/server/sql/stored-text.js";
import { type Change, changeNamedBy, evolveChange } from "../model/change.js";
import { withWaivers } from "../model/verdict.js";
import type { ReviewDatabase, ReviewTables } from "./tables.js";

export type ReviewStore = EventStore<ReviewTables, ReviewView>;

/** One repository's changes and verdicts. */
export class ReviewView implements View {
  constructor(
    private readonly db: ReviewDatabase,
    private readonly repositoryId: string,
  ) {}

  async change(name: string): Promise<Change | undefined> {
    const rows = this.db.selectFrom("changes").select("state").where("repository_id", "=", this.repositoryId);
    return (await rows.where("name", "=", name).executeTakeFirst())?.state;
  }

  /** Returns a digest's verdicts. An independent verdict comes first, because it takes precedence. */
  async verdicts(digest: string): Promise<Verdict[]> {
    const rows = this.db.selectFrom("verdicts").select("verdict").where("repository_id", "=", this.repositoryId);
    const found = await rows.where("digest", "=", digest).orderBy("attestation").execute();
    return found.map(({ verdict }) => Verdict.decode(verdict));
  }

  async newestTaskDigest(contentDigest: string): Promise<string | undefined> {
    const rows = this.db.selectFrom("task_digests").select("digest").where("repository_id", "=", this.repositoryId);
    return (await rows.where("content_digest", "=", contentDigest).executeTakeFirst())?.digest;
  }

  async firstAuthor(digest: string): Promise<string | undefined> {
    const rows = this.db.selectFrom("authors").select("account").where("repository_id", "=", this.repositoryId);
    return (await rows.where("digest", "=", digest).executeTakeFirst())?.account;
  }

  async apply({ body, actor }: Event): Promise<void> {
    if (!body) return;
    const repository_id = this.repositoryId;
    if (body.$case === "change_submitted") {
      const row = { repository_id, digest: body.value.digest, account: body.value.author };
      await this.db
        .insertInto("authors")
        .values(row)
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    } else if (body.$case === "round_finished" || body.$case === "fix_accepted") {
      await this.#putVerdict(body.value.verdict);
    } else if (body.$case === "findings_waived") {
      const { digest, attestation, findings, reason } = body.value;
      const verdict = (await this.verdicts(digest)).find((known) => known.attestation === attestation);
      await this.#putVerdict(verdict && withWaivers(verdict, findings, actor?.account ?? "", reason));
    }

    const name = changeNamedBy(body);
    const state = json(evolveChange(await this.change(name), body));
    await this.db
      .insertInto("changes")
      .values({ repository_id, name, state })
      .onConflict((conflict) => conflict.columns(["repository_id", "name"]).doUpdateSet({ state }))
      .execute();
  }

  async #putVerdict(value: Verdict | undefined): Promise<void> {
    if (!value) return;
    const verdict = Buffer.from(Verdict.encode(value).finish());
    await this.db
      .insertInto("verdicts")
      .values({ repository_id: this.repositoryId, digest: value.digest, attestation: value.attestation, verdict })
      .onConflict((conflict) => conflict.columns(["repository_id", "digest", "attestation"]).doUpdateSet({ verdict }))
      .execute();
    const { content_digest, digest } = value;
    if (!content_digest) return;
    await this.db
      .insertInto("task_digests")
      .values({ repository_id: this.repositoryId, content_digest, digest })
      .onConflict((conflict) => conflict.columns(["repository_id", "content_digest"]).doUpdateSet({ digest }))
      .execute();
  }
}

export const reviewViews: Views<ReviewTables, ReviewView> = {
  open: (trx, streamId) => new ReviewView(trx, streamId),
  async clear(trx, streamId) {
    for (const table of ["changes", "verdicts", "task_digests", "authors"] as const) {
      await trx.deleteFrom(table).where("repository_id", "=", streamId).execute();
    }
  },
};
