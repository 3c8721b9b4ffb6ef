import { History } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { Repository } from "../../../../libs/contracts/index.js";
import { type Liveness, useLiveFeed } from "../api/live-updates.js";
import { openRepository, RepositoryContext } from "../api/repository.js";
import { Boundary } from "../components/error-boundary.js";
import { Empty, Loading } from "../components/query-status.js";
import { amend, useAddress } from "../routing/route.js";
import { Navigation } from "./navigation.js";
import { useShortcuts } from "./shortcuts.js";
import { TimeSlider } from "./time-slider.js";
import { viewNamed } from "./views.js";

const LIVENESS: Readonly<Record<Liveness, string>> = {
  connecting: "Connecting",
  live: "Live",
  reconnecting: "Reconnecting",
};

interface Props {
  readonly repository: Repository;
  readonly repositories: readonly Repository[];
  readonly account: string;
}

/** What stays the same around every view of a repository. */
export function Frame({ repository, repositories, account }: Props): ReactNode {
  const address = useAddress();
  const view = viewNamed(address.view);
  const ref = view.hasPast ? (address.ref ?? "") : "";
  const liveness = useLiveFeed(repository.owner, repository.name);
  const [wantsSlider, setWantsSlider] = useState(false);
  const showsSlider = Boolean(view.hasPast) && (wantsSlider || ref !== "");
  const main = useRef<HTMLElement>(null);
  const sight = [view.title, address.id].filter(Boolean).join(" ");
  useShortcuts();

  useEffect(() => {
    document.title = `${sight} · ${repository.full_name} · Muster`;
    main.current?.scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [sight, repository.full_name]);

  const toggleSlider = (): void => {
    setWantsSlider(!showsSlider);
    amend({ ref: "" });
  };
  const broken = (
    <Empty title="This view cannot be shown">Load the page again. If that does not help, report it.</Empty>
  );

  return (
    <RepositoryContext value={openRepository(repository, account, ref)}>
      <div className="frame">
        <Navigation current={view} repositories={repositories} />
        <main ref={main} tabIndex={-1}>
          <header className="top">
            <h1>{sight}</h1>
            <output className={`liveness ${liveness}`}>{LIVENESS[liveness]}</output>
            {view.hasPast && (
              <button type="button" aria-pressed={showsSlider} onClick={toggleSlider}>
                <History /> Rewind
              </button>
            )}
          </header>
          {liveness === "reconnecting" && (
            <p className="banner">
              Updates have stopped. The board catches up by itself when they are back; <code>muster status</code> says
              what is down.
            </p>
          )}
          {showsSlider && <TimeSlider />}
          {/* A view that was read before the feed had its place would have to be read twice. */}
          <Boundary key={sight} fallback={broken}>
            {liveness === "connecting" ? <Loading /> : <view.Body />}
          </Boundary>
        </main>
      </div>
    </RepositoryContext>
  );
}
