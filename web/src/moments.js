// Turns a scenario's events into the moments of a timeline: who did what, and how to say it.
import { counted } from "./dom.js";

/** @import { Conversation, LabEvent, Where, Wire } from "./types" */

/** @typedef {"model" | "agent" | "tools"} Lane */
/**
 * @typedef {object} Message
 * @property {string} role
 * @property {string} text
 * @property {{id: string, name: string, args: string}[]} calls
 * @property {{id: string, text: string}[]} results
 *
 * @typedef {object} Moment
 * @property {string} kind
 * @property {Lane} from
 * @property {Lane} to the same as `from`, unless something is sent
 * @property {string} tone
 * @property {string} title
 * @property {string} label a few words for the diagram
 * @property {string} text
 * @property {Where | null} where
 * @property {Wire} [wire]
 * @property {Message[]} [messages]
 * @property {number} [firstNew] the first of the messages that the request before did not have
 */

/** A driver may record any kind of event. One that is not here is a plain note on the agent's lane.
 * @type {Record<string, [from: Lane, to: Lane, tone: string, title: string]>} */
const KINDS = {
  customer: ["agent", "agent", "request", "A customer asks"],
  person: ["agent", "agent", "warning", "A person decides"],
  sent: ["agent", "model", "request", "Request"],
  reply: ["model", "agent", "reply", "The model replies"],
  reasoning: ["model", "model", "reply", "The model reasons"],
  server: ["model", "model", "bad", "The server objects"],
  tool: ["agent", "tools", "tool", "Your agent runs a tool"],
  result: ["tools", "agent", "tool", "The result, as the model will see it"],
  "not run": ["agent", "agent", "warning", "No tool ran. The model will see this instead"],
  paid: ["tools", "tools", "money", "Money is paid"],
  cancelled: ["tools", "tools", "money", "An order is cancelled"],
  wait: ["agent", "agent", "warning", "Your agent waits"],
  denied: ["agent", "agent", "warning", "The policy denies the call"],
  refused: ["agent", "agent", "warning", "The call is refused"],
  cut: ["agent", "agent", "warning", "The result is cut"],
  stopped: ["agent", "agent", "warning", "The run is stopped"],
  answer: ["agent", "agent", "good", "Your agent answers"],
  returned: ["agent", "agent", "tool", "Your code returns"],
  audit: ["agent", "agent", "plain", "An audit record is written"],
  trace: ["agent", "agent", "plain", "A trace record is written"],
  ended: ["agent", "agent", "warning", "The run ends"],
  leak: ["agent", "agent", "bad", "Private text leaks"],
  died: ["agent", "agent", "bad", "The process dies"],
  hung: ["tools", "tools", "bad", "A tool hangs"],
  failure: ["agent", "agent", "bad", "Something went wrong"],
  raised: ["agent", "agent", "bad", "An exception is raised"],
  printed: ["agent", "agent", "plain", "What your code printed, in the whole run"],
};

/** @param {Conversation} conversation @returns {Moment[]} */
export function momentsOf({ events, fault, output }) {
  const all = withResults(events);
  if (fault && !events.some((event) => event.text === fault.message)) {
    const text = fault.type ? `${fault.type}: ${fault.message}` : fault.message;
    all.push({ kind: fault.type ? "raised" : "failure", text, where: fault.where });
  }
  if (output.trim()) all.push({ kind: "printed", text: output.trim(), where: null });

  let requests = 0;
  /** @type {Message[]} */
  let earlier = [];
  return all.map((event) => {
    const moment = plainMoment(event);
    if (event.kind === "sent" && event.request) {
      const messages = messagesIn(event.request);
      const differs = messages.findIndex((each, n) => JSON.stringify(each) !== JSON.stringify(earlier[n]));
      earlier = messages;
      const title = `Request ${++requests}`;
      const firstNew = differs < 0 ? messages.length : differs;
      return { ...moment, title, label: title, messages, firstNew, wire: event.request };
    }
    return event.kind === "reply" && event.turn ? replyMoment(moment, event.turn) : moment;
  });
}

/** What the run cost, for the top of the timeline. @param {LabEvent[]} events */
export function totalsOf(events) {
  const of = (/** @type {string} */ kind) => events.filter((event) => event.kind === kind);
  const sum = (/** @type {string} */ kind, /** @type {(event: LabEvent) => unknown} */ amountOf) =>
    of(kind).reduce((total, event) => total + (Number(amountOf(event)) || 0), 0);
  const tokens = sum("reply", (event) => event.tokens);
  const seconds = sum("wait", (event) => event.seconds);
  const dollars = sum("paid", (event) => event.dollars ?? event.args?.amount_usd);
  return [
    { tone: "request", amount: of("sent").length, text: counted(of("sent").length, "request") },
    { tone: "tool", amount: of("tool").length, text: counted(of("tool").length, "tool run") },
    { tone: "reply", amount: tokens, text: counted(tokens, "token") },
    { tone: "warning", amount: seconds, text: `${seconds.toLocaleString("en")} s of waiting` },
    { tone: "money", amount: dollars, text: `$${dollars.toLocaleString("en")} paid` },
  ].filter((total) => total.amount);
}

/** @param {LabEvent} event @returns {Moment} */
function plainMoment({ kind, text, where, ...facts }) {
  const [from, to, tone, title] = Object.hasOwn(KINDS, kind)
    ? KINDS[kind]
    : ["agent", "agent", "plain", kind];
  const label = text.slice(0, 200).replace(/\s+/g, " ");
  const wire = Object.keys(facts).length ? facts : undefined;
  return /** @type {Moment} */ ({ kind, from, to, tone, title, label, text, where, wire });
}

/** @param {Moment} moment @param {Wire} turn @returns {Moment} */
function replyMoment(moment, turn) {
  const raw = turn.body?.choices?.[0]?.message ?? (turn.body?.role ? turn.body : undefined);
  if (turn.failure || turn.status >= 400) {
    const label = turn.failure ? moment.label : `Error ${turn.status}`;
    return { ...moment, tone: "bad", title: "The request fails", label, wire: turn };
  }
  if (!raw) return { ...moment, wire: turn };
  const message = readMessage(raw);
  const names = message.calls.map((call) => call.name).join(", ");
  const title = names
    ? `The model asks for ${counted(message.calls.length, "tool call")}`
    : "The model answers";
  const label = names ? `Please call ${names}` : message.text.slice(0, 200) || "No text";
  return { ...moment, title, label, messages: [message], wire: turn.body };
}

/** A result is not an event: it shows only in the next request. This puts it after the run of its tool.
 * @param {LabEvent[]} events */
function withResults(events) {
  /** @type {LabEvent[]} */
  const all = [];
  let start = 0; // of the events since the last request
  for (const event of events) {
    if (event.kind === "sent") {
      const between = all.splice(start);
      const isRetry = JSON.stringify(all.at(-1)?.request) === JSON.stringify(event.request);
      all.push(...(start && !isRetry ? interleave(between, messagesIn(event.request)) : between));
      start = all.length + 1;
    }
    all.push(event);
  }
  return all;
}

/** @param {LabEvent[]} between the events since the last request @param {Message[]} messages of the next */
function interleave(between, messages) {
  const last = messages.findLastIndex((message) => message.role === "assistant");
  const results = messages.slice(last + 1).flatMap((message) => message.results);
  const runs = between.filter((event) => event.kind === "tool");
  const calls = (messages[last]?.calls ?? []).map((call, index) => ({
    ...call,
    result: results[index]?.id === call.id ? results[index] : results.find(({ id }) => id === call.id),
    /** @type {LabEvent | undefined} */
    run: undefined,
  }));
  for (const run of runs) {
    const open = calls.filter((call) => !call.run && call.name === run.name);
    const call = open.find(({ args }) => compact(args) === JSON.stringify(run.args)) ?? open[0];
    if (call) call.run = run;
  }

  const merged = [...between];
  for (const [index, { id, name, result, run }] of calls.entries()) {
    if (!result) continue;
    // It comes after its run and that run's effects, or else before the next call's run.
    const isLaterRun = (/** @type {LabEvent} */ event) =>
      calls.slice(index + 1).some((call) => call.run === event);
    const rest = merged.slice(run ? merged.indexOf(run) : 0);
    const until = rest.findIndex(isLaterRun);
    const own = until < 0 ? rest : rest.slice(0, until);
    const last = run
      ? own.findLast((event) => ["tool", "paid", "cancelled"].includes(event.kind))
      : own.at(-1);
    const event = {
      kind: run ? "result" : "not run",
      text: result.text,
      where: null,
      tool: name,
      call_id: id,
    };
    merged.splice(last ? merged.indexOf(last) + 1 : 0, 0, { ...event, content: result.text });
  }
  return merged;
}

/** @param {string} json */
function compact(json) {
  try {
    return JSON.stringify(JSON.parse(json));
  } catch {
    return json;
  }
}

/** @param {Wire} request */
function messagesIn(request) {
  const system = request?.system ? [{ role: "system", content: request.system }] : [];
  return [...system, ...listOf(request?.messages ?? request?.input)].map(readMessage);
}

/** Reads both OpenAI's form and Anthropic's, in which the content is a list of blocks.
 * @param {Wire} raw @returns {Message} */
function readMessage(raw) {
  const blocks = (/** @type {string} */ type) => listOf(raw?.content).filter((block) => block?.type === type);
  const calls = [
    ...listOf(raw?.tool_calls).map((call) => [call?.id, call?.function?.name, call?.function?.arguments]),
    ...blocks("tool_use").map((block) => [block.id, block.name, block.input]),
  ];
  const results = [
    ...(raw?.role === "tool" ? [[raw.tool_call_id, raw.content]] : []),
    ...blocks("tool_result").map((block) => [block.tool_use_id, block.content]),
  ];
  const texts = Array.isArray(raw?.content) ? blocks("text").map((block) => block.text) : [raw?.content];
  return {
    role: textOf(raw?.role ?? raw?.type) || "no role",
    text: raw?.role === "tool" ? "" : texts.map(textOf).join("\n"),
    calls: calls.map(([id, name, args]) => ({ id: textOf(id), name: textOf(name), args: textOf(args) })),
    results: results.map(([id, content]) => ({ id: textOf(id), text: textOf(content) })),
  };
}

/** @param {Wire} value @returns {Wire[]} */
const listOf = (value) => (Array.isArray(value) ? value : []);

/** @param {Wire} value @returns {string} */
const textOf = (value) => (typeof value === "string" ? value : value == null ? "" : JSON.stringify(value));
