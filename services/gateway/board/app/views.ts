import {
  Bot,
  Brain,
  Flag,
  Inbox,
  type LucideIcon,
  MessageSquarePlus,
  ShieldCheck,
  SquareKanban,
  Workflow,
} from "lucide-react";
import type { ComponentType } from "react";
import { CaptureView } from "../views/capture/capture-view.js";
import { FleetNote, FleetView } from "../views/fleet/fleet-view.js";
import { GraphView } from "../views/graph/graph-view.js";
import { InboxCount, InboxView } from "../views/inbox/inbox-view.js";
import { IssueView } from "../views/issue/issue-view.js";
import { LanesView } from "../views/lanes/lanes-view.js";
import { MemoriesView } from "../views/memories/memories-view.js";
import { MilestonesView } from "../views/milestones/milestones-view.js";
import { ReviewsView } from "../views/reviews/reviews-view.js";

export interface View {
  /** As the address names it. */
  readonly name: string;
  readonly title: string;
  readonly Body: ComponentType;
  /** How the navigation offers it, if it does. `key` follows `g` on the keyboard. */
  readonly entry?: Readonly<{ Icon: LucideIcon; key: string; Note?: ComponentType; forWriters?: true }>;
  /** It can be shown as it was. */
  readonly hasPast?: true;
}

const BOARD: View = {
  name: "",
  title: "Board",
  Body: LanesView,
  entry: { Icon: SquareKanban, key: "b" },
  hasPast: true,
};

export const VIEWS: readonly View[] = [
  BOARD,
  { name: "inbox", title: "Inbox", Body: InboxView, entry: { Icon: Inbox, key: "i", Note: InboxCount } },
  {
    name: "capture",
    title: "Capture",
    Body: CaptureView,
    entry: { Icon: MessageSquarePlus, key: "c", forWriters: true },
  },
  { name: "fleet", title: "Fleet", Body: FleetView, entry: { Icon: Bot, key: "f", Note: FleetNote } },
  { name: "reviews", title: "Reviews", Body: ReviewsView, entry: { Icon: ShieldCheck, key: "r" } },
  { name: "graph", title: "Graph", Body: GraphView, entry: { Icon: Workflow, key: "g" }, hasPast: true },
  { name: "milestones", title: "Milestones", Body: MilestonesView, entry: { Icon: Flag, key: "m" }, hasPast: true },
  { name: "memories", title: "Memories", Body: MemoriesView, entry: { Icon: Brain, key: "e" }, hasPast: true },
  { name: "issue", title: "Issue", Body: IssueView, hasPast: true },
];

export function viewNamed(name = ""): View {
  return VIEWS.find((view) => view.name === name) ?? BOARD;
}
