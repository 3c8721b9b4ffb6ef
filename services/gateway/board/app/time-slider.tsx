import type { ReactNode } from "react";
import { useRead } from "../api/hooks.js";
import { useRepository } from "../api/repository.js";
import { Button } from "../components/button.js";
import { useDebouncedInput } from "../components/debounced-input.js";
import { fullTime } from "../components/time.js";
import { updateRoute } from "../routing/route.js";
import { confirmDiscard } from "../routing/unsaved-input.js";

/** The slider steps through log positions instead of time, so a busy hour is as easy to explore as a quiet month. */
export function TimeSlider(): ReactNode {
  const { ref } = useRepository();
  const head = useRead("TrackerService/GetSettings", { ref: "" }).data?.ref ?? "0";
  // `ref` may be a time or a tag, which the server resolves to a position.
  const position = useRead("TrackerService/GetSettings", { ref }).data?.ref ?? head;
  const [{ value: draft }, setDraft] = useDebouncedInput(position, (to) => updateRoute({ ref: to === head ? "" : to }));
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
        <span className="quiet">{isPast ? `Change ${position} of ${head}` : "Drag to see an earlier state"}</span>
      </p>
      <input
        type="range"
        aria-label="Time"
        aria-valuetext={`${moment}, change ${draft} of ${head}`}
        min={0}
        max={head}
        value={draft}
        onChange={({ target }) => confirmDiscard() && setDraft(target.value)}
      />
      {tags.length > 0 && (
        <select
          aria-label="Tag"
          value={tags.some(({ tag }) => tag === ref) ? ref : ""}
          onChange={({ target }) => confirmDiscard() && updateRoute({ ref: target.value })}
        >
          <option value="">Go to a tag</option>
          {tags.map(({ tag }) => (
            <option key={tag}>{tag}</option>
          ))}
        </select>
      )}
      <Button label="Back to now" disabled={!isPast} onClick={() => updateRoute({ ref: "" })} />
    </section>
  );
}
