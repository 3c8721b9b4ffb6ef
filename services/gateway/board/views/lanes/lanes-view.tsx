import "./lanes.css";
import { Search, SquareKanban } from "lucide-react";
import type { KeyboardEvent, ReactNode } from "react";
import { type Pages, usePages } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { ApiResponse, IssueFilter, Lane } from "../../api/types.js";
import type { Tone } from "../../components/badges.js";
import { Empty, Loaded, LoadMore, QueryError } from "../../components/query-status.js";
import { useRoute } from "../../routing/route.js";
import { IssueCard } from "./card.js";
import { Filters, filterFromRoute } from "./filters.js";
import { LANES } from "./lanes.js";

const PAGE_SIZE = 25;

type Filter = Partial<IssueFilter>;
type LanePages = Pages<ApiResponse<"TrackerService/ListIssues">>;

export function LanesView(): ReactNode {
  const route = useRoute();
  const filter = filterFromRoute(route);
  return (
    <>
      <Filters />
      {route.in === "text" && filter.q?.trim() ? <SearchResults filter={filter} /> : <Lanes filter={filter} />}
    </>
  );
}

function useLane(lane: Lane, filter: Filter): LanePages {
  return usePages("TrackerService/ListIssues", { ref: useRepository().ref, lane, filter, limit: PAGE_SIZE });
}

function Lanes({ filter }: { filter: Filter }): ReactNode {
  const { ref } = useRepository();
  // Any lane's response shows whether the request failed or the repository is empty, so one is enough.
  const first = useLane("Rolling", filter);
  if (first.error && !first.data) return <QueryError query={first} />;
  if (first.data?.[0]?.table_total === 0) {
    return ref ? (
      <Empty Icon={SquareKanban} title="There were no issues yet">
        Move the slider to the right.
      </Empty>
    ) : (
      <Empty Icon={SquareKanban} title="No issues yet">
        File one with <code>muster capture "What is wrong"</code>, or import a tracker with{" "}
        <code>muster import .beads</code>. They appear here as they arrive.
      </Empty>
    );
  }
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only handles key events that bubble up from the cards.
    <div className="lanes" onKeyDown={moveFocus}>
      {[...LANES].map(([name, lane]) => (
        <LaneColumn key={name} name={name} {...lane} filter={filter} />
      ))}
    </div>
  );
}

function LaneColumn(props: { name: Lane; tone: Tone; meaning: string; whenEmpty: string; filter: Filter }): ReactNode {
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
        {total === 0 && <p className="placeholder">{isFiltered ? "Nothing here matches the filters." : whenEmpty}</p>}
        <LoadMore pages={lane} />
      </div>
    </section>
  );
}

function SearchResults({ filter: { q, ...filter } }: { filter: Filter }): ReactNode {
  const hits = usePages("TrackerService/SearchIssues", { ref: useRepository().ref, q, filter, limit: PAGE_SIZE });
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
            <LoadMore pages={hits} />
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
