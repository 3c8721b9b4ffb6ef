import { type ReactNode, useState } from "react";
import { usePages, useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { ApiResponse, HistoryEntry } from "../../api/types.js";
import { Person } from "../../components/badges.js";
import { Button } from "../../components/button.js";
import { Form } from "../../components/form.js";
import { Markdown } from "../../components/markdown.js";
import { ErrorMessage, LoadMore } from "../../components/query-status.js";
import { RelativeTime } from "../../components/time.js";
import { Link } from "../../routing/route.js";
import { OwnComment } from "./own-comment.js";

export function History({ id, response }: { id: string; response: ApiResponse<"TrackerService/GetIssue"> }): ReactNode {
  const { canWrite } = useRepository();
  const comment = useWrite("TrackerService/AddComment");
  const [wantsOlder, setWantsOlder] = useState(false);
  const page_token = response.history_page_token;
  const older = usePages(
    "TrackerService/ListHistory",
    { id, page_token },
    { enabled: wantsOlder && page_token !== "" },
  );
  const pages = [...((page_token && older.data?.toReversed()) || []), response];
  return (
    <section aria-label="History">
      <h2>History</h2>
      {page_token !== "" && !wantsOlder && (
        <Button label="Show older" className="more" onClick={() => setWantsOlder(true)} />
      )}
      <LoadMore pages={older}>Show older</LoadMore>
      <ErrorMessage error={older.error} />
      <ol className="history">
        {pages
          .flatMap(({ history }) => history)
          .map((entry, index) => (
            // A comment that is being edited must keep its state when entries before it go.
            <Entry key={isWrittenHere(entry) ? `comment ${entry.ref}` : index} id={id} entry={entry} />
          ))}
      </ol>
      {canWrite && (
        <Form
          action="Comment"
          write={comment}
          onSubmit={({ text }, form) =>
            comment.send({ id, text }, () => new FormData(form).get("text") === text && form.reset())
          }
        >
          <textarea name="text" required aria-label="Your comment" placeholder="Write a comment, in Markdown" />
        </Form>
      )}
    </section>
  );
}

/** False for a comment that was imported. */
function isWrittenHere({ kind, event }: HistoryEntry): boolean {
  return kind === "comment" && event.startsWith("Comment");
}

function Entry({ id, entry }: { id: string; entry: HistoryEntry }): ReactNode {
  const { kind, event, actor, agent, summary, text, created_at, ref } = entry;
  const { account, canWrite } = useRepository();
  const isOwn = canWrite && isWrittenHere(entry) && actor === account;
  return (
    <li className={kind === "comment" ? "comment panel" : "event"}>
      <p className="line">
        {kind === "comment" ? <Person name={actor} /> : <bdi>{summary}</bdi>}
        <span className="quiet">
          {kind === "comment" && event === "CommentEdited" && "edited · "}
          {agent && `via ${agent} · `}
          <Link to={{ view: "issue", id, ref }} className="moment" title="Rewind to this change">
            <RelativeTime time={created_at} />
          </Link>
        </span>
      </p>
      {isOwn ? <OwnComment id={id} commentRef={ref} text={text} /> : text && <Markdown text={text} />}
    </li>
  );
}
