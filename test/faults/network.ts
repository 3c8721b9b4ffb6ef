import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { networkInterfaces } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import type { Teardown } from "../../deploy/local/teardown.js";

/** Where one replica of each service runs. */
export interface Host {
  readonly address: string;
  /** Put this before a command to run it on the host. */
  readonly enter: readonly string[];
  /** Drops every packet to and from the host, silently, for this long. */
  partition(ms: number): Promise<void>;
}

/** Muster's servers bind only loopback addresses, so the test network is made of those. */
const SUBNET = "127.77.0";
const ROUTE_LOOPBACK = "echo 1 > /proc/sys/net/ipv4/conf/all/route_localnet";

/** A new network namespace has no address, not even on loopback. */
export function isInNewNetwork(): boolean {
  return Object.keys(networkInterfaces()).length === 0;
}

/** Runs a Node program in a network namespace of its own, and returns its exit code. */
export function runInNewNetwork(args: readonly string[]): number {
  const unshare = ["--net", ...(process.getuid?.() === 0 ? [] : ["--map-current-user", "--keep-caps"])];
  if (spawnSync("unshare", [...unshare, "ip", "link"], { stdio: ["ignore", "ignore", "inherit"] }).status !== 0) {
    console.error(
      "Partitions need network namespaces, and `unshare` and `ip` on PATH: provide them, or pass --one-host.",
    );
    return 2;
  }
  return spawnSync("unshare", [...unshare, process.execPath, ...args], { stdio: "inherit" }).status ?? 1;
}

/** Makes hosts, each a network namespace with a cable to a bridge in this one. They reach its servers at 127.0.0.1. */
export async function startHosts(count: number, teardown: Teardown): Promise<Host[]> {
  if (!isInNewNetwork()) throw new Error("test hosts change their network, so they need a new namespace");
  run(
    [],
    [
      ROUTE_LOOPBACK,
      "ip link set dev lo up",
      "ip address del 127.0.0.1/8 dev lo",
      "ip address add 127.0.0.1/32 dev lo",
      "ip link add name switch type bridge",
      // Otherwise the bridge takes the address of one of its cables, and changes it when that is pulled.
      "ip link set dev switch address 02:00:00:00:00:01 up",
      `ip address add ${SUBNET}.1/24 scope global dev switch`,
    ],
  );
  const hosts: Host[] = [];
  for (let index = 0; index < count; index++) hosts.push(await startHost(index, teardown));
  return hosts;
}

async function startHost(index: number, teardown: Teardown): Promise<Host> {
  // This process keeps the namespace alive, and ends when its input is closed.
  const holder = spawn("unshare", ["--net", "sh", "-c", "echo; exec cat"], { stdio: ["pipe", "pipe", "inherit"] });
  teardown.add(() => void holder.stdin.end());
  await once(holder.stdout, "data");
  const [cable, address] = [`host${index}`, `${SUBNET}.${index + 2}`];
  const enter = ["nsenter", `--net=/proc/${holder.pid}/ns/net`];
  const plugIn = `ip link set dev ${cable} master switch up`;
  run([], [`ip link add name ${cable} type veth peer name eth0 netns ${holder.pid}`, plugIn]);
  run(enter, [
    ROUTE_LOOPBACK,
    "ip link set dev eth0 up",
    `ip address add ${address}/24 scope global dev eth0`,
    `ip route add 127.0.0.1 via ${SUBNET}.1 src ${address}`,
  ]);
  return {
    address,
    enter,
    async partition(ms) {
      run([], [`ip link set dev ${cable} nomaster`]);
      await delay(ms);
      run([], [plugIn]);
    },
  };
}

function run(enter: readonly string[], lines: readonly string[]): void {
  const [program = "", ...args] = [...enter, "sh", "-ec", lines.join("\n")];
  execFileSync(program, args);
}
