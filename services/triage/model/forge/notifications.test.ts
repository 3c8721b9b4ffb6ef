import { expect, test } from "vitest";
import { notificationsOf } from "./notifications.js";

const since = 100;
const ENTRY = { id: "9", reason: "subscribed", repository: "acme/shop", time: 50, unread: true };

const did = (kind, time, more) => ({ id: `${kind}-${time}`, kind, actor: "ann", time, ...more });
const thread = (activity, author = "ann") => ({ author, labels: [], closed: false, activity });
const ids = (thread, entry) =>
  notificationsOf({ forge: "hub", threadId: "t", self: "bot", since, thread, entry }).map(
    ({ notification }) => notification.id,
  );

test("from before the watch began, only an open request counts", () => {
  const activity = [did("assigned", 10, { subject: "bot" }), did("commented", 99), did("commented", 100)];
  expect(ids(thread(activity), ENTRY)).toEqual(["t:assigned-10", "t:commented-100"]);
});

test("an old thread gives its last activity, but only while it is unread", () => {
  const mentioned = thread([did("commented", 10, { text: "@bot" }), did("commented", 20, { text: "@bot" })]);
  expect(ids(mentioned, ENTRY)).toEqual(["t:commented-20"]);
  expect(ids(mentioned, { ...ENTRY, unread: false })).toEqual([]);
});

test("a feed entry that no activity explains is passed on, unless it is old and read, or on Muster's own thread", () => {
  expect(ids(thread([]), ENTRY)).toEqual(["t:feed-subscribed"]);
  expect(ids(undefined, { ...ENTRY, standalone: true })).toEqual(["hub:acme/shop:feed-9-50"]);
  expect(ids(thread([]), { ...ENTRY, unread: false })).toEqual([]);
  expect(ids(thread([], "bot"), ENTRY)).toEqual([]);
});
