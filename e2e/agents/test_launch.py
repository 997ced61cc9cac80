"""`toolwire serve -- CLIENT` brings each real agent to the gateway, without its maker's login."""

from functools import partial

import pytest
from agents import claude, codex, gemini, opencode
from launched import KEY, keys_in, launch
from provider import ANSWER
from serving import upstream

DUMMY = "toolwire-has-no-key"
GEMINI_PATH = "/v1beta/models/gemini-2.5-pro:streamGenerateContent"


def model(request):
    if request.command != "POST":
        return request.send(b"{}", 404)
    request.answer(None, ANSWER)


@pytest.mark.parametrize("has_key", [False, True], ids=["dummy", "key-and-version"])
@pytest.mark.parametrize(
    ("agent", "path"),
    [
        pytest.param(claude, "/v1/messages", id="claude"),
        pytest.param(codex, "/v1/responses", id="codex"),
        pytest.param(gemini, GEMINI_PATH, id="gemini"),
        pytest.param(partial(opencode, "openai", "gpt-5"), "/v1/responses", id="opencode-openai"),
        pytest.param(partial(opencode, "anthropic", "m"), "/v1/messages", id="opencode-anthropic"),
        pytest.param(
            partial(opencode, "google", "gemini-2.5-pro"), GEMINI_PATH, id="opencode-google"
        ),
    ],
)
def test_an_agent_gets_its_answer_with_only_the_given_key(agent, path, has_key, tmp_path):
    with upstream(model) as server:
        url, options = server.url, []
        if has_key:
            url, options = f"{url}/{path.split('/')[1]}", ["--key-env", "UPSTREAM_KEY"]
        done = launch(agent, url, options, tmp_path)
    assert done.returncode == 0
    assert ANSWER in done.stdout
    assert path in [seen.partition("?")[0] for seen, *_ in server.seen]
    assert keys_in(server.seen) == {KEY if has_key else DUMMY}
    assert done.stderr.splitlines()[-1].startswith("toolwire: ")


def test_codex_keeps_the_launchers_settings_beside_the_users(tmp_path):
    with upstream(model) as server:
        done = launch(codex, server.url, [], tmp_path, arguments=["-c", "model=other"])
    assert ANSWER in done.stdout
    assert b'"model":"other"' in server.seen[0][2]
