import copy
import inspect
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

from . import _copilot, _core
from ._collect import Part, collect, prefixed
from ._context import Context, ContextHandler
from ._errors import Error
from ._json import as_text, dump, load, load_arguments
from ._responses import Call, Response, ResponseStream, push_all
from ._results import log, native_result, refusal
from ._schemas import Change, Partial, changes
from ._settings import Api, Options, Target, native_target
from ._tools import Handler
from ._turn import Decoded, Permission, Runner, Turn
from ._work import Work


class ToolboxSettings(NamedTuple):
    target: _core.Target
    options: Options | None
    timeout: float | None
    max_text_bytes: int | None
    text_calls: bool
    handler: ContextHandler | None
    permission: Permission | None
    built_in: list[str]


class CompiledTool:
    """One tool of a toolbox. Get it from `Toolbox.get`."""

    name: str
    """As its author gave it, after its source's prefix."""
    wire_name: str
    """As the model sees it."""

    def __init__(self, toolbox: "Toolbox", name: str) -> None:
        self._toolbox = toolbox
        self.name, self.wire_name = toolbox._native.find(name)

    @property
    def declaration(self) -> Any:
        """Its entry among the request's tools. For Gemini, one of the `functionDeclarations`."""
        return load(self._toolbox._native.declaration(self.name))

    def decode(self, arguments: object) -> Any:
        """Restores, repairs and validates the model's text, or the value that an SDK made of it."""
        return load_arguments(self._toolbox._native.decode_as(self.name, as_text(arguments))[0])

    def encode(self, value: object) -> Any:
        """The reverse of `decode`: what a model would have sent."""
        return load(self._toolbox._native.encode_as(self.name, dump(value)))

    def partial(self) -> Partial[Any]:
        """Starts to follow arguments that stream in."""
        return Partial(self._toolbox._native.partial(self.name), load_arguments)


class Toolbox:
    """Tools that are compiled for one target, and can be run.

    Args:
        tools: One of these, or a list: a function, a `Tool`, a pydantic model, an `OpenApi`, MCP's
            tool or list of tools, the Copilot SDK's `Tool`, any API's declaration as a dict, a text or `Path` with tools, or
            a `Source` of any of these.
        target: A target's name, or the `Path` of a target file.
        api: The format of requests and responses, in place of the target's usual one.
        handler: Runs the tools that have no handler of their own. It gets the name and the
            arguments, as MCP's `call_tool` does.
        permission: Is asked before each call runs. `True` allows it, and a string denies it with
            that reason. It may be async, like any handler.
        timeout: The seconds that a call may take. With `None`, `run` uses no thread for a call
            that runs alone.
        max_text_bytes: Cuts each result's text at this size, and says so in the result.
        text_calls: Also reads calls that the model wrote as text. Text that it merely repeats can
            look like a call.
        built_in: The names of the host's own tools. Only a tool with `overrides_built_in` may have one.

    Raises:
        Error: If two tools have one name, or one that was written in Python cannot be compiled.
    """

    api: Api
    errors: list[Error]
    """Why other tools were set aside, and what is wrong with the request as a whole."""

    def __init__(
        self,
        tools: object,
        target: Target,
        *,
        api: Api | None = None,
        handler: Handler | None = None,
        permission: Permission | None = None,
        timeout: float | None = 120,
        options: Options | None = None,
        max_text_bytes: int | None = None,
        text_calls: bool = False,
        built_in: str | Iterable[str] = (),
    ) -> None:
        handling = ContextHandler(handler, 2) if handler else None
        self._settings = ToolboxSettings(
            native_target(target, api),
            options,
            timeout,
            max_text_bytes,
            text_calls,
            handling,
            permission,
            [built_in] if isinstance(built_in, str) else list(built_in),
        )
        self._shown_names: dict[str, str] = {}
        """The wire names of the toolboxes that this one was made from, which must not change."""
        self._build(list(collect(tools, options)), None)

    def _build(self, parts: list[Part], earlier: "Toolbox | None") -> None:
        settings = self._settings
        own = {
            prefixed(one.prefix, one.defined.tool.name): one.defined for one in parts if one.defined
        }
        if any(
            seconds is not None and seconds <= 0
            for seconds in (settings.timeout, *(one.timeout for one in own.values()))
        ):
            raise ValueError("a timeout must be positive, or `None`")
        self._parts = parts
        self._native: _core.Toolbox = _core.Toolbox(
            [(part.native, part.kept) for part in parts],
            settings,
            own,
            earlier._native if earlier else None,
            list(self._shown_names.items()),
        )
        known = {str(error) for error in earlier.errors} if earlier else set()
        self.api, self.errors = settings.target.api, self._native.errors()
        for error in self.errors:
            if error.tool in own:
                raise error
            if str(error) not in known:
                log.warning("%s", error)
        shared = [
            one.handler for one in {settings.handler, *(part.handler for part in parts)} if one
        ]
        functions = [settings.permission, *shared, *(one.tool.handler for one in own.values())]
        self._has_async_code = any(map(inspect.iscoroutinefunction, functions))

    def _with(self, parts: list[Part]) -> "Toolbox":
        toolbox = copy.copy(self)
        toolbox._shown_names = self._shown_names | dict(self._native.names())
        toolbox._build(parts, self)
        return toolbox

    def __copy__(self) -> "Toolbox":
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, _: object) -> "Toolbox":
        """A toolbox never changes, and its handlers may hold connections, so those are shared."""
        return self.__copy__()

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_native"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._build(self._parts, None)

    @property
    def names(self) -> list[str]:
        """The names of its tools, each after its source's prefix."""
        return [name for name, _ in self._native.names()]

    def get(self, name: str) -> CompiledTool:
        """One tool, by its name or else by its wire name."""
        return CompiledTool(self, name)

    def select(self, names: Iterable[str] | Callable[[str], bool]) -> "Toolbox":
        """A toolbox with only these tools, or those whose names pass a test, and the provider's own."""
        if callable(names):
            names = filter(names, self.names)
        kept: dict[int, set[str]] = {}
        for name in [names] if isinstance(names, str) else names:
            full_name, _ = self._native.find(name)
            kept.setdefault(self._native.owner(full_name)[0], set()).add(full_name)
        parts = [
            part._replace(kept=frozenset(kept.get(at, ()))) for at, part in enumerate(self._parts)
        ]
        return self._with([part for part in parts if part.kept or not part.defined])

    def add(self, tools: object) -> "Toolbox":
        """A toolbox with these tools too. Like `select`, it leaves this one as it is."""
        return self._with([*self._parts, *collect(tools, self._settings.options)])

    @property
    def tools(self) -> Any:
        """The value of the request's `tools` field."""
        return self._native.declarations()

    def fields(
        self, choice: Literal["auto", "none", "required"] = "auto", *, tool: str | None = None
    ) -> Any:
        """The tools and the choice, where the API wants them. `tool` names one that must be called."""
        if choice not in ("auto", "none", "required"):
            raise ValueError(f"there is no choice {choice!r}; to force a tool, pass `tool=`")
        return self._native.fields(choice, tool)

    def report(self) -> list[Change]:
        """Every rewrite and loss."""
        return changes(self._native.report())

    def read(self, received: object) -> Response:
        """Reads an SDK's response or stream, a dict, or a raw body."""
        is_read = isinstance(received, ResponseStream)
        return Response(received if is_read else push_all(self.stream(), received), self.api)

    def stream(self) -> ResponseStream:
        """Starts to read a response as it arrives."""
        stream = ResponseStream(self.api)
        if self._settings.text_calls:
            stream._native = _core.ResponseStream(self.api, self._native)
        return stream

    def run(self, calls: Iterable[Call], *, context: object = None) -> list[Any]:
        """Decodes and runs the calls, and gives the messages that answer them all.

        Bad arguments, a denial, an exception or a timeout becomes that call's result. `context` is
        for the permission hook, and for the handlers that ask for a `Context`.
        """
        turn = self.turn(calls, context=context)
        while unhandled := turn.run():
            for call in unhandled:
                turn.answer(call, LookupError("it has no handler"))
        return turn.reply()

    async def run_async(self, calls: Iterable[Call], *, context: object = None) -> list[Any]:
        """Like `run`, on asyncio. A plain handler runs on a thread."""
        return (await self._ended_turn(calls, context)).reply()

    async def _ended_turn(self, calls: Iterable[Call], context: object) -> Turn:
        turn = self.turn(calls, context=context)
        while unhandled := await turn.run_async():
            for call in unhandled:
                turn.answer(call, LookupError("it has no handler"))
        return turn

    def copilot_tools(self, *, context: object = None) -> list[Any]:
        """The Copilot SDK's `Tool`s, for a session's `tools=`. Each runs its calls as `run_async` does."""
        if self.api != "copilot":
            raise ValueError('make the toolbox with `api="copilot"`')

        async def run(call: Call) -> str:
            return (await self._ended_turn([call], context))._native.copilot_results()[0]

        def has_handler(name: str) -> bool:
            part = self._parts[self._native.owner(self._native.find(name)[0])[0]]
            own = part.defined and part.defined.bind
            return bool(own or part.handler or self._settings.handler)

        return [
            _copilot.from_declaration(one, run if has_handler(one["name"]) else None)
            for one in self.tools
        ]

    def turn(self, calls: Iterable[Call], *, context: object = None) -> Turn:
        """Like `run`, in steps: for calls that a person answers, and to see what became of each."""
        calls = list(calls)
        runner = Runner(
            self._bind, self._native.tool_of, self._settings.permission, self._has_async_code
        )
        return Turn(self._native.turn(calls), calls, runner, context)

    def _bind(self, name: str, text: str, context: Context[object]) -> Work | None:
        position, own_name = self._native.owner(name)
        part = self._parts[position]
        if part.defined and part.defined.bind:
            return part.defined.bind(text, context)
        if part.handler:
            return part.handler.bind((own_name, load_arguments(text)), context)
        shared = self._settings.handler
        return shared.bind((name, load_arguments(text)), context) if shared else None

    def decode(self, call: Call) -> Decoded:
        """Finds a call's tool, and restores, repairs and validates its arguments as JSON."""
        name, read_only, (text, repairs) = self._native.decode(call)
        return Decoded(
            name=name,
            arguments=load_arguments(text),
            repairs=repairs,
            read_only=read_only,
            call_id=call.id,
        )

    def reply(self, results: Iterable[tuple[Call, object]]) -> list[Any]:
        """The messages for calls that you ran yourself.

        A result is whatever a handler may return, or an exception, such as the one from `decode`.
        """
        pairs = list(results)
        natives = [
            refusal(result) if isinstance(result, Error) else native_result(call.name, result)
            for call, result in pairs
        ]
        return [
            load(message) for message in self._native.reply([call for call, _ in pairs], natives)
        ]
