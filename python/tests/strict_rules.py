"""OpenAI's rules for a strict schema, written down apart from toolwire's own target file."""

KEYWORDS = {"type", "description", "title", "default", "enum", "const", "anyOf", "$ref", "$defs"}
KEYWORDS |= {"properties", "required", "additionalProperties", "items", "minItems", "maxItems"}
KEYWORDS |= {"pattern", "format", "minLength", "maxLength", "multipleOf"}
KEYWORDS |= {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}


def faults(schema, is_root=True):
    if not isinstance(schema, dict):
        yield "a schema must be an object"
        return
    types, properties = schema.get("type", []), schema.get("properties", {})
    rules = {
        "a keyword is not permitted": schema.keys() <= KEYWORDS,
        "the root must be an object": not is_root or (types == "object" and "anyOf" not in schema),
        "a schema must have a type": schema.keys() & {"type", "anyOf", "$ref"},
        "an array must have items": "array" not in types or "items" in schema,
        "an object must be closed": "object" not in types
        or schema.get("additionalProperties") is False,
        "every property must be required": set(schema.get("required", [])) == set(properties),
        "a reference must stand alone": "$ref" not in schema or len(schema) == 1,
    }
    yield from (rule for rule, holds in rules.items() if not holds)
    inner = [*properties.values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", [])]
    for one in [*inner, *([schema["items"]] if "items" in schema else [])]:
        yield from faults(one, is_root=False)
