/** Reads a body of any size, and returns the whole lines in its last `maxBytes`. A part of a line could be a part of a secret. */
export async function readTail(body: AsyncIterable<Uint8Array> | null, maxBytes: number): Promise<string> {
  let tail = Buffer.alloc(0);
  for await (const chunk of body ?? []) tail = Buffer.concat([tail, chunk]).subarray(-maxBytes - 1);
  if (tail.length <= maxBytes) return tail.toString();
  return tail.includes("\n") ? tail.subarray(tail.indexOf("\n") + 1).toString() : "";
}
