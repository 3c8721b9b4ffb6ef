import { ListFilter, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { IssueFilter } from "../../api/types.js";
import { humanize } from "../../components/badges.js";
import { Button } from "../../components/button.js";
import { splitCommas } from "../../components/comma-list.js";
import { useDebouncedInput } from "../../components/debounced-input.js";
import { Disclosure } from "../../components/disclosure.js";
import { PRIORITIES, useFilterValues, useIssueOptions } from "../../components/options.js";
import { SearchBox } from "../../components/search-box.js";
import { SuggestingInput } from "../../components/suggesting-input.js";
import { navigate, type Route, updateRoute, useRoute } from "../../routing/route.js";

type Choices = readonly (readonly [value: string, label: string])[];

const PRIORITY_CHOICES: Choices = PRIORITIES.map((priority) => [priority, `P${priority}`]);
const SINCE_CHOICES: Choices = [
  ["1d", "Last day"],
  ["7d", "Last week"],
  ["30d", "Last 30 days"],
];
const ORDER_CHOICES: Choices = [
  ["updated", "Last changed"],
  ["newest", "Newest"],
  ["oldest", "Oldest"],
];

export function filterFromRoute(route: Route): Partial<IssueFilter> {
  const { q, status = "", priority = "", label = "", type, assignee, parent, updated_since } = route;
  return {
    words: q,
    statuses: splitCommas(status),
    priorities: splitCommas(priority),
    labels: splitCommas(label),
    ready: route.ready === "true",
    unassigned: route.unassigned === "true",
    ...{ type, assignee, parent, updated_since },
  };
}

export function Filters(): ReactNode {
  const route = useRoute();
  const { words, ...filter } = filterFromRoute(route);
  const count = Object.values(filter).flat().filter(Boolean).length;
  const [isExpanded, setExpanded] = useState(false);
  const [isUsed, setUsed] = useState(false);
  const [{ types, statuses }, inUse] = [useIssueOptions(), useFilterValues(isUsed)];
  const named = (...values: string[]): Choices => [...new Set(values)].map((value) => [value, humanize(value)]);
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
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it only notices that the controls inside are about to be used. */}
      <div
        className={isExpanded ? "filters" : "filters collapsed"}
        onPointerOver={() => setUsed(true)}
        onFocus={() => setUsed(true)}
      >
        <Button label="Full text" aria-pressed={isFullText} onClick={() => toggle("in", "text")} />
        <Button label="Ready" aria-pressed={filter.ready} onClick={() => toggle("ready", "true")} />
        <Button label="Unassigned" aria-pressed={filter.unassigned} onClick={() => toggle("unassigned", "true")} />
        <ListFilterButton
          name="status"
          label="Status"
          choices={named(...statuses, "closed", ...(inUse?.statuses ?? []))}
        />
        <SelectFilter name="type" label="Type" choices={named(...types, ...(inUse?.types ?? []))} />
        <ListFilterButton name="priority" label="Priority" choices={PRIORITY_CHOICES} />
        <TextFilter name="assignee" label="Assignee" values={inUse?.assignees} />
        <TextFilter name="label" label="Labels" values={inUse?.labels} />
        <SelectFilter name="updated_since" label="Changed since" unset="Any time" choices={SINCE_CHOICES} />
        {!isFullText && <SelectFilter name="order" label="Order" unset="By priority" choices={ORDER_CHOICES} />}
        {route.parent && (
          <Button Icon={X} label={`Children of ${route.parent}`} data-set onClick={() => updateRoute({ parent: "" })} />
        )}
        {(count > 0 || words) && <Button Icon={X} label="Clear" className="plain" onClick={() => navigate({})} />}
      </div>
    </search>
  );
}

type FilterProps = { name: keyof Route; label: string };

function SelectFilter({
  name,
  label,
  choices,
  unset = `Any ${label.toLowerCase()}`,
}: FilterProps & { choices: Choices; unset?: string }): ReactNode {
  const selected = useRoute()[name] ?? "";
  // A URL can hold any value, so the selected one is listed even if it is not among the choices.
  const options = new Map([["", unset], ...choices]);
  if (!options.has(selected)) options.set(selected, selected);
  return (
    <select
      aria-label={label}
      data-set={selected !== ""}
      value={selected}
      onChange={({ target }) => updateRoute({ [name]: target.value })}
    >
      {[...options].map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** A button that names the chosen values, and opens a checkbox for each choice. */
function ListFilterButton({ name, label, choices }: FilterProps & { choices: Choices }): ReactNode {
  const chosen = splitCommas(useRoute()[name] ?? "");
  // A URL can hold any value, so the chosen ones are listed even if they are not among the choices.
  const options = new Map(choices);
  for (const value of chosen) if (!options.has(value)) options.set(value, value);
  const toggle = (value: string): void =>
    updateRoute({ [name]: [...options.keys()].filter((it) => chosen.includes(it) !== (it === value)).join() });
  const summary = chosen.map((value) => options.get(value)).join(", ");
  return (
    <Disclosure label={summary ? `${label}: ${summary}` : `Any ${label.toLowerCase()}`} isSet={summary !== ""}>
      {(close) => (
        <fieldset className="choices" aria-label={label} onKeyDown={({ key }) => key === "Escape" && close()}>
          {[...options].map(([value, text]) => (
            <label key={value}>
              <input type="checkbox" checked={chosen.includes(value)} onChange={() => toggle(value)} /> {text}
            </label>
          ))}
        </fieldset>
      )}
    </Disclosure>
  );
}

function TextFilter({ name, label, values }: FilterProps & { values: readonly string[] | undefined }): ReactNode {
  const [input] = useDebouncedInput(useRoute()[name] ?? "", (value) => updateRoute({ [name]: value }));
  const props = { "aria-label": label, placeholder: label, "data-set": input.value !== "" };
  return <SuggestingInput values={values} isList={name === "label"} {...props} {...input} />;
}
