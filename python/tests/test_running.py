import asyncio
import contextvars
import datetime
import sys
import threading

import pydantic_core  # noqa: F401
import pytest
from toolwire import Call, Error, Result, Tool, Toolbox, ToolError, tool


@pytest.fixture(params=["blocking", "asyncio"])
def run(request):
    """Runs calls by their tools' names, and gives each answer's text."""

    def run(tools, *names, arguments="{}", **settings):
        toolbox = Toolbox(tools, "openai", api="openai-chat", **settings)
        calls = [Call(name, arguments, f"id{n}") for n, name in enumerate(names)]
        is_async = request.param == "asyncio"
        messages = asyncio.run(toolbox.run_async(calls)) if is_async else toolbox.run(calls)
        assert [message["tool_call_id"] for message in messages] == [call.id for call in calls]
        return [message["content"] for message in messages]

    return run


def raising(error):
    def handler(_):
        raise error

    return handler


def test_every_call_is_answered_whatever_goes_wrong(run, caplog):
    async def fine():
        await asyncio.sleep(0)
        return {"n": 1}

    tools = [
        fine,
        Tool("told", handler=raising(ToolError("No room."))),
        Tool("secret", handler=raising(KeyError("hunter2"))),
        Tool("own_timeout", handler=raising(TimeoutError())),
        Tool("exhausted", handler=raising(StopIteration())),
        Tool("opaque", handler=lambda _: object()),
        Tool("bare"),
    ]
    told, *failed, unknown, last = run(
        tools, "told", "secret", "own_timeout", "exhausted", "opaque", "bare", "fin", "fine"
    )
    assert "No room." in told
    assert all("failed unexpectedly" in text and "hunter2" not in text for text in failed)
    assert "hunter2" in caplog.text
    assert "`fine`" in unknown
    assert last == '{"n":1}'


def test_read_only_calls_run_together(run):
    barrier = threading.Barrier(3, timeout=30)

    @tool(read_only=True)
    def meet():
        barrier.wait()
        return "met"

    assert run([meet], "meet", "meet", "meet") == ["met"] * 3


def test_other_calls_run_in_order(run):
    steps = []

    async def step():
        steps.append("start")
        await asyncio.sleep(0.01)
        steps.append("end")

    run([step], "step", "step")
    assert steps == ["start", "end"] * 2


def test_a_call_that_hangs_is_given_up_on(run):
    release = threading.Event()
    [text] = run([Tool("hang", handler=lambda _: release.wait(), timeout=0.01)], "hang")
    release.set()
    assert "may still have acted" in text


def test_without_a_timeout_a_handler_stays_on_the_callers_thread():
    threads = []
    where = Tool("where", handler=lambda _: threads.append(threading.current_thread()))
    Toolbox([where], "anthropic", timeout=None).run([Call("where", "{}", "1")])
    assert threads == [threading.current_thread()]


def test_a_handler_sees_the_callers_context(run):
    user = contextvars.ContextVar("user")
    user.set("ann")
    assert run([Tool("who", handler=lambda _: user.get())], "who") == ["ann"]


def test_only_true_lets_a_call_run(run):
    async def permission(call):
        return {"a": True, "b": "Not today.", "c": None, "d": 1}[call.name]

    ran = []
    texts = run(
        [Tool(name) for name in "abcde"],
        *"abcde",
        handler=lambda name, _: ran.append(name),
        permission=permission,
    )
    assert ran == ["a"]
    assert "Not today." in texts[1]


def test_a_call_that_was_cut_off_never_runs():
    toolbox = Toolbox([Tool("wipe")], "anthropic", handler=lambda *_: "wiped")
    [message] = toolbox.run([Call("wipe", "{}", "1", is_complete=False)])
    assert "cut off" in str(message)


def test_calls_can_be_run_by_hand():
    toolbox = Toolbox([Tool("photo.take", parameters="zoom int")], "anthropic")
    good, bad = Call("photo_take", '{"zoom": "2"}', "1"), Call("photo_take", "{}", "2")
    decoded = toolbox.decode(good)
    assert (decoded.name, decoded.arguments) == ("photo.take", {"zoom": 2})
    assert [path for _, path in decoded.repairs] == ["/zoom"]
    with pytest.raises(Error) as refusal:
        toolbox.decode(bad)

    photo = Result("The porch.", media=[(b"\x89PNG\r\n\x1a\n", "image/png")])
    shown, refused = toolbox.reply([(good, photo), (bad, refusal.value)])[0]["content"]
    assert [part["type"] for part in shown["content"]] == ["text", "image"]
    assert refused["is_error"]
    assert "zoom" in refused["content"][0]["text"]


def test_a_coroutine_that_hangs_is_cancelled(run):
    cancelled = threading.Event()

    @tool(timeout=0.2)
    async def hang():
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    run([hang], "hang")
    assert cancelled.wait(30)


def test_blocking_runs_share_one_loop_and_never_block_the_callers():
    loops = set()

    async def where():
        loops.add(asyncio.get_running_loop())

    async def run_inside():
        toolbox.run([])

    toolbox = Toolbox(where, "anthropic")
    toolbox.run([Call("where", "{}", "1"), Call("where", "{}", "2")])
    assert len(loops) == 1
    with pytest.raises(RuntimeError, match="run_async"):
        asyncio.run(run_inside())


def test_a_tool_that_has_acted_does_not_fail_on_its_values(run):
    value = {datetime.date(2027, 1, 1): [float("nan"), datetime.timedelta(days=1), {1: 2}.keys()]}
    assert run([Tool("a", handler=lambda _: value)], "a") == ['{"2027-01-01":[null,"P1D",[1]]}']


def test_an_exit_in_a_coroutine_reaches_the_caller_and_harms_no_later_call():
    async def leave():
        await asyncio.gather(asyncio.to_thread(sys.exit, 2))

    async def fine():
        return "fine"

    toolbox = Toolbox([leave, fine], "openai", api="openai-chat")
    with pytest.raises(SystemExit):
        toolbox.run([Call("leave", "{}", "1")])
    assert toolbox.run([Call("fine", "{}", "2")])[0]["content"] == "fine"


def test_a_cancellation_inside_a_handler_fails_only_its_call(run):
    async def inner():
        raise asyncio.CancelledError

    tools = [
        inner,
        Tool("plain", handler=raising(asyncio.CancelledError())),
        Tool("a", handler=str),
    ]
    *failed, last = run(tools, "inner", "plain", "a")
    assert (["failed unexpectedly" in text for text in failed], last) == ([True, True], "{}")


def test_cancelling_a_run_cancels_its_handlers():
    steps = []

    async def cancel_it():
        async def slow():
            task.cancel()
            try:
                await asyncio.Event().wait()
            finally:
                steps.append("cleaned up")

        task = asyncio.create_task(Toolbox(slow, "anthropic").run_async([Call("slow", "{}", "1")]))
        await asyncio.wait([task])
        return task.cancelled(), list(steps)

    assert asyncio.run(cancel_it()) == (True, ["cleaned up"])


@pytest.mark.parametrize("wrap", [str, lambda name: {name: [name]}, Result, ToolError])
def test_a_file_name_that_is_not_utf8_still_reaches_the_model(run, wrap):
    [text] = run([Tool("ls", handler=lambda _: wrap("caf\udce9.txt"))], "ls")
    assert "caf\ufffd" in text


def test_a_whole_number_arrives_as_an_int_where_the_schema_asks_for_one(run):
    integers = {"type": "array", "items": {"anyOf": [{"$ref": "#/$defs/n"}, {"type": "null"}]}}
    properties = {"i": integers, "e": {"enum": [1, 2]}, "f": {"type": "number"}, "any": {}}
    own = Tool(
        "a",
        parameters={"properties": properties, "$defs": {"n": {"type": "integer"}}},
        handler=repr,
    )
    arguments = '{"i": [5.0, 1e2, -0.0, 1e20], "e": 2.0, "f": 5.0, "any": 5.0}'
    assert run([own], "a", arguments=arguments) == [
        repr({"i": [5, 100, 0, 10**20], "e": 2, "f": 5.0, "any": 5.0})
    ]


def test_the_permission_hook_sees_whether_a_tool_only_reads():
    listed = {"name": "list", "inputSchema": {}, "annotations": {"readOnlyHint": True}}
    toolbox = Toolbox(
        [Tool("look", read_only=True), listed, Tool("erase")],
        "anthropic",
        handler=lambda *_: "Done.",
        permission=lambda call: call.read_only,
    )
    calls = [Call(name, "{}", name) for name in toolbox.names]
    turn = toolbox.turn(calls)
    turn.run()
    assert [one.status for one in turn.outcomes] == ["success", "success", "denied"]
    assert [toolbox.decode(call).read_only for call in calls] == [True, True, False]


def test_each_call_is_logged_once_and_without_values(caplog):
    toolbox = Toolbox(Tool("pay", "", "to, euros int", handler=lambda _: "secret"), "anthropic")
    calls = [
        Call("pay", '{"to": "secret", "euros": 1,}', "1"),
        Call("pay", '{"to": "secret", "euros": "secret"}', "2"),
        Call("send(secret)", "{}", "3"),
    ]
    with caplog.at_level("INFO", "toolwire"):
        toolbox.run(calls)
    rows = sorted((record.toolwire for record in caplog.records), key=lambda row: row["call_id"])
    assert [(row["tool"], row["status"], row["repairs"]) for row in rows] == [
        ("pay", "success", ["trailing-comma"]),
        ("pay", "failure", []),
        (None, "failure", []),
    ]
    assert "secret" not in caplog.text + str(rows)
