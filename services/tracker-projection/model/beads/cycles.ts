/**
 * Returns one cycle, as a list of nodes, from each strongly connected component that has one. `next[n]` lists the nodes
 * that node `n` points at. Nothing here recurses, since a long chain would overflow the stack.
 */
export function findCycles(next: readonly (readonly number[] | undefined)[]): number[][] {
  const group = groupsOf(next);
  const done = new Set<number>();
  const cycles: number[][] = [];
  for (const [start, own] of group.entries()) {
    const within = (node: number): number | undefined => next[node]?.find((other) => group[other] === own);
    if (done.has(own) || within(start) === undefined) continue;
    done.add(own);
    // Every node of the component has a successor in it, so this walk must reach a node that it has already visited.
    const path = new Set<number>();
    let node = start;
    for (; !path.has(node); node = within(node) ?? start) path.add(node);
    cycles.push([...path].slice([...path].indexOf(node)));
  }
  return cycles;
}

/** Tarjan's algorithm for strongly connected components. Two nodes get the same number if each can reach the other. */
function groupsOf(next: readonly (readonly number[] | undefined)[]): Int32Array {
  const UNSET = -1;
  const order = new Int32Array(next.length).fill(UNSET);
  const [lowest, group] = [order.slice(), order.slice()];
  const open: number[] = [];
  let count = 0;
  const lower = (node: number, value = UNSET): void => {
    lowest[node] = Math.min(lowest[node] ?? value, value);
  };

  for (let root = 0; root < next.length; root++) {
    const path = order[root] === UNSET ? [{ node: root, edge: 0 }] : [];
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const { node } = step;
      if (step.edge === 0) {
        order[node] = lowest[node] = count++;
        open.push(node);
      }
      const other = next[node]?.[step.edge++];
      if (other === undefined) {
        path.pop();
        if (lowest[node] === order[node])
          for (const member of open.splice(open.lastIndexOf(node))) group[member] = node;
        else lower(path.at(-1)?.node ?? node, lowest[node]);
      } else if (order[other] === UNSET) {
        path.push({ node: other, edge: 0 });
      } else if (group[other] === UNSET) {
        lower(node, order[other]);
      }
    }
  }
  return group;
}
