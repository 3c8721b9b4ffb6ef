import { ListFilter, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { IssueFilter } from "../../../../../libs/contracts/index.js";
import { useDraft } from "../../components/debounced-input.js";
import { Options } from "../../components/options.js";
import { SearchBox } from "../../components/search-box.js";
import { PRIORITIES, useVocabulary } from "../../components/vocabulary.js";
import { type Address, amend, go, useAddress } from "../../routing/route.js";

export function filterIn({ q, status, type, priority, assignee, label, ready }: Address): Partial<IssueFilter> {
  return { q, status, type, priority, assignee, label, ready: ready === "true" };
}

export function Filters(): ReactNode {
  const address = useAddress();
  const { q, ...narrowing } = filterIn(address);
  const count = Object.values(narrowing).filter(Boolean).length;
  const [isUnfolded, setUnfolded] = useState(false);
  const isFullText = address.in === "text";
  return (
    <search className="toolbar">
      <SearchBox label={isFullText ? "Search all texts" : "Search ids and titles"} />
      <button type="button" className="unfold" aria-expanded={isUnfolded} onClick={() => setUnfolded(!isUnfolded)}>
        <ListFilter /> Filters {count > 0 && count}
      </button>
      <div className={isUnfolded ? "filters" : "filters folded"}>
        <button type="button" aria-pressed={isFullText} onClick={() => amend({ in: isFullText ? "" : "text" })}>
          Full text
        </button>
        <button
          type="button"
          aria-pressed={narrowing.ready}
          onClick={() => amend({ ready: narrowing.ready ? "" : "true" })}
        >
          Ready
        </button>
        <Choice name="status" label="Status" values={["open", "in_progress", "closed"]} />
        <Choice name="type" label="Type" values={useVocabulary().types} />
        <Choice name="priority" label="Priority" values={PRIORITIES} prefix="P" />
        <Exact name="assignee" label="Assignee" />
        <Exact name="label" label="Label" />
        {(count > 0 || q) && (
          <button type="button" className="plain" onClick={() => go({})}>
            <X /> Clear
          </button>
        )}
      </div>
    </search>
  );
}

type Named = { name: keyof Address; label: string };

function Choice({ name, label, ...options }: Named & { values: readonly string[]; prefix?: string }): ReactNode {
  const chosen = useAddress()[name] ?? "";
  return (
    <select
      aria-label={label}
      data-set={chosen !== ""}
      value={chosen}
      onChange={({ target }) => amend({ [name]: target.value })}
    >
      <option value="">Any {label.toLowerCase()}</option>
      <Options {...options} chosen={chosen} />
    </select>
  );
}

function Exact({ name, label }: Named): ReactNode {
  const [text, setText] = useDraft(useAddress()[name] ?? "", (value) => amend({ [name]: value }));
  return (
    <input
      aria-label={label}
      placeholder={label}
      data-set={text !== ""}
      value={text}
      onChange={({ target }) => setText(target.value)}
    />
  );
}
