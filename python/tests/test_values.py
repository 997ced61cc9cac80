import collections
import enum
import json
import pickle
import random
import sys
import threading

import pytest
from toolwire import Compiled, Error, Options, Output, Response, Toolbox

ANYTHING = Compiled({"type": "object", "properties": {"v": {}}}, "anthropic")


@pytest.mark.parametrize("digits", [18, 19, 30, 5000])
def test_integers_of_any_size_survive(digits):
    number = 1 - 10**digits
    compiled = Compiled({"properties": {"n": {"const": number}}}, "anthropic")
    assert compiled.schema["properties"]["n"]["const"] == number
    assert compiled.decode({"n": number}) == {"n": number}
    with pytest.raises(Error):
        compiled.decode({"n": number + 1})


def test_a_large_number_is_not_changed_by_its_spelling():
    def decoded(number):
        return ANYTHING.decode(f'{{"v": {number}}}')["v"]

    assert decoded("9007199254740993.0") == 9007199254740993
    assert decoded("1e400") == 10**400
    assert repr(decoded("6.02e23")) == "6.02e+23"
    assert str(decoded("1e999999")) == "1E+999999"
    with pytest.raises(Error):
        decoded("1e" + "9" * 30)


def test_the_order_of_keys_survives():
    ordered = collections.OrderedDict(a=1, z=2.5, m=None)
    ordered.move_to_end("a")
    assert list(ANYTHING.decode({"v": ordered})["v"].items()) == list(ordered.items())


class Unit(str, enum.Enum):
    METRE = "m"


def random_schema(dice, depth):
    def word():
        return dice.choice(["", "a", "type", "a/b~", "größe", "😀", 'say "\n"', Unit.METRE])

    def data():
        return dice.choice([word(), None, True, -7, 2.5, 10**30, [], {word(): [word(), 1e100]}])

    def child():
        return random_schema(dice, depth - 1)

    kinds = [
        lambda: {"type": dice.choice(["string", "INTEGER", "thing"]), "minimum": 3},
        lambda: {"enum": (data(), data(), word())},
        lambda: {"$ref": "#"},
        lambda: {"type": "array", "items": child()},
        lambda: {"anyOf": [child(), child()]},
        lambda: {"properties": {word(): child(), 200: child()}, "required": [word()]},
    ]
    kind = dice.choice(kinds[3:] if depth > 1 else kinds if depth else kinds[:3])
    return {"description": word(), **kind(), "default": data()}


@pytest.mark.parametrize("target", ["anthropic", "openai-strict", "gemini-openapi"])
def test_values_compile_as_their_text_does(target):
    def outcome(schema):
        try:
            compiled = Compiled(schema, target)
        except Error as error:
            return error.code, error.path
        return repr(compiled.schema), compiled.report()

    dice = random.Random(1)
    schemas = [random_schema(dice, 3) for _ in range(500)]
    outcomes = [outcome(schema) for schema in schemas]
    assert outcomes == [outcome(json.dumps(schema)) for schema in schemas]
    assert 100 < sum(isinstance(report, list) for _, report in outcomes) < 500


def test_a_schema_is_the_same_alone_and_among_tools():
    dice = random.Random(2)
    tools = [{"name": f"t{n}", "inputSchema": random_schema(dice, 2)} for n in range(200)]
    declared = {tool["name"]: tool["input_schema"] for tool in Toolbox(tools, "anthropic").tools}
    assert len(declared) > 50
    for tool in tools:
        if tool["name"] in declared:
            alone = Compiled(tool["inputSchema"], "anthropic").schema
            assert repr(alone) == repr(declared[tool["name"]])


def test_a_compiled_schema_shares_nothing_that_can_change():
    source = {"type": "object", "properties": {"unit": {"enum": ["m", "ft"]}}}
    compiled = Compiled(source, "anthropic")
    source["properties"]["unit"]["enum"].clear()
    assert compiled.schema["properties"]["unit"]["enum"] == ["m", "ft"]
    compiled.schema.clear()
    assert compiled.decode({"unit": "ft"}) == {"unit": "ft"}


@pytest.mark.parametrize(("limit", "enough"), [("values", 5), ("source-nesting", 3)])
def test_limits_on_a_source_hold_for_values(limit, enough):
    source = {"type": "object", "properties": {"a": {"type": "string"}}}
    assert Compiled(source, "openai", options=Options(limits={limit: enough})).schema == source
    with pytest.raises(Error, match=limit):
        Compiled(source, "openai", options=Options(limits={limit: enough - 1}))
    with pytest.raises(Error, match="source-bytes"):
        Compiled(source, "openai", options=Options(limits={"source-bytes": 40}))


def test_a_value_that_never_ends_raises():
    cyclic, deep = {}, []
    cyclic["v"] = cyclic
    for _ in range(100_000):
        deep = [deep]
    for value in (cyclic, {"v": deep}):
        for take in (ANYTHING.decode, ANYTHING.encode, lambda it: Compiled(it, "openai")):
            with pytest.raises(Error) as refusal:
                take(value)
            assert refusal.value.code == "limit-exceeded"


@pytest.mark.parametrize("value", [float("nan"), "\ud800", {(1, 2): 3}, object()])
def test_what_json_cannot_hold_raises(value):
    with pytest.raises((Error, TypeError)):
        ANYTHING.decode({"v": value})


def test_an_error_carries_its_facts_even_to_another_process():
    with pytest.raises(Error) as refusal:
        Compiled("a-b int", "gemini-openapi").decode('{"a_b": "x"}')
    error = pickle.loads(pickle.dumps(refusal.value))
    assert (error.code, error.path) == ("invalid-arguments", "/a-b")
    assert "a_b" in error.feedback


def test_options_reach_the_core():
    with pytest.raises(Error):
        Compiled("n int", "openai", options=Options(repair=False)).decode('{"n": "1"}')
    with pytest.raises(Error, match="argument-bytes"):
        Compiled("n int", "openai", options=Options(limits={"argument-bytes": 3})).decode({"n": 1})


def test_an_answer_that_was_cut_off_is_no_value():
    body = {"content": [{"type": "text", "text": '{"items": [1]}'}], "stop_reason": "end_turn"}
    output = Output(list[int], "anthropic")
    assert output.decode(body) == [1]
    with pytest.raises(Error, match="cut off"):
        output.decode(Response({**body, "stop_reason": "max_tokens"}, "anthropic"))


def test_another_thread_runs_while_a_large_input_is_decoded():
    text = '{"v": [' + "[1]," * 500_000 + "1]}"
    go, ran, interval = threading.Event(), [], sys.getswitchinterval()
    # Now the other thread gets the GIL only if this one gives it up.
    sys.setswitchinterval(1000)
    try:
        threading.Thread(target=lambda: ran.append(go.wait())).start()
        go.set()
        ANYTHING.decode(text)
        assert ran
    finally:
        sys.setswitchinterval(interval)
