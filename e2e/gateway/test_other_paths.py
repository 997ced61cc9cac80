"""What asks no model, when the upstream's API is named."""

import pytest
from serving import gateway, serving, upstream


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/v1/messages/count_tokens", {}),
        ("/v1/responses/compact", {}),
        ("/v1beta/models/m:countTokens", {}),
        ("/v1/models", {"X_Api_Key": "k"}),
        ("/api/oauth/profile", {"Authorization": "Bearer sk-ant-oat01-login"}),
        ("/v1/models", {"Authorization": "Bearer login", "Chatgpt_Account_Id": "a"}),
    ],
)
def test_a_path_of_another_api_is_not_forwarded(path, headers):
    with serving(None, "--upstream-api", "openai-chat") as (served, seen):
        assert (served.request(path, {}, **headers).status, seen) == (404, [])


def test_a_path_of_the_upstream_s_own_api_passes_with_one_version():
    with (
        upstream(lambda request: request.send(b"{}")) as server,
        gateway(f"{server.url}/v1", "--upstream-api", "openai-chat") as served,
    ):
        assert served.request("/v1/models", Authorization="Bearer k").status == 200
    assert server.seen[0][0] == "/v1/models"


def test_a_404_without_an_upstream_api_gets_a_hint():
    with serving(lambda request: request.send(b"{}", 404)) as (served, _):
        served.request("/v1/messages", {"model": "m"}).read()
        assert "--upstream-api" in served.next_line() + served.next_line()
