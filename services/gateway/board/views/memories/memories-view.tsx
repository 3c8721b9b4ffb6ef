import "./memories.css";
import { Brain, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Json } from "../../../../../libs/client/json-methods.js";
import type { Memory } from "../../../../../libs/contracts/index.js";
import { usePages, useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import { Badge, Person } from "../../components/badges.js";
import { Form, Opener } from "../../components/form.js";
import { Markdown } from "../../components/markdown.js";
import { Empty, Loaded, More } from "../../components/query-status.js";
import { SearchBox } from "../../components/search-box.js";
import { When } from "../../components/time.js";
import { useAddress } from "../../routing/route.js";

export function MemoriesView(): ReactNode {
  const { q } = useAddress();
  const { ref, canWrite } = useRepository();
  const query = usePages("TrackerService/ListMemories", { ref, q });
  return (
    <>
      <div className="toolbar">
        <SearchBox label="Search memories" />
        {canWrite && (
          <Opener Icon={Plus} label="New memory">
            {(close) => <RememberForm close={close} />}
          </Opener>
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
              {pages.flatMap(({ memories }) =>
                memories.map((memory) => <MemoryCard key={memory.slug} memory={memory} />),
              )}
              <More pages={query} />
            </div>
          )
        }
      </Loaded>
    </>
  );
}

function MemoryCard({ memory }: { memory: Json<Memory> }): ReactNode {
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
          <When time={revision?.date ?? ""} />
        </span>
        {canWrite && <Opener label="Edit">{(close) => <RememberForm memory={memory} close={close} />}</Opener>}
        {canWrite && (
          <Opener label="Forget">
            {(close) => (
              <Form action="Forget it" write={forget} onSubmit={() => forget.send({ slug })} onCancel={close}>
                <p>Agents will no longer be told this. Rewind still shows it.</p>
              </Form>
            )}
          </Opener>
        )}
      </footer>
    </article>
  );
}

function RememberForm({ memory, close }: { memory?: Json<Memory>; close(): void }): ReactNode {
  const write = useWrite("TrackerService/Remember");
  const [opened] = useState(memory?.text);
  const [text, setText] = useState(opened ?? "");
  const isContested = memory?.text !== opened && memory?.text !== text && !write.isPending;
  return (
    <Form
      action={isContested ? "Save over theirs" : "Remember"}
      write={write}
      onSubmit={({ slug = memory?.slug }) => write.send({ slug, text }, close)}
      onCancel={close}
    >
      {!memory && (
        <label>
          Name <input name="slug" required placeholder="A memory of the same name is replaced" />
        </label>
      )}
      <label>
        Text <textarea required value={text} onChange={({ target }) => setText(target.value)} />
      </label>
      {isContested && (
        <p className="callout amber" role="alert">
          Somebody else has changed this memory meanwhile. Their version is above.
        </p>
      )}
    </Form>
  );
}
