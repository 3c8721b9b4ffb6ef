import "./memories.css";
import { Brain, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { call } from "../../api/call.js";
import { usePages, useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { Memory } from "../../api/types.js";
import { Badge, Person } from "../../components/badges.js";
import { Disclosure } from "../../components/disclosure.js";
import { Form, TextField } from "../../components/form.js";
import { LinkedIds } from "../../components/linked-ids.js";
import { Markdown } from "../../components/markdown.js";
import { Empty, Loaded, LoadMore } from "../../components/query-status.js";
import { SearchBox } from "../../components/search-box.js";
import { RelativeTime } from "../../components/time.js";
import { useRoute } from "../../routing/route.js";

export function MemoriesView(): ReactNode {
  const { q } = useRoute();
  const { ref, canWrite } = useRepository();
  const query = usePages("TrackerService/ListMemories", { ref, q });
  return (
    <>
      <div className="toolbar">
        <SearchBox label="Search memories" />
        {canWrite && (
          <Disclosure Icon={Plus} label="New memory">
            {(close) => <RememberForm close={close} />}
          </Disclosure>
        )}
      </div>
      <Loaded query={query}>
        {(pages) =>
          pages[0]?.total === 0 ? (
            <Empty Icon={Brain} title="No memories yet">
              A memory is a note that one agent leaves for the next:{" "}
              <code>muster remember SLUG "What was learned"</code>.
            </Empty>
          ) : pages[0]?.memories.length === 0 ? (
            <Empty Icon={Brain} title="No memory matches">
              Try a shorter part of its name or text.
            </Empty>
          ) : (
            <div className="page memories">
              <LinkedIds texts={pages.flatMap(({ memories }) => memories.map(({ text }) => text))}>
                {pages.flatMap(({ memories }) =>
                  memories.map((memory) => <MemoryCard key={memory.slug} memory={memory} />),
                )}
              </LinkedIds>
              <LoadMore pages={query} />
            </div>
          )
        }
      </Loaded>
    </>
  );
}

function MemoryCard({ memory }: { memory: Memory }): ReactNode {
  const { canWrite } = useRepository();
  const forget = useWrite("TrackerService/Forget");
  const { slug, text, revision, stale } = memory;
  return (
    <article className="memory panel" aria-label={slug}>
      <header className="line">
        <h2>{slug}</h2>
        {stale && <Badge tone="amber">Stale</Badge>}
      </header>
      <Markdown text={text} />
      <footer className="buttons">
        <Person name={revision?.author ?? ""} />
        <span className="quiet">
          <RelativeTime time={revision?.date ?? ""} />
        </span>
        {canWrite && <Disclosure label="Edit">{(close) => <RememberForm memory={memory} close={close} />}</Disclosure>}
        {canWrite && (
          <Disclosure label="Forget">
            {(close) => (
              <Form action="Forget it" write={forget} onSubmit={() => forget.send({ slug })} onCancel={close}>
                <p>Agents will no longer get this memory. Rewind still shows it.</p>
              </Form>
            )}
          </Disclosure>
        )}
      </footer>
    </article>
  );
}

function RememberForm({ memory, close }: { memory?: Memory; close(): void }): ReactNode {
  const write = useWrite("TrackerService/Remember");
  const [original] = useState(memory?.text);
  const [text, setText] = useState(original ?? "");
  const hasConflict = memory?.text !== original && memory?.text !== text && !write.isPending;
  const { owner, name } = useRepository();
  /** The memory that already has the name which was typed for a new one. */
  const [existing, setExisting] = useState<Memory>();
  const remember = async ({ slug = memory?.slug ?? "" }: Record<string, string>): Promise<void> => {
    if (!memory && !existing) {
      // If this call fails, so will the write, which then shows the error.
      const matches = await call("TrackerService/ListMemories", { owner, name, q: slug }).catch(() => undefined);
      const same = matches?.memories.find((other) => other.slug === slug.trim() && other.text !== text);
      if (same) return setExisting(same);
    }
    write.send({ slug, text, verbatim: true }, close);
  };
  return (
    <Form
      action={hasConflict ? "Overwrite their changes" : existing ? "Replace it" : "Remember"}
      write={write}
      onSubmit={remember}
      onCancel={close}
    >
      {!memory && (
        <TextField
          label="Name"
          name="slug"
          required
          placeholder="Such as test-setup"
          onChange={() => setExisting(undefined)}
        />
      )}
      <label>
        Text <textarea required value={text} onChange={({ target }) => setText(target.value)} />
      </label>
      {existing && (
        <div className="callout amber" role="alert">
          <strong>A memory has this name already. Choose another name, or replace this text:</strong>
          <Markdown text={existing.text} />
        </div>
      )}
      {hasConflict && (
        <p className="callout amber" role="alert">
          Someone else has changed this memory meanwhile. Their version is above.
        </p>
      )}
    </Form>
  );
}
