import { expect, test } from "vitest";
import { mentions } from "./mentions.js";

test.each([
  "@bot",
  "Thanks, @BOT.",
  "(@bot)",
  "**@bot**: look",
  "cc:@bot, @ann",
  "@bot's turn",
  "```\ncode\n```\r\n@bot",
  "```x``` and\n@bot",
  "> quoted\n\n@bot",
  "[a](https://example.test) @bot",
])("%j is a mention", (text) => expect(mentions(text, "bot")).toBe(true));

test.each([
  "bot",
  "https://example.test/@bot",
  "https://example.test/?q=a&@bot",
  "www.example.test/#@bot",
  "example.test/@bot",
  "ann@bot",
  "ann@bot.test",
  "@bot-two",
  "@bot_two",
  "@bot.two",
  "@bots",
  "@robot",
  "@bot/team",
  "`@bot`",
  "```\n@bot\n```",
  "~~~~\n~~~\n@bot",
  "> @bot said",
])("%j is none", (text) => expect(mentions(text, "bot")).toBe(false));
