import "./capture.css";
import { MessageSquarePlus } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { useRead, useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { ApiResponse } from "../../api/types.js";
import { Badge } from "../../components/badges.js";
import { useDebouncedInput } from "../../components/debounced-input.js";
import { Form } from "../../components/form.js";
import { displayStatus, IssueLink } from "../../components/issue-link.js";
import { Markdown } from "../../components/markdown.js";
import { Empty, Loaded } from "../../components/query-status.js";
import { Rows } from "../../components/rows.js";

type Captured = ApiResponse<"CaptureService/CaptureIssue">;

export function CaptureView(): ReactNode {
  if (useRepository().canWrite) return <CaptureBox />;
  return (
    <Empty Icon={MessageSquarePlus} title="You can only read this repository">
      To file issues, ask a maintainer for the role <code>write</code>.
    </Empty>
  );
}

function CaptureBox(): ReactNode {
  const write = useWrite("CaptureService/CaptureIssue");
  const [problem, setProblem] = useState("");
  const [input, setText] = useDebouncedInput(problem, setProblem);
  const [filed, setFiled] = useState<Captured>();
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => box.current?.focus(), []);

  const capture = (): void =>
    write.send({ problem: input.value }, (response) => {
      setFiled(response);
      // The user may already have started typing the next problem.
      if (box.current?.value === input.value) setText("");
      box.current?.focus();
    });
  return (
    <div className="page capture">
      <Form action="Capture" write={write} onSubmit={capture}>
        <label>
          What is wrong, or what is missing?
          <textarea
            ref={box}
            required
            placeholder="One sentence is enough. The first sentence becomes the title."
            {...input}
          />
        </label>
      </Form>
      {filed?.issue && (
        <output className="callout green">
          <strong>{filed.outcome === "created" ? "Filed" : "Already filed"}</strong>
          <IssueLink id={filed.issue.id} title={filed.issue.title} />
        </output>
      )}
      {input.value.trim() && problem.trim() ? (
        <Preview problem={problem} />
      ) : (
        <p className="quiet">
          The draft and similar issues appear as you type. <kbd>Ctrl</kbd> <kbd>Enter</kbd> files it.
        </p>
      )}
    </div>
  );
}

function Preview({ problem }: { problem: string }): ReactNode {
  const preview = useRead("CaptureService/CaptureIssue", { problem, preview: true });
  return (
    <Loaded query={preview}>
      {({ outcome, issue, similar }) => (
        <div className="preview">
          <section aria-label="Draft">
            <h2>{outcome === "existing" ? `Already filed as ${issue?.id}: this will be added to it` : "Draft"}</h2>
            <div className="draft panel">
              <h3 dir="auto">{issue?.title}</h3>
              <Markdown text={issue?.description ?? ""} />
            </div>
          </section>
          <section aria-label="Similar issues">
            <h2>Similar issues</h2>
            {similar.length === 0 ? (
              <p className="quiet">None so far.</p>
            ) : (
              <Rows items={similar}>
                {(it) => (
                  <li key={it.id}>
                    <IssueLink id={it.id} title={it.title} status={displayStatus(it)} />
                    <Badge>{Math.round(100 * it.score)}% similar</Badge>
                  </li>
                )}
              </Rows>
            )}
          </section>
        </div>
      )}
    </Loaded>
  );
}
