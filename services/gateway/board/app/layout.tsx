import { History } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { type ConnectionState, useLiveUpdates } from "../api/live-updates.js";
import { RepositoryContext, withPermissions } from "../api/repository.js";
import type { Repository } from "../api/types.js";
import { Button } from "../components/button.js";
import { ErrorBoundary } from "../components/error-boundary.js";
import { Empty, Loading } from "../components/query-status.js";
import { updateRoute, useRoute } from "../routing/route.js";
import { Navigation } from "./navigation.js";
import { useShortcuts } from "./shortcuts.js";
import { TimeSlider } from "./time-slider.js";
import { findView } from "./views.js";

const CONNECTION_LABELS: Readonly<Record<ConnectionState, string>> = {
  connecting: "Connecting",
  live: "Live",
  reconnecting: "Reconnecting",
};

interface Props {
  readonly repository: Repository;
  readonly repositories: readonly Repository[];
  readonly account: string;
}

/** The sidebar and header around every view. */
export function Layout({ repository, repositories, account }: Props): ReactNode {
  const route = useRoute();
  const view = findView(route.view);
  const ref = view.hasPast ? (route.ref ?? "") : "";
  const connection = useLiveUpdates(repository.owner, repository.name);
  const [wantsSlider, setWantsSlider] = useState(false);
  const showsSlider = Boolean(view.hasPast) && (wantsSlider || ref !== "");
  const main = useRef<HTMLElement>(null);
  const title = [view.title, route.id].filter(Boolean).join(" ");
  useShortcuts();

  useEffect(() => {
    document.title = `${title} · ${repository.full_name} · Muster`;
    main.current?.scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [title, repository.full_name]);

  const toggleSlider = (): void => {
    setWantsSlider(!showsSlider);
    updateRoute({ ref: "" });
  };
  const fallback = (
    <Empty title="This view cannot be shown">Reload the page. If that does not help, report a bug.</Empty>
  );

  return (
    <RepositoryContext value={withPermissions(repository, account, ref)}>
      <div className="layout">
        <Navigation current={view} repositories={repositories} />
        <main ref={main} tabIndex={-1}>
          <header className="top">
            <h1>{title}</h1>
            <output className={`connection ${connection}`}>{CONNECTION_LABELS[connection]}</output>
            {view.hasPast && <Button Icon={History} label="Rewind" aria-pressed={showsSlider} onClick={toggleSlider} />}
          </header>
          {connection === "reconnecting" && (
            <p className="banner">
              Updates have stopped. The board reconnects automatically, and <code>muster status</code> says what is
              down.
            </p>
          )}
          {showsSlider && <TimeSlider />}
          {/* A view that loaded before the event feed had its cursor would have to load twice. */}
          <ErrorBoundary key={title} fallback={fallback}>
            {connection === "connecting" ? <Loading /> : <view.Body />}
          </ErrorBoundary>
        </main>
      </div>
    </RepositoryContext>
  );
}
