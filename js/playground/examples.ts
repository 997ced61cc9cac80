import type { State } from "./state";

const ISSUE = `{
  "name": "issues.update",
  "description": "Change an issue.",
  "inputSchema": {
    "type": "object",
    "properties": {
      "number": {"type": "integer", "minimum": 1},
      "title": {"type": "string"},
      "labels": {
        "type": "object",
        "additionalProperties": {"type": "string"}
      }
    },
    "required": ["number"]
  }
}`;

const TREE = `{
  "name": "search",
  "description": "Find the rows that match a filter.",
  "inputSchema": {
    "type": "object",
    "properties": {"filter": {"$ref": "#/$defs/Filter"}},
    "required": ["filter"],
    "$defs": {
      "Filter": {
        "type": "object",
        "properties": {
          "field": {"type": "string"},
          "equals": {"type": ["string", "number"]},
          "any": {"type": "array", "items": {"$ref": "#/$defs/Filter"}}
        }
      }
    }
  }
}`;

const UNION = `{
  "name": "fetch_page",
  "description": "Get a page by its id or its address.",
  "inputSchema": {
    "type": "object",
    "properties": {
      "id": {"type": "integer", "minimum": 1},
      "url": {"type": "string", "format": "uri"},
      "fields[]": {"type": "array"}
    },
    "oneOf": [{"required": ["id"]}, {"required": ["url"]}]
  }
}`;

const API = `openapi: 3.1.0
paths:
  /notes/{title}:
    put:
      operationId: save_note
      summary: Write a note.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text]
              properties:
                text: {type: string, maxLength: 500}
                priority: {type: integer, enum: [1, 2, 3]}
`;

export const EXAMPLES: Record<string, State> = {
  "A map in strict mode": {
    source: ISSUE,
    target: "openai-strict",
    call: '{"number": "7", "title": null, "labels": [{"key": "team", "value": "core"}],}',
  },
  "Recursion on Gemini": {
    source: TREE,
    target: "gemini-openapi",
    call: '{"filter": {"any": [{"field": "city", "equals": "Oslo"}]}}',
  },
  "A wrong call, and its feedback": {
    source: UNION,
    target: "anthropic",
    call: '{"id": 0, "url": "https://example.org"}',
  },
  "A call written as text": {
    source: ISSUE,
    target: "ollama",
    call: "<tool_call><function=issues.update><parameter=number>7</parameter><parameter=title>Fix the login</parameter></function></tool_call>",
  },
  "A call that was cut off": {
    source: ISSUE,
    target: "anthropic",
    call: '{"number": 7, "title": "Delete every',
  },
  Shorthand: {
    source: "city, nights? int, guests [name, age int]",
    target: "openai-strict",
    call: "{'city': 'Oslo', 'nights': None, 'guests': [{'name': 'Ada', 'age': 36}]}",
  },
  "An OpenAPI document": {
    source: API,
    target: "gemini-openapi",
    call: '{"title": "shopping", "text": "Milk.", "priority": "2"}',
  },
};
