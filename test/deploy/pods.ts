import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import type { Json } from "../support/call.js";
import { builtCli } from "../support/cli.js";
import { contentOf, find } from "./helm.js";
import type { Container, Machine, Running } from "./machine.js";

/** Does a kubelet's part for one pod of a Deployment or StatefulSet, and waits until its own probes pass. */
export async function startPod(machine: Machine, objects: Json[], workload: Json, replica = 0): Promise<Running> {
  const [spec] = workload.spec.template.spec.containers;
  const container = await containerOf(objects, workload);
  const pod = await machine.start({ ...container, name: `${container.name}-${replica}` });
  for (const probe of [spec.startupProbe, spec.livenessProbe, spec.readinessProbe].filter(Boolean)) {
    await pod.until(() =>
      probe.exec ? pod.exec(probe.exec.command) : answers(probe.httpGet, pod.port(portNamed(spec, probe.httpGet.port))),
    );
  }
  return pod;
}

/** Starts one pod of each workload of a kind. They are keyed by component, such as `gateway`. */
export async function startPods(machine: Machine, objects: Json[], kind: string): Promise<Record<string, Running>> {
  const start = async (workload: Json) => [
    workload.metadata.labels["app.kubernetes.io/component"],
    await startPod(machine, objects, workload),
  ];
  return Object.fromEntries(await Promise.all(objects.filter((object) => object.kind === kind).map(start)));
}

export async function containerOf(objects: Json[], workload: Json): Promise<Container> {
  const { metadata, spec: pod } = (workload.spec.jobTemplate ?? workload).spec.template;
  const [spec] = pod.containers;
  const read = (kind: string, name: string) => contentOf(find(objects, kind, name));
  const pick = (content: Record<string, string>, key: string) => {
    if (content[key] === undefined) throw new Error(`${workload.metadata.name} needs the missing key ${key}`);
    return content[key];
  };
  const filesOf = ({ secret, configMap }: Json = {}) => {
    if (!secret && !configMap) return {};
    const content = secret ? read("Secret", secret.secretName) : read("ConfigMap", configMap.name);
    const { items } = secret ?? configMap;
    return items ? Object.fromEntries(items.map(({ key, path }) => [path, pick(content, key)])) : content;
  };
  const valueFrom = ({ secretKeyRef: { name, key } }: Json) => pick(read("Secret", name), key);
  const services = objects.filter(
    ({ kind, spec }) =>
      kind === "Service" && Object.entries(spec.selector).every(([label, value]) => metadata.labels[label] === value),
  );
  return {
    name: workload.metadata.name,
    image: spec.image,
    command: [...(spec.command ?? ["node", await builtCli()]), ...spec.args],
    env: Object.fromEntries([
      ...(spec.envFrom ?? []).flatMap(({ secretRef }) => Object.entries(read("Secret", secretRef.name))),
      ...spec.env.map((entry) => [entry.name, entry.value ?? valueFrom(entry.valueFrom)]),
    ]),
    ports: spec.ports?.map(({ containerPort }) => containerPort),
    addresses: Object.fromEntries(
      services.flatMap((service) =>
        service.spec.ports.map(({ port, targetPort }) => [
          `${service.metadata.name}:${port}`,
          portNamed(spec, targetPort),
        ]),
      ),
    ),
    mounts: Object.fromEntries(
      spec.volumeMounts
        // This process's own files may lie there.
        .filter(({ mountPath }) => mountPath !== "/tmp")
        .map(({ name, mountPath }) => [mountPath, filesOf(pod.volumes.find((volume) => volume.name === name))]),
    ),
  };
}

function portNamed(spec: Json, name: string): number {
  return spec.ports.find((port) => port.name === name).containerPort;
}

/** Like a kubelet, it does not check the certificate. */
async function answers({ scheme, path }: Json, port: number): Promise<boolean> {
  const request = (scheme === "HTTPS" ? https : http).get({ host: "127.0.0.1", port, path, rejectUnauthorized: false });
  const [response] = await once(request, "response");
  return response.resume().statusCode === 200;
}
