import "./capture.css";
import { MessageSquarePlus } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { useRead, useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { ApiResponse } from "../../api/types.js";
import { Badge } from "../../components/badges.js";
import { Button } from "../../components/button.js";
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
  const [deliver, setDeliver] = useState("");
  const [filed, setFiled] = useState<Captured & { problem: string }>();
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => box.current?.focus(), []);

  const capture = (text: string, separate = false): void =>
    write.send({ problem: text, separate, deliver }, (response) => {
      setFiled({ ...response, problem: text });
      // The user may already have started typing the next problem.
      if (box.current?.value === text) setText("");
      box.current?.focus();
    });
  return (
    <div className="page capture">
      <Form action="Capture" write={write} onSubmit={() => capture(input.value)}>
        <label>
          What is wrong, or what is missing?
          <textarea
            ref={box}
            required
            placeholder="One sentence is enough. The first sentence becomes the title."
            {...input}
            onInput={() => setFiled(undefined)}
          />
        </label>
        <div className="columns">
          <label>
            What a worker should deliver
            <select value={deliver} onChange={({ target }) => setDeliver(target.value)}>
              <option value="">A change</option>
              <option value="plan">A plan</option>
              <option value="report">A report</option>
            </select>
          </label>
        </div>
      </Form>
      {filed?.issue && (
        <output className="callout green">
          <strong>{filed.outcome === "created" ? "Filed" : "Already filed"}</strong>
          <IssueLink id={filed.issue.id} title={filed.issue.title} />
          {filed.outcome === "existing" && (
            <span className="buttons">
              {filed.commented && "Your text became a comment on it."}
              <Button label="File separately" onClick={() => capture(filed.problem, true)} />
            </span>
          )}
        </output>
      )}
      {input.value.trim() && problem.trim() ? (
        <Preview problem={problem} deliver={deliver} onSeparate={() => capture(input.value, true)} />
      ) : (
        <p className="quiet">
          The draft and similar issues appear as you type. <kbd>Ctrl</kbd> <kbd>Enter</kbd> files it.
        </p>
      )}
    </div>
  );
}

function Preview({
  problem,
  deliver,
  onSeparate,
}: {
  problem: string;
  deliver: string;
  onSeparate(): void;
}): ReactNode {
  const preview = useRead("CaptureService/CaptureIssue", { problem, deliver, preview: true });
  return (
    <Loaded query={preview}>
      {({ outcome, issue, similar, commented }) => (
        <div className="preview">
          <section aria-label="Draft">
            <h2>{outcome === "existing" ? `Already filed as ${issue?.id}` : "Draft"}</h2>
            {outcome === "existing" && (
              <p className="buttons">
                {commented ? "Your text will become a comment on it." : "It already says all of this."}
                <Button label="File separately" onClick={onSeparate} />
              </p>
            )}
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
