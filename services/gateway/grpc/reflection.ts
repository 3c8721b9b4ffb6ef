import type { DescFile } from "@bufbuild/protobuf";
import { type Server, type ServerDuplexStream, status } from "@grpc/grpc-js";
import { fileDescriptors } from "../../../libs/contracts/generated/descriptors.js";
import {
  ServerReflectionRequest,
  ServerReflectionResponse,
} from "../../../libs/contracts/generated/grpc/reflection/v1/reflection.js";
import { PUBLIC_SERVICES, registry } from "../../../libs/contracts/methods.js";

type ReflectionResult = ServerReflectionResponse["message_response"];

const SERVICE_NAMES = [
  ...PUBLIC_SERVICES.map(({ typeName }) => typeName),
  "grpc.health.v1.Health",
  "grpc.reflection.v1.ServerReflection",
];

const NOT_FOUND: ReflectionResult = {
  $case: "error_response",
  value: { error_code: status.NOT_FOUND, error_message: "Muster's API has nothing of that name." },
};

/** Serves the descriptors that buf generated, because `@grpc/reflection` fails on files that import `Timestamp`. */
export function addReflection(server: Server): void {
  for (const version of ["v1", "v1alpha"]) {
    server.register<ServerReflectionRequest, ServerReflectionResponse>(
      `/grpc.reflection.${version}.ServerReflection/ServerReflectionInfo`,
      handleStream,
      (response) => Buffer.from(ServerReflectionResponse.encode(response).finish()),
      (bytes) => ServerReflectionRequest.decode(bytes),
      "bidi",
    );
  }
}

function handleStream(call: ServerDuplexStream<ServerReflectionRequest, ServerReflectionResponse>): void {
  call.on("data", (request: ServerReflectionRequest) => {
    const response = { valid_host: request.host, original_request: request, message_response: answer(request) };
    if (!call.write(response)) call.pause();
  });
  call.on("drain", () => call.resume());
  call.on("end", () => call.end());
}

function answer({ message_request: request }: ServerReflectionRequest): ReflectionResult {
  switch (request?.$case) {
    case "list_services":
      return { $case: "list_services_response", value: { service: SERVICE_NAMES.map((name) => ({ name })) } };
    case "file_by_filename":
      return describe(registry.getFile(request.value));
    case "file_containing_symbol":
      return describe(fileOfSymbol(request.value));
    case "file_containing_extension": {
      const extended = registry.getMessage(request.value.containing_type);
      return describe(extended && registry.getExtensionFor(extended, request.value.extension_number)?.file);
    }
    case "all_extension_numbers_of_type": {
      const base_type_name = request.value;
      if (!registry.getMessage(base_type_name)) return NOT_FOUND;
      const extension_number = [...registry].flatMap((type) =>
        type.kind === "extension" && type.extendee.typeName === base_type_name ? type.number : [],
      );
      return { $case: "all_extension_numbers_response", value: { base_type_name, extension_number } };
    }
    default:
      return NOT_FOUND;
  }
}

/** The registry holds only types, so a method or a field is looked up by its enclosing type. */
function fileOfSymbol(symbol: string): DescFile | undefined {
  return (registry.get(symbol) ?? registry.get(symbol.slice(0, symbol.lastIndexOf("."))))?.file;
}

function describe(file: DescFile | undefined): ReflectionResult {
  if (!file) return NOT_FOUND;
  const files = new Set([file]);
  for (const { dependencies } of files) for (const dependency of dependencies) files.add(dependency);
  const file_descriptor_proto = [...files].map(({ proto }) => Buffer.from(fileDescriptors[proto.name] ?? "", "base64"));
  return { $case: "file_descriptor_response", value: { file_descriptor_proto } };
}
