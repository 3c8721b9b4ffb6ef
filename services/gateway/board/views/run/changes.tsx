import { lazy, type ReactNode, Suspense, useEffect, useRef, useState } from "react";
import type { DiffFile } from "../../../../../libs/contracts/index.js";
import { useRead } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { Round } from "../../api/types.js";
import { Badge } from "../../components/badges.js";
import { Loaded, Loading } from "../../components/query-status.js";
import { Rows } from "../../components/rows.js";
import { useRoute } from "../../routing/route.js";
import { FindingRow } from "../reviews/round-card.js";
import { escapeInvisible } from "./escape-invisible.js";
import type { LineNote } from "./patch.js";

const Patch = lazy(() => import("./patch.js"));

/** Files start unfolded until they add up to this many changed lines. A file with a finding always does. */
const UNFOLDED_LINES = 600;

/** Shows a run's diff, with the findings of `rounds` at their lines. It is read again when `savedAt` changes. */
export function Changes(props: { runId: string; savedAt: string; rounds: readonly Round[] }): ReactNode {
  const { runId, savedAt, rounds } = props;
  const { canMaintain } = useRepository();
  const { file: wanted } = useRoute();
  const query = useRead("RunsService/GetDiff", { id: runId }, { version: savedAt });
  const notes = Map.groupBy(
    rounds.flatMap(({ verdict, state }) =>
      (verdict?.findings ?? []).map((finding) => {
        const [digest, canWaive] = [verdict?.digest ?? "", canMaintain && state !== "passed"];
        const content = <FindingRow key={`${digest} ${finding.number}`} {...{ finding, digest, canWaive }} />;
        return { path: finding.path, line: finding.line, content };
      }),
    ),
    ({ path }) => path,
  );
  return (
    <section aria-label="Changes" className="changes">
      <Loaded query={query}>
        {({ diff }) => {
          const all = diff?.files ?? [];
          const isNoted = ({ path }: DiffFile): boolean => notes.has(path) || path === wanted;
          const files = [...all.filter(isNoted), ...all.filter((file) => !isNoted(file))];
          const elsewhere = [...notes].flatMap(([path, here]) => (all.some((it) => it.path === path) ? [] : here));
          let lines = 0;
          const fits = files.map(({ additions, deletions }) => {
            lines += additions + deletions;
            return lines <= UNFOLDED_LINES;
          });
          return (
            <>
              <h2 className="line">
                Changes{" "}
                {all.length > 0 && (
                  <span className="quiet">
                    {all.length.toLocaleString()} {all.length === 1 ? "file" : "files"} <LineCounts files={all} />
                  </span>
                )}
              </h2>
              {elsewhere.length > 0 && <div className="panel">{elsewhere.map(({ content }) => content)}</div>}
              {all.length === 0 && (
                <p className="placeholder">{diff ? "No file has changed." : "This run has no diff."}</p>
              )}
              <Rows items={files} initial={100}>
                {(file, index) => (
                  <File
                    key={file.path}
                    file={file}
                    notes={notes.get(file.path) ?? []}
                    startsOpen={isNoted(file) || Boolean(fits[index])}
                    isWanted={file.path === wanted}
                  />
                )}
              </Rows>
              {diff && diff.omitted_files > 0 && (
                <p className="callout amber">{diff.omitted_files.toLocaleString()} more files have changed.</p>
              )}
            </>
          );
        }}
      </Loaded>
    </section>
  );
}

function File(props: {
  file: DiffFile;
  notes: readonly LineNote[];
  startsOpen: boolean;
  isWanted: boolean;
}): ReactNode {
  const { file, notes, startsOpen, isWanted } = props;
  const { path, old_path, status, binary, truncated, patch } = file;
  const [chosen, setChosen] = useState<boolean>();
  const isOpen = chosen ?? startsOpen;
  const item = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (isWanted) item.current?.scrollIntoView({ block: "center" });
  }, [isWanted]);
  return (
    <li ref={item}>
      <details open={isOpen} onToggle={({ currentTarget }) => setChosen(currentTarget.open)}>
        <summary>
          <bdi className="path">{escapeInvisible(old_path && old_path !== path ? `${old_path} → ${path}` : path)}</bdi>{" "}
          {status !== "modified" && <Badge>{status}</Badge>}{" "}
          {binary ? <Badge>binary</Badge> : <LineCounts files={[file]} />}{" "}
          {truncated && <Badge tone="amber">too long to show whole</Badge>}
        </summary>
        {isOpen && (
          <Suspense fallback={<Loading />}>
            <Patch path={path} patch={patch} notes={notes} />
          </Suspense>
        )}
      </details>
    </li>
  );
}

function LineCounts({ files }: { files: readonly DiffFile[] }): ReactNode {
  const sum = (key: "additions" | "deletions"): string =>
    files.reduce((total, file) => total + file[key], 0).toLocaleString();
  return (
    <span className="counts">
      <span className="green">+{sum("additions")}</span> <span className="red">−{sum("deletions")}</span>
    </span>
  );
}
