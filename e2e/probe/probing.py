"""Runs `toolwire probe` against stand-ins on loopback."""

import json
import subprocess

from serving import TOOLWIRE, upstream


def toolwire(*arguments, stdin="", **variables):
    command = [TOOLWIRE, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, env=variables)


def probe(script, *options, path="", **variables):
    """What the command did, and the requests that it sent."""
    api = [] if "--api" in options else ["--api", "openai-chat"]
    with upstream(script) as server:
        command = ["probe", "--upstream", server.url + path, "--model", "m", *api, *options]
        return toolwire(*command, **variables), server.seen


def take(request):
    request.send(b'{"choices": [{"message": {"content": "{}"}, "finish_reason": "stop"}]}')


def fail(request, status=400, message="Bad request.", **headers):
    request.send(json.dumps({"error": {"message": message}}).encode(), status, **headers)


def functions(request):
    """The tools of a chat request, or its output in the same form."""
    body = json.loads(request.body)
    if output := body.get("response_format", {}).get("json_schema"):
        return [{**output, "parameters": output["schema"], "is_output": True}]
    return [tool["function"] for tool in body["tools"]]


def refusing(is_refused, **failure):
    """A stand-in that refuses a request if `is_refused` holds for its functions."""

    def script(request):
        return fail(request, **failure) if is_refused(functions(request)) else take(request)

    return script


def having(text):
    return lambda sent: text in json.dumps(sent)
