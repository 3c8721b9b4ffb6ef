import { AREAS, type Command } from "./command.js";

/** The text of `muster --help`: every command, by area. */
export function overview(commands: readonly Command[]): string {
  const usage = (command: Command): string => command.usage.replace(/[<>]/g, "");
  const width = Math.max(...commands.map((command) => usage(command).length));
  const areas = AREAS.flatMap((area) => {
    const lines = commands
      .filter((command) => command.area === area)
      .map((command) => `  ${usage(command).padEnd(width)}  ${command.summary}\n`);
    return lines.length > 0 ? [`${area}\n${lines.join("")}`] : [];
  });
  return [
    "Muster is the control plane for teams that run many coding agents.\n",
    "Usage: muster [--repo OWNER/NAME] [--json] COMMAND [options]\n",
    ...areas,
    'To begin: muster up --detach, muster init, muster capture "What is wrong"\nFor a command\'s options: muster COMMAND --help\n',
  ].join("\n");
}
