import "./lanes.css";
import { useMutation } from "@tanstack/react-query";
import { Search, SquareKanban } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useContext } from "react";
import { call } from "../../api/call.js";
import { type Pages, usePages } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { ApiRequest, ApiResponse, IssueFilter, Lane } from "../../api/types.js";
import type { Tone } from "../../components/badges.js";
import { Empty, ErrorMessage, Loaded, LoadMore, QueryError } from "../../components/query-status.js";
import { useRoute } from "../../routing/route.js";
import { IssueCards } from "./card.js";
import { Filters, filterFromRoute } from "./filters.js";
import { LANES } from "./lanes.js";
import { SelectionContext, useSelection } from "./selection.js";
import { SelectionBar } from "./selection-bar.js";

const PAGE_SIZE = 25;
const MAX_SELECTED = 1_000;

type Filter = Partial<IssueFilter>;
type LanePages = Pages<ApiResponse<"TrackerService/ListIssues">>;

export function LanesView(): ReactNode {
  const route = useRoute();
  const filter = filterFromRoute(route);
  const { canWrite } = useRepository();
  const selection = useSelection(JSON.stringify([filter, route.in, canWrite]));
  return (
    <SelectionContext value={canWrite ? selection : undefined}>
      <Filters />
      <SelectionBar selection={selection} />
      {route.in === "text" && filter.words?.trim() ? <SearchResults filter={filter} /> : <Lanes filter={filter} />}
    </SelectionContext>
  );
}

function useLane(lane: Lane, filter: Filter): LanePages {
  const { order } = useRoute();
  return usePages("TrackerService/ListIssues", { ref: useRepository().ref, lane, filter, order, limit: PAGE_SIZE });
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
    <div className="lanes" data-scroll="lanes" data-filtered={isFiltered(filter)} onKeyDown={moveFocus}>
      {[...LANES].map(([name, lane]) => (
        <LaneColumn key={name} name={name} {...lane} filter={filter} />
      ))}
    </div>
  );
}

function LaneColumn(props: { name: Lane; tone: Tone; title: string; whenEmpty: string; filter: Filter }): ReactNode {
  const { name, tone, title, whenEmpty, filter } = props;
  const lane = useLane(name, filter);
  const total = lane.data?.[0]?.total;
  const selection = useContext(SelectionContext);
  const cards = lane.data?.flatMap(({ issues }) => issues) ?? [];
  const isAllSelected = cards.length > 0 && cards.every(({ id }) => selection?.ids.has(id));
  const { owner, name: repository } = useRepository();
  const selecting = useMutation({
    mutationFn: async (isSelected: boolean) =>
      selection?.set(await allIds({ owner, name: repository, lane: name, filter }), isSelected),
  });
  return (
    <section className="lane" aria-label={title} data-empty={total === 0}>
      <header>
        <span className={`dot ${tone}`} />
        <h2 title={`${name} in the API`}>{title}</h2>
        <span className="count">{total?.toLocaleString()}</span>
        {selection && cards.length > 0 && (
          <input
            type="checkbox"
            aria-label={`Select all ${title.toLowerCase()} issues`}
            title={`Select all ${total?.toLocaleString()}`}
            checked={isAllSelected}
            onChange={() => selecting.mutate(!isAllSelected)}
          />
        )}
      </header>
      <div className="cards" data-scroll={name}>
        <ErrorMessage error={selecting.error} />
        <Loaded query={lane}>{() => <IssueCards cards={cards} />}</Loaded>
        {total === 0 && (
          <p className="placeholder">{isFiltered(filter) ? "Nothing here matches the filters." : whenEmpty}</p>
        )}
        <LoadMore pages={lane} />
      </div>
    </section>
  );
}

function isFiltered(filter: Filter): boolean {
  return Object.values(filter).flat().some(Boolean);
}

/** Lists the ids in a lane, including the cards that have not been loaded. */
async function allIds(request: ApiRequest<"TrackerService/ListIssues">): Promise<string[]> {
  const { issues, total, next_page_token } = await call("TrackerService/ListIssues", { ...request, limit: 500 });
  if (total > MAX_SELECTED)
    throw new Error(`At most ${MAX_SELECTED.toLocaleString()} issues can be changed at once: add a filter.`);
  const rest = next_page_token ? await allIds({ ...request, page_token: next_page_token }) : [];
  return [...issues.map(({ id }) => id), ...rest];
}

function SearchResults({ filter: { words: q, ...filter } }: { filter: Filter }): ReactNode {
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
            <IssueCards cards={pages.flatMap(({ issues }) => issues)} />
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
