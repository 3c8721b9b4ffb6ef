import { ListFilter, X } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import type { Category, IssueFilter } from "../../api/types.js";
import { Button } from "../../components/button.js";
import { useDebouncedInput } from "../../components/debounced-input.js";
import { Options, PRIORITIES, useIssueOptions } from "../../components/options.js";
import { SearchBox } from "../../components/search-box.js";
import { navigate, type Route, updateRoute, useRoute } from "../../routing/route.js";

const CATEGORIES: readonly Category[] = ["open", "in_progress", "closed"];

export function filterFromRoute({ q, status, type, priority, assignee, label, ready }: Route): Partial<IssueFilter> {
  return { q, status, type, priority, assignee, label, ready: ready === "true" };
}

export function Filters(): ReactNode {
  const route = useRoute();
  const { q, ...filter } = filterFromRoute(route);
  const count = Object.values(filter).filter(Boolean).length;
  const [isExpanded, setExpanded] = useState(false);
  const isFullText = route.in === "text";
  const toggle = (name: keyof Route, value: string): void =>
    updateRoute({ [name]: route[name] === value ? "" : value });
  return (
    <search className="toolbar">
      <SearchBox label={isFullText ? "Search all texts" : "Search ids and titles"} />
      <Button
        Icon={ListFilter}
        label={count > 0 ? `Filters ${count}` : "Filters"}
        className="toggle-filters"
        aria-expanded={isExpanded}
        onClick={() => setExpanded(!isExpanded)}
      />
      <div className={isExpanded ? "filters" : "filters collapsed"}>
        <Button label="Full text" aria-pressed={isFullText} onClick={() => toggle("in", "text")} />
        <Button label="Ready" aria-pressed={filter.ready} onClick={() => toggle("ready", "true")} />
        <SelectFilter name="status" label="Status" values={CATEGORIES} />
        <SelectFilter name="type" label="Type" values={useIssueOptions().types} />
        <SelectFilter name="priority" label="Priority" values={PRIORITIES} prefix="P" />
        <TextFilter name="assignee" label="Assignee" />
        <TextFilter name="label" label="Label" />
        {(count > 0 || q) && <Button Icon={X} label="Clear" className="plain" onClick={() => navigate({})} />}
      </div>
    </search>
  );
}

type FilterProps = { name: keyof Route; label: string };

function SelectFilter({ name, label, ...options }: FilterProps & ComponentProps<typeof Options>): ReactNode {
  const selected = useRoute()[name] ?? "";
  return (
    <select
      aria-label={label}
      data-set={selected !== ""}
      value={selected}
      onChange={({ target }) => updateRoute({ [name]: target.value })}
    >
      <option value="">Any {label.toLowerCase()}</option>
      <Options {...options} selected={selected} />
    </select>
  );
}

function TextFilter({ name, label }: FilterProps): ReactNode {
  const [input] = useDebouncedInput(useRoute()[name] ?? "", (value) => updateRoute({ [name]: value }));
  return <input aria-label={label} placeholder={label} data-set={input.value !== ""} {...input} />;
}
