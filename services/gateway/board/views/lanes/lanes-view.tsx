import "./lanes.css";
import { Search, SquareKanban } from "lucide-react";
import type { KeyboardEvent, ReactNode } from "react";
import type { IssueFilter } from "../../../../../libs/contracts/index.js";
import type { JsonResponse } from "../../api/call.js";
import { type Pages, usePages } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { Tone } from "../../components/badges.js";
import { Empty, Failure, Loaded, More } from "../../components/query-status.js";
import { useAddress } from "../../routing/route.js";
import { IssueCard } from "./card.js";
import { Filters, filterIn } from "./filters.js";
import { LANES } from "./lanes.js";

const PAGE = 25;

type Filter = Partial<IssueFilter>;
type LanePages = Pages<JsonResponse<"TrackerService/ListIssues">>;

export function LanesView(): ReactNode {
  const address = useAddress();
  const filter = filterIn(address);
  return (
    <>
      <Filters />
      {address.in === "text" && filter.q?.trim() ? <Hits filter={filter} /> : <Lanes filter={filter} />}
    </>
  );
}

function useLane(lane: string, filter: Filter): LanePages {
  return usePages("TrackerService/ListIssues", { ref: useRepository().ref, lane, filter, limit: PAGE });
}

function Lanes({ filter }: { filter: Filter }): ReactNode {
  const { ref } = useRepository();
  // The first lane's answer tells what all four would.
  const first = useLane("Rolling", filter);
  if (first.error && !first.data) return <Failure query={first} />;
  if (first.data?.[0]?.table_total === 0) {
    return ref ? (
      <Empty Icon={SquareKanban} title="There were no issues yet">
        Move the slider to the right.
      </Empty>
    ) : (
      <Empty Icon={SquareKanban} title="No issues yet">
        File one with <code>muster capture "What is wrong"</code>, or bring a tracker along with{" "}
        <code>muster import .beads</code>. They appear here as they arrive.
      </Empty>
    );
  }
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears the keys that are pressed on its links.
    <div className="lanes" onKeyDown={moveFocus}>
      {[...LANES].map(([name, lane]) => (
        <Lane key={name} name={name} {...lane} filter={filter} />
      ))}
    </div>
  );
}

function Lane(props: { name: string; tone: Tone; meaning: string; whenEmpty: string; filter: Filter }): ReactNode {
  const { name, tone, meaning, whenEmpty, filter } = props;
  const lane = useLane(name, filter);
  const total = lane.data?.[0]?.total;
  const isFiltered = Object.values(filter).some(Boolean);
  return (
    <section className="lane" aria-label={name}>
      <header>
        <span className={`dot ${tone}`} />
        <h2>{name}</h2>
        <span className="count">{total?.toLocaleString()}</span>
        <span className="quiet">{meaning}</span>
      </header>
      <div className="cards">
        <Loaded query={lane}>
          {(pages) => pages.flatMap(({ issues }) => issues.map((card) => <IssueCard key={card.id} card={card} />))}
        </Loaded>
        {total === 0 && <p className="vacant">{isFiltered ? "Nothing here matches the filters." : whenEmpty}</p>}
        <More pages={lane} />
      </div>
    </section>
  );
}

function Hits({ filter: { q, ...filter } }: { filter: Filter }): ReactNode {
  const hits = usePages("TrackerService/SearchIssues", { ref: useRepository().ref, q, filter, limit: PAGE });
  return (
    <Loaded query={hits}>
      {(pages) =>
        pages[0]?.total === 0 ? (
          <Empty Icon={Search} title="No issue has these words">
            Try fewer words, or clear the filters.
          </Empty>
        ) : (
          <section className="page narrow hits" aria-label="Results">
            <p className="quiet">{pages[0]?.total.toLocaleString()} found, best first</p>
            {pages.flatMap(({ issues }) =>
              issues.map((hit) => <IssueCard key={hit.id} card={hit} excerpt={hit.excerpt} />),
            )}
            <More pages={hits} />
          </section>
        )
      }
    </Loaded>
  );
}

const STEPS: ReadonlyMap<string, readonly [across: number, down: number]> = new Map([
  ["ArrowLeft", [-1, 0]],
  ["ArrowRight", [1, 0]],
  ["ArrowUp", [0, -1]],
  ["ArrowDown", [0, 1]],
]);

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = !event.altKey && !event.metaKey && STEPS.get(event.key);
  if (!step) return;
  const columns = [...event.currentTarget.children]
    .map((lane) => [...lane.querySelectorAll<HTMLElement>(".card")])
    .filter((cards) => cards.length > 0);
  const card = event.target as HTMLElement;
  const column = columns.findIndex((cards) => cards.includes(card));
  const row = columns[column]?.indexOf(card);
  if (row === undefined) return;
  const next = columns[column + step[0]] ?? [];
  next[Math.min(row + step[1], next.length - 1)]?.focus();
  event.preventDefault();
}
