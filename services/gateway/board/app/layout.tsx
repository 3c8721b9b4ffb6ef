import { Command, History, Plus } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { type ConnectionState, useLiveUpdates } from "../api/live-updates.js";
import { RepositoryContext, withPermissions } from "../api/repository.js";
import type { Repository } from "../api/types.js";
import { Button } from "../components/button.js";
import { ErrorBoundary } from "../components/error-boundary.js";
import { Empty, Loading } from "../components/query-status.js";
import { UnsentTexts } from "../components/unsent-text.js";
import { WarningBanner } from "../components/warning-banner.js";
import { navigate, updateRoute, useRoute } from "../routing/route.js";
import { restoreScrollPositions } from "../routing/scroll.js";
import { NewIssueForm } from "../views/issue/new-issue-form.js";
import { Navigation } from "./navigation.js";
import { Palette } from "./palette.js";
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
  const current = withPermissions(repository, account, ref);
  const [showsPalette, setShowsPalette] = useState(false);
  const [isCreating, setCreating] = useState(false);
  const newIssue = (): void => {
    setCreating(true);
    main.current?.querySelector<HTMLElement>(".new-issue input")?.focus();
  };
  const endCreating = (): void => {
    setCreating(false);
    main.current?.focus({ preventScroll: true });
  };
  useShortcuts({ openPalette: () => setShowsPalette(true), newIssue: current.canWrite ? newIssue : undefined });

  useEffect(() => {
    document.title = `${title} · ${repository.full_name} · Muster`;
    setCreating(false);
    restoreScrollPositions();
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [title, repository.full_name]);

  const toggleSlider = (): void => {
    setWantsSlider(!showsSlider);
    updateRoute({ ref: "" });
  };
  const commands = [
    ...(current.canWrite ? [{ label: "New issue", hint: "n", run: newIssue }] : []),
    ...(view.hasPast ? [{ label: showsSlider ? "Back to now" : "Rewind", run: toggleSlider }] : []),
    { label: "Show ready work", run: () => navigate({ ready: "true" }) },
    { label: "Show my issues", run: () => navigate({ assignee: account }) },
  ];
  const fallback = (
    <Empty title="This view cannot be shown">Reload the page. If that does not help, report a bug.</Empty>
  );

  return (
    <RepositoryContext value={current}>
      <div className="layout">
        <Navigation current={view} repositories={repositories} />
        <main ref={main} tabIndex={-1} data-scroll="main">
          <header className="top">
            <h1>{title}</h1>
            <output className={`connection ${connection}`}>{CONNECTION_LABELS[connection]}</output>
            <Button
              Icon={Command}
              aria-label="Commands"
              title="Commands: press Ctrl+K"
              onClick={() => setShowsPalette(true)}
            />
            {current.canWrite && (
              <Button Icon={Plus} label={<span>New issue</span>} title="New issue: press n" onClick={newIssue} />
            )}
            {view.hasPast && (
              <Button Icon={History} label={<span>Rewind</span>} aria-pressed={showsSlider} onClick={toggleSlider} />
            )}
          </header>
          {connection === "reconnecting" && (
            <p className="banner">
              Updates have stopped. The board reconnects automatically, and <code>muster status</code> says what is
              down.
            </p>
          )}
          {repository.archived && <p className="banner">This repository is archived, so it can only be read.</p>}
          {showsSlider && <TimeSlider />}
          <UnsentTexts />
          <WarningBanner />
          {isCreating && current.canWrite && (
            <section className="new-issue panel" aria-label="New issue">
              <NewIssueForm close={endCreating} />
            </section>
          )}
          {/* A view that loaded before the event feed had its cursor would have to load twice. */}
          <ErrorBoundary key={title} fallback={fallback}>
            {connection === "connecting" ? <Loading /> : <view.Body />}
          </ErrorBoundary>
        </main>
        {showsPalette && <Palette commands={commands} close={() => setShowsPalette(false)} />}
      </div>
    </RepositoryContext>
  );
}
