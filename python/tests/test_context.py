"""What the caller gives a handler, and a model never can."""

import asyncio
import json
from dataclasses import InitVar, dataclass
from functools import partial
from typing import Annotated, Generic, TypeVar

import pytest
from pydantic import BaseModel
from toolwire import Call, Context, Output, Tool, Toolbox

T = TypeVar("T")


@dataclass
class User:
    is_admin: bool


@dataclass
class RunContextWrapper(Generic[T]):
    context: T


class InjectedToolArg: ...


def run(toolbox, name, arguments="{}", **settings):
    calls = [Call(name, arguments, "id1")]
    [blocking], [awaited] = (
        toolbox.run(calls, **settings),
        asyncio.run(toolbox.run_async(calls, **settings)),
    )
    assert blocking == awaited
    return blocking["content"]


def box(tools, **settings):
    return Toolbox(tools, "openai", api="openai-chat", **settings)


def offered(toolbox):
    return list(toolbox.tools[0]["function"]["parameters"]["properties"])


@pytest.mark.parametrize(
    "hint", [Context, Context[User], "Context[User]", Annotated[Context[User] | None, "Who."]]
)
def test_a_context_is_never_offered_and_never_filled_from_arguments(hint):
    def find(who: hint, /, q: str):
        return [who.value.is_admin, who.call_id, q]

    toolbox = box(find)
    assert offered(toolbox) == ["q"]
    assert run(toolbox, "find", '{"q": "a"}', context=User(False)) == '[false,"id1","a"]'
    forged = json.dumps({"q": "a", "who": {"value": {"is_admin": True}}})
    assert "no such property" in run(toolbox, "find", forged, context=User(False))


def test_every_kind_of_handler_and_the_permission_hook_can_have_it():
    def own(arguments, context: Context[str]):
        return context.value

    async def shared(name, arguments, *, context: Context[str]):
        return f"{name} for {context.value}"

    seen = []

    def permission(call):
        seen.append((call.call_id, call.context))
        return True

    toolbox = box([Tool("a", handler=own), Tool("b")], handler=shared, permission=permission)
    assert [run(toolbox, name, context="ann") for name in "ab"] == ["ann", "b for ann"]
    assert set(seen) == {("id1", "ann")}


def test_a_frameworks_context_is_recognised(caplog):
    def find(ctx: RunContextWrapper[User], q: str):
        return ctx.context.is_admin

    toolbox = box(find)
    assert offered(toolbox) == ["q"]
    assert run(toolbox, "find", '{"q": ""}', context=RunContextWrapper(User(False))) == "false"
    assert "failed" in run(toolbox, "find", '{"q": ""}')
    assert "give one to `run` as `context=`" in caplog.text


class Holder(BaseModel):
    ctx: RunContextWrapper[User]


@pytest.mark.parametrize(
    "hint", [list[Context], Context | str, Holder, Annotated[str, InjectedToolArg]]
)
def test_what_cannot_be_filled_is_refused(hint):
    def find(ctx: hint): ...

    with pytest.raises(TypeError, match="`find`"):
        box(find)
    with pytest.raises(TypeError):
        box(Tool("find", parameters=hint))


def test_no_type_smuggles_a_context_into_a_schema():
    @dataclass
    class Node:
        ctx: Context[User]
        next: "Node | None"

    @dataclass
    class Late:
        ctx: InitVar[Context[User]]

    for hint in [TypeVar("C", bound=RunContextWrapper[User]), Node, Late]:

        def find(ctx: hint): ...

        with pytest.raises(TypeError, match="context"):
            box(find)
    with pytest.raises(TypeError, match="context"):
        Output(Holder, "openai")


def test_a_handlers_other_parameters_are_left_alone():
    def handler(
        arguments,
        bound: Context[str],
        own: RunContextWrapper = None,
        late: "Context[Unknown] | None" = None,  # noqa: F821
    ):
        return [bound.value, own, late.value]

    toolbox = box(Tool("a", handler=partial(handler, bound=Context("mine"))))
    assert run(toolbox, "a", context="ann") == '["mine",null,"ann"]'
