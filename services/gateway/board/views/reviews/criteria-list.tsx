import "./reviews.css";
import type { ReactNode } from "react";
import type { Acceptance } from "../../api/types.js";
import { Badge, humanize, type Tone } from "../../components/badges.js";

const TONES: ReadonlyMap<string, Tone> = new Map([
  ["met", "green"],
  ["not_met", "red"],
  ["not_shown", "amber"],
]);

/** Shows a reviewer's answer for each acceptance criterion. */
export function CriteriaList({ acceptance }: { acceptance: Acceptance | null | undefined }): ReactNode {
  if (!acceptance) return null;
  return (
    <ul className="criteria" aria-label="Acceptance criteria">
      {acceptance.criteria.map(({ gate, number, criterion, answer, path, line, evidence }) => (
        <li key={`${gate} ${number}`}>
          <Badge tone={TONES.get(answer)}>{humanize(answer)}</Badge> <bdi>{criterion}</bdi>
          <p className="quiet">
            <bdi className="id">{line > 0 ? `${path}:${line}` : path}</bdi> <bdi>{evidence}</bdi>
          </p>
        </li>
      ))}
    </ul>
  );
}
