import type { ReactNode } from "react";
import { useRead } from "../api/hooks.js";
import { useRepository } from "../api/repository.js";
import { useDraft } from "../components/debounced-input.js";
import { fullTime } from "../components/time.js";
import { amend } from "../routing/route.js";
import { mayDiscard } from "../routing/unsaved-input.js";

/** Runs along the tracker's changes and not along the clock, so a busy hour is as easy to search as a quiet month. */
export function TimeSlider(): ReactNode {
  const { ref } = useRepository();
  const head = useRead("TrackerService/GetSettings", { ref: "" }).data?.ref ?? "0";
  // The address may hold a time or a tag.
  const position = useRead("TrackerService/GetSettings", { ref }).data?.ref ?? head;
  const [draft, setDraft] = useDraft(position, (to) => amend({ ref: to === head ? "" : to }));
  const tags = useRead("TrackerService/ListTags", {}).data?.tags ?? [];
  const isPast = ref !== "";
  const change = useRead(
    "EventService/ListEvents",
    { services: ["tracker-projection"], cursor: String(Number(position) - 1), limit: 1 },
    { enabled: isPast && position !== "0" },
  );
  const time = position === "0" ? "Before the first change" : fullTime(change.data?.events[0]?.time ?? "");
  const moment = isPast ? time : "Now";

  return (
    <section className={isPast ? "slider past" : "slider"} aria-label="Rewind">
      <p>
        <strong>{moment}</strong>
        <span className="quiet">{isPast ? `Change ${position} of ${head}` : "Drag to see how it was"}</span>
      </p>
      <input
        type="range"
        aria-label="Time"
        aria-valuetext={`${moment}, change ${draft} of ${head}`}
        min={0}
        max={head}
        value={draft}
        onChange={({ target }) => mayDiscard() && setDraft(target.value)}
      />
      {tags.length > 0 && (
        <select
          aria-label="Tag"
          value={tags.some(({ tag }) => tag === ref) ? ref : ""}
          onChange={({ target }) => mayDiscard() && amend({ ref: target.value })}
        >
          <option value="">Go to a tag</option>
          {tags.map(({ tag }) => (
            <option key={tag}>{tag}</option>
          ))}
        </select>
      )}
      <button type="button" disabled={!isPast} onClick={() => amend({ ref: "" })}>
        Back to now
      </button>
    </section>
  );
}
