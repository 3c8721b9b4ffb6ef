import {
  Bot,
  Brain,
  ChartBar,
  Flag,
  Inbox,
  ListOrdered,
  type LucideIcon,
  MessageSquarePlus,
  ShieldCheck,
  SquareKanban,
  Workflow,
} from "lucide-react";
import type { ComponentType } from "react";
import { CaptureView } from "../views/capture/capture-view.js";
import { FleetIndicator, FleetView } from "../views/fleet/fleet-view.js";
import { GraphView } from "../views/graph/graph-view.js";
import { InboxCount, InboxView } from "../views/inbox/inbox-view.js";
import { IssueView } from "../views/issue/issue-view.js";
import { LanesView } from "../views/lanes/lanes-view.js";
import { MemoriesView } from "../views/memories/memories-view.js";
import { MilestonesView } from "../views/milestones/milestones-view.js";
import { QueueView } from "../views/queue/queue-view.js";
import { ReviewsView } from "../views/reviews/reviews-view.js";
import { RunView } from "../views/run/run-view.js";
import { StatisticsView } from "../views/statistics/statistics-view.js";

export interface View {
  /** The value of `view` in the URL. */
  readonly name: string;
  readonly title: string;
  readonly Body: ComponentType;
  /** The view's link in the sidebar, if it has one. `key` is the shortcut after `g`. */
  readonly link?: Readonly<{ Icon: LucideIcon; key: string; Indicator?: ComponentType; forWriters?: true }>;
  /** Whether the view can show a past state. */
  readonly hasPast?: true;
}

const BOARD: View = {
  name: "",
  title: "Board",
  Body: LanesView,
  link: { Icon: SquareKanban, key: "b" },
  hasPast: true,
};

export const VIEWS: readonly View[] = [
  BOARD,
  { name: "inbox", title: "Inbox", Body: InboxView, link: { Icon: Inbox, key: "i", Indicator: InboxCount } },
  {
    name: "capture",
    title: "Capture",
    Body: CaptureView,
    link: { Icon: MessageSquarePlus, key: "c", forWriters: true },
  },
  { name: "fleet", title: "Fleet", Body: FleetView, link: { Icon: Bot, key: "f", Indicator: FleetIndicator } },
  { name: "queue", title: "Queue", Body: QueueView, link: { Icon: ListOrdered, key: "q" } },
  { name: "statistics", title: "Statistics", Body: StatisticsView, link: { Icon: ChartBar, key: "s" } },
  { name: "reviews", title: "Reviews", Body: ReviewsView, link: { Icon: ShieldCheck, key: "r" } },
  { name: "graph", title: "Graph", Body: GraphView, link: { Icon: Workflow, key: "g" }, hasPast: true },
  { name: "milestones", title: "Milestones", Body: MilestonesView, link: { Icon: Flag, key: "m" }, hasPast: true },
  { name: "memories", title: "Memories", Body: MemoriesView, link: { Icon: Brain, key: "e" }, hasPast: true },
  { name: "issue", title: "Issue", Body: IssueView, hasPast: true },
  { name: "run", title: "Run", Body: RunView },
];

export function findView(name = ""): View {
  return VIEWS.find((view) => view.name === name) ?? BOARD;
}
