import "./graph.css";
import { Maximize, Workflow, ZoomIn, ZoomOut } from "lucide-react";
import { type ReactNode, useLayoutEffect, useMemo, useRef, useState } from "react";
import { useRead } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { ApiResponse, GraphNode } from "../../api/types.js";
import { humanize, type Tone, TypeIcon } from "../../components/badges.js";
import { Button } from "../../components/button.js";
import { HIDDEN_ID, issueRoute } from "../../components/issue-link.js";
import { NavigatingSelect } from "../../components/navigating-select.js";
import { Empty, Loaded } from "../../components/query-status.js";
import { Link, navigate, useRoute } from "../../routing/route.js";
import { type Drawing, draw, NODE } from "./layout.js";

/** A larger graph takes seconds to lay out, and is unreadable. */
const MAX_NODES = 400;
const ZOOM = { min: 0.1, legible: 0.75, max: 1.5, step: 1.25 };
const LEGEND: readonly (readonly [Tone, string])[] = [
  ["green", "Ready"],
  ["blue", "In progress"],
  ["amber", "Blocked"],
  ["violet", "Closed"],
  ["grey", "Other"],
];

export function GraphView(): ReactNode {
  const { id = "" } = useRoute();
  const { ref } = useRepository();
  const graph = useRead("TrackerService/GetGraph", { ref, id, limit: MAX_NODES, linked: true });
  const listed = useRead("TrackerService/ListIssues", { ref, filter: { type: "epic" }, limit: 100 }).data;
  const epics = listed?.issues ?? [];
  const unlisted = (listed?.total ?? 0) - epics.length;
  return (
    <>
      <div className="toolbar">
        <NavigatingSelect
          className="scope"
          aria-label="Graph scope"
          value={id}
          onChoose={(chosen) => navigate({ view: "graph", id: chosen })}
        >
          <option value="">All linked, unfinished issues</option>
          {id && !epics.some((epic) => epic.id === id) && <option value={id}>Around {id}</option>}
          {epics.map((epic) => (
            <option key={epic.id} value={epic.id}>
              {epic.id}: {epic.title}
            </option>
          ))}
          {unlisted > 0 && <option disabled>{unlisted} more: open an epic, and press Show in graph</option>}
        </NavigatingSelect>
      </div>
      <Loaded query={graph}>{(response) => <Canvas response={response} root={id} />}</Loaded>
    </>
  );
}

function Canvas({
  response: { nodes, edges, truncated },
  root,
}: {
  response: ApiResponse<"TrackerService/GetGraph">;
  root: string;
}): ReactNode {
  const drawing = useMemo(() => {
    const linked = new Set(edges.flatMap(({ from, to }) => [from, to]));
    const shown = nodes.filter(({ id }) => root !== "" || linked.has(id));
    return shown.length > 0 ? draw(shown, edges) : undefined;
  }, [nodes, edges, root]);
  if (drawing) return <Diagram {...{ drawing, root, truncated }} />;
  return (
    <Empty Icon={Workflow} title="No unfinished issue is linked to another">
      Press Link on an issue, or run <code>muster dep add A B</code> to make A wait for B.
    </Empty>
  );
}

interface DiagramProps {
  readonly drawing: Drawing;
  readonly root?: string;
  readonly truncated?: boolean;
  /** The graph is part of a longer page, and shows a plan whose issues do not exist yet. */
  readonly isPlan?: boolean;
}

export function Diagram({ drawing, root, truncated, isPlan = false }: DiagramProps): ReactNode {
  const { width, height, chain, boxes, lines } = drawing;
  const canvas = useRef<HTMLElement>(null);
  const [zoom, setZoom] = useState<number>();
  const zoomTo = (to: number): void => setZoom(Math.min(ZOOM.max, Math.max(ZOOM.min, to)));
  const fittingZoom = (): number => {
    const { clientWidth = width, clientHeight = height } = canvas.current ?? {};
    return Math.min(1, clientWidth / width, clientHeight / height);
  };
  // Scroll only when the graph opens, so that a live update does not move what the user is looking at.
  const hasScrolled = useRef(false);
  useLayoutEffect(() => {
    if (zoom === undefined) return zoomTo(Math.max(ZOOM.legible, fittingZoom()));
    if (hasScrolled.current || isPlan) return;
    hasScrolled.current = true;
    const start =
      canvas.current?.querySelector(".node.root:not(.epic)") ?? canvas.current?.querySelector(".node.chain");
    start?.scrollIntoView({ block: "center", inline: "center" });
  });

  return (
    <div className="graph">
      <section ref={canvas} className="canvas" aria-label="Graph">
        <div style={{ width, height, zoom }}>
          <svg width={width} height={height} aria-hidden>
            {(["chain", "blocks"] as const).map((kind) => (
              <marker
                key={kind}
                id={`arrow-${kind}`}
                className={kind}
                viewBox="0 0 8 8"
                refX={7}
                refY={4}
                markerWidth={9}
                markerHeight={9}
                markerUnits="userSpaceOnUse"
                orient="auto"
              >
                <path d="M0,0L8,4L0,8z" />
              </marker>
            ))}
            {lines.map(({ key, path, kind }) => (
              <path
                key={key}
                d={path}
                className={kind}
                markerEnd={kind === "chain" || kind === "blocks" ? `url(#arrow-${kind})` : undefined}
              />
            ))}
          </svg>
          {boxes.map((box) => (
            <Box
              key={box.id}
              box={box}
              isRoot={box.id === root}
              step={chain.indexOf(box.id) + 1}
              isLink={!isPlan || box.status === "exists"}
            />
          ))}
        </div>
      </section>
      <footer className="line">
        {(isPlan ? [] : LEGEND).map(([tone, meaning]) => (
          <span key={tone} className="key">
            <span className={`dot ${tone}`} /> {meaning}
          </span>
        ))}
        {chain.length > 0 && <span className="key chain">Longest chain: {chain.length} issues</span>}
        {truncated && <strong>Showing the first {MAX_NODES} issues: choose an epic to see the rest.</strong>}
        <span className="buttons">
          <Button Icon={ZoomOut} data-repeats aria-label="Zoom out" onClick={() => zoomTo((zoom ?? 1) / ZOOM.step)} />
          <Button Icon={ZoomIn} data-repeats aria-label="Zoom in" onClick={() => zoomTo((zoom ?? 1) * ZOOM.step)} />
          <Button Icon={Maximize} aria-label="Fit to the window" onClick={() => zoomTo(fittingZoom())} />
        </span>
      </footer>
    </div>
  );
}

interface BoxProps {
  readonly box: Drawing["boxes"][number];
  readonly isRoot: boolean;
  readonly isLink: boolean;
  /** The node's position in the longest chain, counted from 1, or 0 if it is not in the chain. */
  readonly step: number;
}

function Box({ box, isRoot, isLink, step }: BoxProps): ReactNode {
  const [tone, state] = stateOf(box);
  const className = ["node panel", tone, step > 0 && "chain", isRoot && "root", box.type === "epic" && "epic"]
    .filter(Boolean)
    .join(" ");
  const style = { left: box.x, top: box.y, ...NODE };
  if (box.id === HIDDEN_ID) return <span {...{ className, style }}>Issues that you cannot see</span>;
  const content = (
    <>
      <span className="line">
        <TypeIcon type={box.type} />
        <bdi className="id">{box.id}</bdi>
        <span className="state">{state}</span>
      </span>
      <bdi className="title">{box.title}</bdi>
      {step > 0 && (
        <span className="step">
          <span className="visually-hidden">Longest chain, step </span>
          {step}
        </span>
      )}
    </>
  );
  const props = { title: box.title, className, style, children: content };
  return isLink ? <Link to={issueRoute(box.id)} {...props} /> : <span {...props} />;
}

function stateOf({ category, ready, blocked, status }: GraphNode): [Tone, string] {
  if (category === "closed") return ["violet", "closed"];
  if (category === "in_progress") return ["blue", "in progress"];
  if (ready) return ["green", "ready"];
  return blocked || status === "blocked" ? ["amber", "blocked"] : ["grey", humanize(status)];
}
