import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { useRead } from "../api/hooks.js";
import { useRepository } from "../api/repository.js";
import { Button } from "../components/button.js";
import { useDebouncedInput } from "../components/debounced-input.js";
import { NavigatingSelect } from "../components/navigating-select.js";
import { fullTime } from "../components/time.js";
import { updateRoute } from "../routing/route.js";
import { confirmDiscard } from "../routing/unsaved-input.js";

/** The slider moves by changes instead of time, so a busy hour is as easy to explore as a quiet month. */
export function TimeSlider(): ReactNode {
  const { ref } = useRepository();
  const steps = useRead("TrackerService/ListSteps", {}).data?.steps ?? [];
  const tags = useRead("TrackerService/ListTags", {}).data?.tags ?? [];
  // `ref` may be a time or a tag, which the server resolves to a position.
  const resolved = useRead("TrackerService/GetSettings", { ref }).data?.ref;
  const isPast = ref !== "";
  const isPosition = /^\d+$/.test(ref);
  const position = Number(isPosition ? ref : resolved);
  /** How many steps have happened. At 0, the board shows the state before the first listed step. */
  const done = isPast ? steps.filter(({ first_ref }) => Number(first_ref) <= position).length : steps.length;
  const step = steps[done - 1];

  // A history entry can link to the middle of a step, such as an import. The repository was never in that state.
  const stepEnd = isPosition && step && position < Number(step.ref) ? step.ref : undefined;
  useEffect(() => {
    if (stepEnd) updateRoute({ ref: stepEnd });
  }, [stepEnd]);

  const goTo = (count: number): void => {
    const before = String(Number(steps[0]?.first_ref ?? 1) - 1);
    updateRoute({ ref: count >= steps.length ? "" : (steps[count - 1]?.ref ?? before) });
  };
  const [{ value: draft }, setDraft] = useDebouncedInput(String(done), (count) => goTo(Number(count)));
  const shown = steps[Number(draft) - 1];
  const start = steps[0]?.first_ref === "1" ? "Before the first change" : "Before the listed changes";
  const moment = !isPast && Number(draft) === steps.length ? "Now" : shown ? fullTime(shown.time) : start;
  const goToDay = (day: string): void => {
    // A year that is still being typed is a valid date too.
    if (day >= "1970" && confirmDiscard()) updateRoute({ ref: new Date(`${day}T23:59:59.999`).toISOString() });
  };

  return (
    <section className={isPast ? "slider past" : "slider"} aria-label="Rewind">
      <p>
        <strong>{moment}</strong>
        <bdi className="quiet" title={shown?.summary}>
          {shown?.summary ?? "Drag, or choose a day"}
        </bdi>
      </p>
      <span className="buttons">
        <Button
          Icon={ChevronLeft}
          aria-label="Previous change"
          data-repeats
          disabled={done === 0}
          onClick={() => confirmDiscard() && goTo(done - 1)}
        />
        <Button
          Icon={ChevronRight}
          aria-label="Next change"
          data-repeats
          disabled={!isPast}
          onClick={() => goTo(done + 1)}
        />
      </span>
      <input
        type="range"
        aria-label="Time"
        aria-valuetext={`${moment}, change ${draft} of ${steps.length}. ${shown?.summary ?? ""}`}
        min={0}
        max={steps.length}
        value={draft}
        onChange={({ target }) => confirmDiscard() && setDraft(target.value)}
      />
      <input
        type="date"
        aria-label="Go to the end of a day"
        max="9999-01-01"
        onChange={({ target }) => goToDay(target.value)}
      />
      {tags.length > 0 && (
        <NavigatingSelect
          aria-label="Tag"
          value={tags.some(({ tag }) => tag === ref) ? ref : ""}
          onChoose={(tag) => confirmDiscard() && updateRoute({ ref: tag })}
        >
          <option value="">Go to a tag</option>
          {tags.map(({ tag }) => (
            <option key={tag}>{tag}</option>
          ))}
        </NavigatingSelect>
      )}
      <Button label="Back to now" disabled={!isPast} onClick={() => updateRoute({ ref: "" })} />
    </section>
  );
}
