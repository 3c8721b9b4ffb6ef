import { type ComponentProps, type ReactNode, useId, useState } from "react";
import { useRead } from "../api/hooks.js";
import { escapeCommas } from "./comma-list.js";
import { useDebouncedInput } from "./debounced-input.js";

type InputProps = ComponentProps<"input"> & { value: string };

/** With `isList`, the text is separated by commas, and the suggestions complete its last item. */
export function SuggestingInput({
  values = [],
  isList,
  ...input
}: InputProps & { values?: readonly string[] | undefined; isList?: boolean }): ReactNode {
  const listId = useId();
  const earlier = (isList && /^.*(?<!\\), */.exec(input.value)?.[0]) || "";
  return (
    <>
      <input list={listId} autoComplete="off" {...input} />
      <datalist id={listId}>
        {values.map((value) => (
          <option key={value} value={isList ? earlier + escapeCommas(value) : value} />
        ))}
      </datalist>
    </>
  );
}

/** An input for an id, which suggests the issues whose id or title has the typed words. */
export function IssueInput({ onChange, ...input }: InputProps): ReactNode {
  const [words, setWords] = useState("");
  const [, setTyped] = useDebouncedInput(words, setWords);
  const matches = useRead("TrackerService/ListIssues", { filter: { words }, limit: 8 }, { enabled: words.length > 2 });
  const listId = useId();
  return (
    <>
      <input
        list={listId}
        autoComplete="off"
        placeholder="An id, or part of a title"
        onChange={(event) => {
          setTyped(event.target.value);
          onChange?.(event);
        }}
        {...input}
      />
      <datalist id={listId}>
        {matches.data?.issues.map((card) => (
          <option key={card.id} value={card.id} label={card.title} />
        ))}
      </datalist>
    </>
  );
}
