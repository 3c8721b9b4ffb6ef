import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef, useState } from "react";
import { useRead } from "../api/hooks.js";
import { useRepository } from "../api/repository.js";
import { useDebouncedInput } from "../components/debounced-input.js";
import { navigate, routeOfView, useRoute } from "../routing/route.js";
import { VIEWS } from "./views.js";

export type PaletteCommand = Readonly<{ label: string; hint?: string; run(): void }>;

const MAX_ISSUES = 8;

/** Finds a command, a view or an issue by the words that are typed. */
export function Palette({ commands, close }: { commands: readonly PaletteCommand[]; close(): void }): ReactNode {
  const [{ ref, role }, route, listId] = [useRepository(), useRoute(), useId()];
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  const [words, setWords] = useState("");
  const [input] = useDebouncedInput(words, setWords);
  const [active, setActive] = useState(0);
  const found = useRead(
    "TrackerService/ListIssues",
    { ref, filter: { words }, limit: MAX_ISSUES },
    { enabled: words.trim() !== "" },
  );

  const views = VIEWS.flatMap(({ name, title, link }) =>
    link && !(link.forWriters && role === "read")
      ? {
          label: `Go to ${title}`,
          hint: `g ${link.key}`,
          run: () => navigate({ ...routeOfView(name, route), ref: "" }),
        }
      : [],
  );
  const issues = (input.value.trim() === "" ? [] : (found.data?.issues ?? []))
    .map(({ id, title }) => ({ label: title, hint: id, run: () => navigate({ view: "issue", id }) }))
    .sort((a, b) => Number(b.hint === words.trim()) - Number(a.hint === words.trim()));
  const typed = input.value.toLowerCase().split(/\s+/);
  const matches = [...commands, ...views, ...issues].filter(({ label, hint }) =>
    typed.every((word) => `${label} ${hint ?? ""}`.toLowerCase().includes(word)),
  );
  const index = Math.min(active, matches.length - 1);

  const run = (command: PaletteCommand | undefined): void => {
    if (!command) return;
    // A modal dialog keeps the focus, so it is closed before the command moves that.
    dialog.current?.close();
    command.run();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || event.nativeEvent.isComposing) return;
    event.preventDefault();
    if (step === 0) run(matches[index]);
    else if (matches.length > 0) setActive((index + step + matches.length) % matches.length);
  };
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: a click on the backdrop does what Escape does in any dialog.
    <dialog
      ref={dialog}
      className="palette panel"
      aria-label="Commands"
      onClose={close}
      onClick={({ target }) => target === dialog.current && close()}
    >
      <input
        role="combobox"
        aria-label="Command or issue"
        aria-expanded
        aria-controls={listId}
        aria-activedescendant={index < 0 ? undefined : `${listId}-${index}`}
        placeholder="Type a command, an id or words of a title"
        {...input}
        onInput={() => setActive(0)}
        onKeyDown={onKeyDown}
      />
      <div id={listId} role="listbox" aria-label="Matches">
        {matches.map((command, at) => (
          <button
            key={`${command.label} ${command.hint}`}
            id={`${listId}-${at}`}
            type="button"
            role="option"
            tabIndex={-1}
            aria-selected={at === index}
            onClick={() => run(command)}
          >
            <bdi>{command.label}</bdi> <span className="id">{command.hint}</span>
          </button>
        ))}
      </div>
      {matches.length === 0 && <p className="quiet">Nothing matches.</p>}
    </dialog>
  );
}
