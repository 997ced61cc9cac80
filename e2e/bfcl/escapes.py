"""Prints questions for `run` whose values have quotes or backslashes. They are model-written.

With `--target openai-strict`, a free-form object becomes JSON text and a map a list of entries.
"""

import argparse
import json

SHAPES: dict[str, dict[str, object]] = {
    "object": {"type": "object"},
    "map": {"type": "object", "additionalProperties": {"type": "string"}},
}
SETTINGS = {
    "folder": r"D:\backup",
    "editor": r"C:\tools\notepad.exe",
    "share": r"\\files\team",
    "user": r"OFFICE\build",
    "pattern": r"\d+\.\d+",
    "formula": r"\frac{a}{b}",
    "greeting": 'Say "hello" first',
    "command": 'echo "done"',
    "selector": 'input[name="q"]',
    "filter": 'status = "open"',
}


def question(key: str, value: str, shape: str) -> dict[str, object]:
    values = {**SHAPES[shape], "description": "The new value of each setting, by its name."}
    parameters = {"type": "object", "properties": {"values": values}, "required": ["values"]}
    tool = {"name": "change_settings", "description": "Changes settings.", "parameters": parameters}
    return {
        "id": key,
        "question": f"Change the setting named {key} to exactly this text: {value}",
        "function": [tool],
        "ground_truth": [{"change_settings": {"values": [{key: [value]}]}}],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES)
    chosen = parser.parse_args().shape
    for name, text in SETTINGS.items():
        print(json.dumps(question(name, text, chosen)))
