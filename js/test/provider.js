// A stand-in for three APIs. Each function gives a whole body, and the events of the same as a stream.

import { json } from "node:stream/consumers";
import { serve } from "./support.js";

export const ANSWER = "Take a coat.";
const halves = (text) => [text.slice(0, text.length / 2), text.slice(text.length / 2)];

export function chat(
  text,
  { name = "weather", reason = text ? "tool_calls" : "stop", said = ANSWER } = {},
) {
  const head = { id: "c", created: 1, model: "m" };
  const call = (fields) => ({ tool_calls: [{ index: 0, ...fields }] });
  const whole = (sent) =>
    call({ id: "call_1", type: "function", function: { name, arguments: sent } });
  const deltas = text
    ? [whole(""), ...halves(text).map((half) => call({ function: { arguments: half } }))]
    : [{ content: said }];
  const choices = [
    ...deltas.map((delta) => ({ delta: { role: "assistant", ...delta } })),
    { delta: {}, finish_reason: reason },
  ];
  const message = { role: "assistant", content: text ? null : said, ...(text && whole(text)) };
  return [
    { ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason: reason }] },
    choices.map((one) => ({
      ...head,
      object: "chat.completion.chunk",
      choices: [{ index: 0, ...one }],
    })),
  ];
}

function responses(text, { said = ANSWER } = {}) {
  const part = { type: "output_text", text: said, annotations: [] };
  const item = text
    ? {
        type: "function_call",
        id: "fc_1",
        call_id: "call_1",
        name: "weather",
        arguments: text,
        status: "completed",
      }
    : { type: "message", id: "m_1", role: "assistant", content: [part], status: "completed" };
  const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
  const body = {
    id: "r",
    object: "response",
    created_at: 1,
    model: "m",
    usage,
    status: "completed",
    output: [item],
  };
  const place = { item_id: item.id, output_index: 0, content_index: 0 };
  const middle = text
    ? halves(text).map((delta) => ["function_call_arguments.delta", { ...place, delta }])
    : [
        ["content_part.added", { ...place, part: { ...part, text: "" } }],
        ["output_text.delta", { ...place, delta: said }],
      ];
  const events = [
    ["created", { response: { ...body, status: "in_progress", output: [] } }],
    [
      "output_item.added",
      { output_index: 0, item: { ...item, ...(text ? { arguments: "" } : { content: [] }) } },
    ],
    ...middle,
    ["output_item.done", { output_index: 0, item }],
    ["completed", { response: body }],
  ];
  return [body, events.map(([type, fields]) => ({ type: `response.${type}`, ...fields }))];
}

function messages(text, { name = "weather", said = ANSWER } = {}) {
  const start = text
    ? { type: "tool_use", id: `toolu_${name}`, name, input: {} }
    : { type: "text", text: "" };
  // Where arguments are an object, the provider has parsed them, and no comma is left over.
  const block = {
    ...start,
    ...(text ? { input: JSON.parse(text.replace(",}", "}")) } : { text: said }),
  };
  const deltas = text
    ? halves(text).map((half) => ({ type: "input_json_delta", partial_json: half }))
    : [{ type: "text_delta", text: said }];
  const [usage, end] = [
    { input_tokens: 1, output_tokens: 1 },
    { stop_reason: text ? "tool_use" : "end_turn", stop_sequence: null },
  ];
  const head = { id: "m", type: "message", role: "assistant", model: "m", usage };
  const events = [
    { type: "message_start", message: { ...head, content: [] } },
    { type: "content_block_start", index: 0, content_block: start },
    ...deltas.map((delta) => ({ type: "content_block_delta", index: 0, delta })),
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: end, usage },
    { type: "message_stop" },
  ];
  return [{ ...head, content: [block], ...end }, events];
}

export const framed = (event) =>
  `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;

/** Sends a call with `text`, or without that a text, in the form that the request asks for. */
export function answer(request, response, asked, text, options) {
  const api = request.url.includes("/chat/")
    ? chat
    : request.url.includes("/responses")
      ? responses
      : messages;
  const [body, events] = api(text, options);
  response.setHeader("content-type", asked.stream ? "text/event-stream" : "application/json");
  response.end(
    asked.stream
      ? events.map(framed).join("") + (api === chat ? "data: [DONE]\n\n" : "")
      : JSON.stringify(body),
  );
}

/** It calls `weather` with `text` if the history has only the question, and otherwise answers. */
export async function provider(test, text, options) {
  const requests = [];
  const url = await serve(test, async (request, response) => {
    const asked = await json(request);
    requests.push(asked);
    if ((asked.messages ?? asked.input).length === 1)
      answer(request, response, asked, text, options);
    else answer(request, response, asked);
  });
  return { url, requests };
}
