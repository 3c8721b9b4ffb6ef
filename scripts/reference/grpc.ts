import type { DescMessage } from "@bufbuild/protobuf";
import { MethodOptions_IdempotencyLevel } from "@bufbuild/protobuf/wkt";
import { type AccessRule, Role, Scope } from "../../libs/contracts/index.js";
import { METHODS, type Method, PUBLIC_SERVICES } from "../../libs/contracts/methods.js";
import { code, link, page, prose, table } from "./markdown.js";
import { commentOn, fieldTable } from "./messages.js";
import type { Comments } from "./proto-comments.js";

export function grpcReference(comments: Comments): string {
  const services = PUBLIC_SERVICES.toSorted((a, b) => (a.name < b.name ? -1 : 1)).map((service) => ({
    service,
    methods: [...METHODS.values()].filter(({ descriptor }) => descriptor.parent === service),
  }));
  const describeMessage = (heading: string, message: DescMessage): string[] => [
    fieldTable(comments, heading, message.fields),
    prose(commentOn(comments, message)),
  ];
  return page("gRPC and HTTP methods", "proto/muster/v1", [
    "Each method is `muster.v1.<Service>/<Method>` over gRPC and, unless it streams, a `POST` to that path over HTTP. " +
      "[The API](../api.md) explains headers, JSON, retries and limits.",
    table(
      ["Service", "Methods"],
      services.map(({ service, methods }) => [
        link(service.name),
        methods.map(({ descriptor }) => link(descriptor.name)).join(", "),
      ]),
    ),
    ...services.flatMap(({ service, methods }) => [
      `## ${service.name}`,
      prose(commentOn(comments, service)),
      ...methods.flatMap((method) => [
        `### ${method.descriptor.name}`,
        prose(commentOn(comments, service, method.descriptor.name)),
        traits(method),
        ...describeMessage("Request", method.descriptor.input),
        ...describeMessage("Response", method.descriptor.output),
      ]),
    ]),
  ]);
}

function traits({ rule, streaming, descriptor }: Method): string {
  const sentences = [
    `For ${rule ? whoMayCall(rule) : "nobody"}.`,
    rule?.run_token && "A run's token may call it.",
    descriptor.idempotency === MethodOptions_IdempotencyLevel.NO_SIDE_EFFECTS && "It changes nothing.",
    streaming && "It streams its responses.",
    rule?.long_running && "It has no timeout except the caller's own deadline.",
  ];
  return `*${sentences.filter(Boolean).join(" ")}*`;
}

function whoMayCall({ scope, role }: AccessRule): string {
  if (scope === Scope.SCOPE_ADMIN) return "administrators";
  if (scope === Scope.SCOPE_ACCOUNT) return "any account";
  const holders = `the role ${code(Role[role].replace("ROLE_", "").toLowerCase())}`;
  return scope === Scope.SCOPE_ANY_REPOSITORY ? `${holders}, in one repository or across all` : holders;
}
