import { loopbackAddresses } from "./hosts.js";
import type { Policy } from "./policy.js";

/** The ports on which the library offers its proxy inside, for HTTP and for SOCKS. */
const PROXY_PORTS = [3128, 1080];

/**
 * The first thing that runs inside. It reads steps from the file `$1`, in which each word ends with a NUL, so that no
 * path or argument is ever quoted for a shell. The last step replaces the script with the command.
 */
export const START_SCRIPT = `
words=()
while IFS= read -r -d '' word; do words+=("$word"); done < "$1"
set -- "\${words[@]}"
listens() {
  local _ address state
  while read -r _ address _ state _; do
    [[ $state == 0A && $address == *:$2 ]] && return
  done < "/proc/net/$1"
  return 1
}
while :; do
  case $1 in
    link) [[ -L $2 || -e $2 ]] || { mkdir -p -- "\${2%/*}/" && ln -s -- "$3" "$2"; } 2>/dev/null; shift 3 ;;
    forward) ("$2" "$3" "$4" </dev/null >/dev/null 2>&1 &); shift 4 ;;
    await)
      deadline=$((SECONDS + 10))
      until listens "$2" "$3" || { [[ $2 == tcp && -e /proc/net/tcp6 ]] && listens tcp6 "$3"; }; do
        ((SECONDS < deadline)) || { echo "The sandbox cannot listen on its port $((16#$3))." >&2; exit 125; }
        sleep 0.005
      done
      shift 3 ;;
    set) export "$2=$3"; shift 3 ;;
    unset) unset "$2"; shift 2 ;;
    run) cd -- "$2" || exit 125; shift 2; unset OLDPWD; exec -- "$@" ;;
  esac
done
`;

export interface Start {
  readonly argv: readonly string[];
  readonly cwd: string;
  /** An undefined value unsets the variable. */
  readonly env: NodeJS.ProcessEnv;
  readonly proxyToken: string;
}

/** Returns the contents of the file that {@link START_SCRIPT} reads. */
export function startSteps(policy: Policy, { argv, cwd, env, proxyToken }: Start): string {
  const steps = [
    ...(policy.tools ? namespaceSteps(policy, policy.tools.socat, proxyToken) : []),
    ...Object.entries(env).map(([name, value]) => (value === undefined ? ["unset", name] : ["set", name, value])),
    ["run", cwd, ...argv],
  ];
  return steps.flatMap((words) => words.map((word) => `${word}\0`)).join("");
}

/** A command has a loopback interface of its own, so each allowed port of the machine's is forwarded through the proxy. */
function namespaceSteps({ links, network }: Policy, socat: string, proxyToken: string): string[][] {
  const forwarded = loopbackAddresses(network).map(({ host, port }) => ({ host, port, isV6: host === "[::1]" }));
  const listening = (port: number, isV6 = false): string[] => [
    ...["await", isV6 ? "tcp6" : "tcp"],
    port.toString(16).toUpperCase().padStart(4, "0"),
  ];
  return [
    ...forwarded.map(({ host, port, isV6 }) => [
      ...["forward", socat],
      `${isV6 ? `TCP6-LISTEN:${port},bind=[::1]` : `TCP4-LISTEN:${port},bind=127.0.0.1`},fork,reuseaddr,backlog=128,nodelay`,
      `PROXY:127.0.0.1:${host}:${port},proxyport=${PROXY_PORTS[0]},proxyauth=srt:${proxyToken},nodelay`,
    ]),
    ...links.map(({ path, target }) => ["link", path, target]),
    // The library starts its own listeners in the background, and does not wait for them.
    ...PROXY_PORTS.map((port) => listening(port)),
    ...forwarded.map(({ port, isV6 }) => listening(Number(port), isV6)),
  ];
}
