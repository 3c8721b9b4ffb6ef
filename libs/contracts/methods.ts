import {
  create,
  createFileRegistry,
  type DescExtension,
  type DescMethod,
  type DescService,
  type FileRegistry,
  fromBinary,
  getOption,
  hasOption,
} from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema, FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { fileDescriptors } from "./generated/descriptors.js";
import type { AccessRule } from "./generated/muster/v1/options.js";

/** One RPC of the public API, as `proto/` declares it. */
export interface Method {
  /** Such as `muster.v1.TrackerService/GetIssue`. */
  readonly path: string;
  /** The Muster service that answers it. */
  readonly servedBy: string;
  /** Undefined if the method declares no access rule. Nobody may call such a method. */
  readonly rule: AccessRule | undefined;
  readonly streaming: boolean;
  readonly descriptor: DescMethod;
}

const PUBLIC_PACKAGE = "muster.v1";

/** Every file in `proto/`, and the files that those import. */
export const registry: FileRegistry = createFileRegistry(
  create(FileDescriptorSetSchema, {
    file: Object.values(fileDescriptors).map((file) =>
      fromBinary(FileDescriptorProtoSchema, Buffer.from(file, "base64")),
    ),
  }),
);

export const PUBLIC_SERVICES: readonly DescService[] = [...registry.files]
  .filter((file) => file.proto.package === PUBLIC_PACKAGE)
  .flatMap((file) => file.services);

/** The public API, by path. */
export const METHODS: ReadonlyMap<string, Method> = new Map(
  PUBLIC_SERVICES.flatMap((service) => service.methods.map(describeMethod)).map((method) => [method.path, method]),
);

function describeMethod(descriptor: DescMethod): Method {
  return {
    path: `${descriptor.parent.typeName}/${descriptor.name}`,
    servedBy: getOption(descriptor.parent, option("served_by")) as string,
    rule: readRule(descriptor),
    streaming: descriptor.methodKind !== "unary",
    descriptor,
  };
}

function readRule(method: DescMethod): AccessRule | undefined {
  const access = option("access");
  if (!hasOption(method, access)) return undefined;
  const rule = getOption(method, access) as AccessRule & { longRunning: boolean; runToken: boolean };
  const { scope, role, longRunning, heartbeat, runToken } = rule;
  return { scope, role, long_running: longRunning, heartbeat, run_token: runToken };
}

function option(name: string): DescExtension {
  const extension = registry.getExtension(`${PUBLIC_PACKAGE}.${name}`);
  if (!extension) throw new Error(`options.proto does not define ${name}`);
  return extension;
}
