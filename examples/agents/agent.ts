// An agent that shares Fleetline's memory. It needs no package.
//
//   export FLEETLINE_URL=http://127.0.0.1:8088
//   export FLEETLINE_KEY=$(env -u FLEETLINE_URL fleetline keys create --agent typescript-example)
//   node agent.ts    # Node 22.18 or later; for an older one, compile it with tsc first

declare const process: { env: Record<string, string | undefined> };

// Only the fields that are used here. /openapi.json describes them all.
type Claim = { id: number; actor: string; text: string };
type Reply<Data> = { data: Data; conflicts: { members: Claim[] }[] };

const attempts = 5;

/** Sends one request, and sends it again while its outcome is unknown. */
async function call<Data>(tool: string, request: object): Promise<Reply<Data>> {
  let failure: unknown;
  for (let attempt = 0; attempt < attempts; attempt++) {
    await new Promise((resolve) => setTimeout(resolve, 250 * (2 ** attempt - 1)));
    let status: number;
    let body: string;
    try {
      const response = await fetch(`${process.env.FLEETLINE_URL}/v1/${tool}`, {
        method: "POST",
        headers: { Authorization: `Bearer ${process.env.FLEETLINE_KEY}`, "Content-Type": "application/json" },
        body: JSON.stringify(request),
        signal: AbortSignal.timeout(60_000),
      });
      [status, body] = [response.status, await response.text()];
    } catch (error) {
      failure = error;
      continue;
    }
    if (status < 300) return JSON.parse(body);
    if (status < 500 && status !== 429) throw new Error(`Refused: ${body}`);
    failure = body;
  }
  throw new Error("Fleetline gave no answer", { cause: failure });
}

export function recall<Data>(action: string, fields: object = {}): Promise<Reply<Data>> {
  return call("recall", { action, ...fields });
}

export function remember(action: string, fields: object): Promise<Reply<{ claim: Claim }>> {
  // Every attempt carries the same key, so the write happens once.
  return call("remember", { action, idempotency_key: crypto.randomUUID(), ...fields });
}

const { brief } = (await recall<{ brief: { text: string } }>("brief")).data;
console.log(brief.text);

const reply = await remember("record", {
  kind: "fact",
  text: "The API listens on 9090.",
  subject: "api",
  predicate: "port",
  value: 9090,
});
console.log("Recorded claim", reply.data.claim.id);
for (const claim of reply.conflicts.flatMap((conflict) => conflict.members)) {
  console.log(`In conflict: ${claim.actor} says ${claim.text}`);
}

const search = { query: "which port does the API use?", kind: "claim" };
for (const hit of (await recall<{ hits: { claim: Claim }[] }>("search", search)).data.hits) {
  console.log("Found:", hit.claim.text);
}
