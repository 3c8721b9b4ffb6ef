#!/usr/bin/env node
import { runCli } from "../../libs/cli/run-cli.js";
import { STACK_COMMANDS } from "./definitions.js";

process.exitCode = await runCli(process.argv.slice(2), STACK_COMMANDS);
