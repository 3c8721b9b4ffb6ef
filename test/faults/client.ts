import { setTimeout as delay } from "node:timers/promises";
import type { Json } from "../support/call.js";
import { type Outside, sourceOf } from "../support/outside.js";
import { changeTo, review } from "../support/review.js";
import type { Caller } from "./caller.js";
import { finalIssue, type Operation, READ, WEBHOOK } from "./history.js";
import type { Random } from "./random.js";

export interface Repository {
  readonly owner: string;
  readonly name: string;
}

/** What the clients share. */
export interface ReviewWorkspace {
  /** Each repository, and the ids of the issues that are known to be in it. */
  readonly issues: ReadonlyMap<Repository, string[]>;
  readonly operations: Operation[];
  readonly outside: Outside;
  /** Each repository's newest thread on the forge. */
  readonly threads: Map<Repository, ReturnType<Outside["openThread"]>>;
  /** The mean pause before each call. */
  readonly paceMs: number;
  readonly ending: AbortSignal;
}

export const TOPICS = ["cart", "checkout", "invoice", "login", "search", "refund", "coupon", "profile"];

/** Clients crowd around the newest few issues, so that they collide. */
const CROWDED = 6;

/** For so many calls of the run, clients that review the same bytes can meet. */
const CALLS_PER_SHARED_CHANGE = 100;

const nameOf = ({ owner, name }: Repository, id: string): string => `${owner}/${name}#${id}`;
/** Only its source may edit or delete such an issue. */
const isSourced = (id: string): boolean => id.includes(":");

/** An agent that works on issues, has changes reviewed, talks on a forge and edits plans, and writes down each call. */
export class Client {
  readonly #caller: Caller;
  readonly #random: Random;
  readonly #place: ReviewWorkspace;
  #count = 0;

  constructor(caller: Caller, random: Random, place: ReviewWorkspace) {
    this.#caller = caller;
    this.#random = random;
    this.#place = place;
  }

  /** @param index Decides its first task, so that even the shortest run reaches every service. */
  async run(index: number): Promise<void> {
    const [create, work] = [this.#create, this.#work];
    const beside = [this.#review, this.#mention, this.#plan, this.#capture];
    const edits = [this.#comment, this.#link, this.#update, this.#createMany];
    const tasks = [create, create, this.#capture, ...edits, work, work, work, work, ...beside];
    await beside[index % beside.length]?.call(this, this.#someRepository());
    while (!this.#place.ending.aborted) {
      const repository = this.#someRepository();
      const task = this.#random.oneIn(12) ? this.#random.pick([this.#import, this.#delete]) : this.#random.pick(tasks);
      await (this.#known(repository).length === 0 ? create : task).call(this, repository);
    }
  }

  async #create(repository: Repository): Promise<void> {
    const fields = {
      title: `Mend the ${this.#random.pick(TOPICS)} ${this.#word()}`,
      priority: this.#random.between(0, 4),
    };
    const answer = await this.#write("TrackerService/CreateIssue", { ...repository, fields });
    if (!answer) return;
    this.#known(repository).push(answer.issue.id);
    await this.#read(repository, answer.issue.id);
  }

  /** An epic whose children form a chain. The epic waits for an issue of any repository. */
  async #createMany(repository: Repository): Promise<void> {
    const children = Array.from({ length: this.#random.between(1, 4) }, (_, index) => ({
      key: `step${index}`,
      parent: "epic",
      depends_on: index > 0 ? [`step${index - 1}`] : [],
    }));
    const far = this.#someRepository();
    const depends_on = this.#known(far).length > 0 ? [nameOf(far, this.#someIssue(far))] : [];
    const issues = [{ key: "epic", depends_on }, ...children].map((issue) => ({
      ...issue,
      fields: { title: `Planned ${this.#word()}` },
    }));
    const answer = await this.#write("TrackerService/CreateIssues", { ...repository, issues });
    if (answer) this.#known(repository).push(...answer.issues.map(({ id }: Json) => id));
  }

  async #update(repository: Repository): Promise<void> {
    const id = this.#someIssue(repository);
    if (isSourced(id)) return;
    const change = { fields: { priority: this.#random.between(0, 4) }, append_notes: `Noted ${this.#word()}` };
    await this.#write("TrackerService/UpdateIssue", { ...repository, id, ...change, add_labels: [this.#word()] });
    await this.#read(repository, id);
  }

  /** Other clients go on using the issue. */
  async #delete(repository: Repository): Promise<void> {
    const id = this.#someIssue(repository);
    if (isSourced(id)) return;
    await this.#write("TrackerService/DeleteIssue", { ...repository, id });
    await this.#read(repository, id);
  }

  /** It follows a write without a pause, and may go to other replicas than the write did. */
  async #read(repository: Repository, id: string): Promise<void> {
    const { answer, ...operation } = await this.#caller.send(READ, { ...repository, id }, 2_000);
    const shown = answer && finalIssue({ ...answer.issue, comments: answer.comments });
    this.#place.operations.push({ ...operation, answer: shown });
  }

  /** Half of the sentences are ones that other clients say too. */
  async #capture(repository: Repository): Promise<void> {
    const problem = `The ${this.#random.pick(TOPICS)} page ${this.#random.oneIn(2) ? this.#word() : "often"} fails.`;
    const request = { ...repository, problem, current_behavior: `It shows ${this.#word()}` };
    const answer = await this.#write("CaptureService/CaptureIssue", request);
    if (answer?.outcome === "created") this.#known(repository).push(answer.issue.id);
  }

  async #comment(repository: Repository, id = this.#someIssue(repository), lease = ""): Promise<void> {
    await this.#write("TrackerService/AddComment", { ...repository, id, lease, text: `Tried ${this.#word()}` });
    if (!lease) await this.#read(repository, id);
  }

  async #link(repository: Repository): Promise<void> {
    const far = this.#someRepository();
    if (this.#known(far).length === 0) return;
    const [from, id] = [this.#someIssue(repository), this.#someIssue(far)];
    if (far === repository && from === id) return;
    const add = (at: Repository, from: string, to: string) =>
      this.#write("TrackerService/AddEdge", { ...at, from, to });
    // One edge in three races with its reverse, and only one of the two may succeed.
    await Promise.all([
      add(repository, from, far === repository ? id : nameOf(far, id)),
      this.#random.oneIn(3) && add(far, id, nameOf(repository, from)),
    ]);
  }

  async #work(repository: Repository): Promise<void> {
    const which = this.#random.oneIn(2) ? { id: this.#someIssue(repository) } : { wait: "1s" };
    const ttl = `${this.#random.between(1, 6)}s`;
    const claim = await this.#write("TrackerService/ClaimWork", { ...repository, ...which, ttl });
    if (!claim?.lease) return;
    const held = { ...repository, id: claim.issue.id, lease: claim.lease.id };
    for (let beats = this.#random.between(0, 2); beats > 0; beats--) {
      if (!(await this.#write("TrackerService/RenewLease", held))) return;
    }
    if (this.#random.oneIn(3)) await this.#comment(repository, held.id, held.lease);
    const ending = this.#random.pick(["CloseIssue", "CloseIssue", "CloseIssue", "ReleaseIssue", undefined]);
    if (ending) await this.#write(`TrackerService/${ending}`, { ...held, reason: this.#word() });
  }

  /** The file's first half is staged, and its second comes with the last call. */
  async #import(repository: Repository): Promise<void> {
    const import_id = this.#word();
    const ids = Array.from({ length: this.#random.between(2, 12) }, (_, index) => `${import_id}-${index}`);
    const lines = ids.map((id, index) => {
      const dependencies = index % 2 === 1 ? [{ issue_id: id, depends_on_id: ids[index - 1], type: "blocks" }] : [];
      return JSON.stringify({ id, title: `Imported ${id}`, status: "open", priority: 2, dependencies });
    });
    const file = Buffer.from(lines.join("\n"));
    const [first, data] = [file.subarray(0, file.length >> 1), file.subarray(file.length >> 1)].map((half) =>
      half.toString("base64"),
    );
    if (!(await this.#send("TrackerService/StageImport", { ...repository, import_id, data: first }))) return;
    const request = { ...repository, import_id, staged_parts: 1, data };
    if (await this.#write("TrackerService/ImportIssues", request, { ids })) this.#known(repository).push(...ids);
  }

  async #review(repository: Repository): Promise<void> {
    const shared = `Change ${Math.floor(this.#place.operations.length / CALLS_PER_SHARED_CHANGE)}`;
    const change = changeTo(repository, this.#random.oneIn(2) ? shared : this.#word(), this.#word());
    await review((method, request) => this.#write(method, request), change, `Rename ${this.#word()}`);
  }

  /** Half of the threads get no second webhook that would make up for a lost one. Some deliveries come twice. */
  async #mention(repository: Repository): Promise<void> {
    const { outside, threads } = this.#place;
    if (!threads.has(repository) || this.#random.oneIn(5)) threads.set(repository, outside.openThread(repository));
    const thread = (this.#random.oneIn(2) && threads.get(repository)) || outside.openThread(repository);
    const text = `@bot see ${this.#word()}`;
    const comment = thread.comment("ann", text).state.timeline.at(-1).id;
    const request = { ...repository, number: thread.number };
    for (let sends = this.#random.oneIn(4) ? 2 : 1; sends > 0; sends--) {
      await this.#send(WEBHOOK, request, { text, comment });
    }
  }

  /** A task is drafted, and then deleted or made ready. From then on only Muster writes to its file. */
  async #plan(repository: Repository): Promise<void> {
    const [{ outside }, source, task] = [this.#place, sourceOf(repository), this.#word()];
    const id = `${source}:${task}`;
    const sync = async (notes: Json): Promise<boolean> => {
      const request = { ...repository, source, incremental: this.#random.oneIn(2) };
      return (await this.#send("SourceService/SyncSource", request, { id, task, ...notes }))?.source.error === "";
    };
    const write = (status: string): Promise<boolean> => {
      const title = `Plan ${this.#word()}`;
      outside.writeTask(repository, task, { title, status });
      return sync({ title, status });
    };
    const isDrafted = await write("draft");
    if (isDrafted && this.#random.oneIn(4)) {
      outside.removeTask(repository, task);
      await sync({ removed: true });
    } else if (await write("todo")) this.#known(repository).push(id);
  }

  #write(method: string, request: Json, notes?: Json): Promise<Json> {
    return this.#send(method, { ...request, request_id: this.#word() }, notes);
  }

  /** @param notes What the checker needs to know beside the request. */
  async #send(method: string, request: Json, notes?: Json): Promise<Json> {
    await delay(this.#random.between(0, 2 * this.#place.paceMs));
    const firstWaitMs = this.#random.oneIn(10) ? this.#random.between(5, 100) : 2_000;
    const operation = await this.#caller.send(method, request, firstWaitMs);
    this.#place.operations.push({ ...operation, request: { ...request, ...notes } });
    return operation.answer;
  }

  /** A word that nothing else in the run holds. */
  #word(): string {
    return `${this.#random.name}n${this.#count++}`;
  }

  #someRepository(): Repository {
    return this.#random.pick([...this.#place.issues.keys()]);
  }

  #known(repository: Repository): string[] {
    return this.#place.issues.get(repository) ?? [];
  }

  #someIssue(repository: Repository): string {
    return this.#random.pick(this.#known(repository).slice(-CROWDED));
  }
}
