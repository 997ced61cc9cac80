import datetime
import json
import re
import time
import tomllib

import pytest
from probing import fail, functions, having, probe, refusing, take, toolwire
from serving import ROOT

KEY = "sk-0123/456789abcdef"


def facts(script, *options):
    done, _ = probe(script, *options)
    assert done.returncode == 0, done.stderr
    return tomllib.loads(done.stdout)


def refused(file):
    tables = [file.get(name, {}) for name in ("keywords", "structure", "patterns")]
    return {key for table in tables for key, fact in table.items() if fact["verdict"] == "rejected"}


def saved(folder, script, *options):
    (folder / "probed.toml").write_text(probe(script, *options)[0].stdout)
    return folder / "probed.toml"


def test_where_all_is_taken_the_file_lowers_nothing(tmp_path):
    (tmp_path / "blank.toml").write_text("version = 1")
    targets = saved(tmp_path, take), tmp_path / "blank.toml"
    for source in ("tools.json", "server.json"):
        probed, blank = (
            toolwire("compile", ROOT / "examples" / source, "-t", target).stdout
            for target in targets
        )
        assert probed == blank != ""


def test_a_refusal_is_written_with_its_evidence():
    done, _ = probe(refusing(having('"multipleOf"'), message='No "such"\nthing\x1b[0m.'))
    file = tomllib.loads(done.stdout)
    error = 'No "such" thing\\u{1b}[0m.'
    assert file["keywords"]["multipleOf"] == {
        "verdict": "rejected",
        "source": "probe",
        "error": error,
    }
    assert refused(file) == {"multipleOf"} and "output" not in file
    assert file["sources"]["probe"]["date"] == str(datetime.datetime.now(datetime.UTC).date())
    assert "honoured" in done.stdout


@pytest.mark.parametrize("options", [[], ["--strict"]])
def test_the_number_of_requests_is_said_first_and_kept(options):
    done, seen = probe(take, *options)
    least, most = map(int, re.findall(r"\d+", done.stderr.split(" to ")[0]))
    assert len(seen) == least < 60
    assert len(re.findall(r"(?m)^ *\d+ taken ", done.stderr)) == least
    plain = seen[0][2]
    _, seen = probe(lambda it: take(it) if len(it.body) <= len(plain) + 5 else fail(it), *options)
    assert least < len(seen) <= most


def test_limits_and_names_are_found_exactly():
    def depth(schema):
        inner = schema.get("properties", {}).values()
        return (schema.get("type") == "object") + max(map(depth, inner), default=0)

    def is_refused(sent):
        names = [name for one in sent for name in one["parameters"].get("properties", {})]
        return (
            len(sent) > 40
            or any(not re.fullmatch(r"[a-z][\w.-]{0,63}", one["name"], re.ASCII) for one in sent)
            or any(depth(one["parameters"]) > 5 for one in sent)
            or any('"' in name or name == "type" for name in names)
            or any(int(n) > 1999 for n in re.findall(r'"maxLength": (\d+)', json.dumps(sent)))
            or '"format": "uri"' in json.dumps(sent)
        )

    file = facts(refusing(is_refused))
    limits = {key: fact["value"] for key, fact in file["limits"].items() if fact["value"] != "none"}
    assert limits == {"tools": 40, "object-depth": 5, "repetitions": 1999}
    tool, member = file["names"]["tool"], file["names"]["property"]
    assert (tool["characters"], tool["first"], tool["length"]) == ("A-Za-z0-9_.-", "A-Za-z", 64)
    assert (member["refused"], member["reserved"]) == ('"', ["type"])
    assert "uuid" in file["formats"]["value"] and "uri" not in file["formats"]["value"]
    assert refused(file) == set()


def test_tools_strict_tools_and_output_each_have_their_own_facts(tmp_path):
    def is_refused(sent):
        kind = (
            "output" if sent[0].get("is_output") else "strict" if sent[0].get("strict") else "tool"
        )
        word = {"tool": '"a b":', "strict": '"uniqueItems"', "output": '"minItems"'}[kind]
        return having(word)(sent) or (kind == "strict" and len(sent) > 20)

    plain, strict = facts(refusing(is_refused)), facts(refusing(is_refused), "--strict")
    assert (refused(plain), refused(plain["output"])) == (set(), {"minItems"})
    assert (refused(strict), strict["strict"]) == ({"uniqueItems"}, True)
    assert strict["output"]["keywords"]["uniqueItems"]["verdict"] == "hint"
    assert [strict["limits"][key]["value"] for key in ("tools", "strict-tools")] == ["none", 20]
    for options in [], ["--strict"]:
        file = saved(tmp_path, refusing(is_refused), *options)
        done, _ = probe(refusing(is_refused), "-t", file)
        assert (done.returncode, done.stdout) == (0, "")


def test_an_endpoint_without_output_schemas_gets_the_json_mode():
    assert facts(refusing(having("is_output")))["output"]["mode"]["value"] == "json"


def test_a_refusal_of_what_all_samples_share_is_blamed_on_that_alone():
    assert refused(facts(refusing(having('"additionalProperties": false')))) == {
        "additionalProperties"
    }
    assert refused(facts(lambda it: fail(it) if b'"max_tokens"' in it.body else take(it))) == set()


def test_a_change_in_either_direction_is_a_line_and_status_1(tmp_path):
    file = saved(tmp_path, refusing(having('"oneOf"')))
    done, _ = probe(refusing(having('"minimum"'), message="No."), "-t", file)
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "keywords.minimum: refused here, taken by probed: No.",
        "keywords.oneOf: taken here, refused by probed",
        "output.keywords.minimum: refused here, taken by probed: No.",
        "output.keywords.oneOf: taken here, refused by probed",
    ]


@pytest.mark.parametrize(
    "target", ["openai", "azure-strict", "anthropic-strict", "moonshot", "llama-cpp", "vllm"]
)
def test_an_endpoint_that_refuses_as_check_says_is_like_that_target(target):
    def is_refused(sent):
        return toolwire("check", "-", "-t", target, stdin=json.dumps(sent)).returncode != 0

    done, _ = probe(
        refusing(lambda sent: "is_output" not in sent[0] and is_refused(sent)), "-t", target
    )
    assert "refused" in done.stderr
    lines = [line for line in done.stdout.splitlines() if not line.startswith("output.")]
    # `check` has no error for a limit on a whole request, and none for a missing `required`.
    unchecked = ("tools of", "-parameters of", "object-without-required")
    assert [line for line in lines if not any(word in line for word in unchecked)] == []


def test_a_rate_limit_is_waited_for():
    def script(request):
        times.append(time.monotonic())
        return fail(request, 429, Retry_After=1) if len(times) == 3 else take(request)

    times = []
    assert refused(facts(script)) == set()
    assert times[3] - times[2] >= 1


@pytest.mark.parametrize("failure", [500, "slow", "closed", "too long"])
def test_a_failure_on_one_sample_is_no_refusal(failure):
    def script(request):
        if not having('"multipleOf"')(sent := functions(request)) or sent[0].get("is_output"):
            take(request)
        elif failure == "slow":
            time.sleep(1.5)
        elif failure == "closed":
            request.close_connection = True
        elif failure == "too long":
            fail(request, 400, "This model's maximum context length is 8 tokens.")
        else:
            fail(request, failure)

    done, _ = probe(script, "--timeout", 1)
    file = tomllib.loads(done.stdout)
    assert done.returncode == 1
    assert refused(file) == set() and "multipleOf" not in file["keywords"]
    assert "# No answer, and so no fact, for keywords.multipleOf" in done.stdout


def test_an_unanswered_question_is_neither_a_difference_nor_agreement(tmp_path):
    file = saved(tmp_path, take)
    done, _ = probe(refusing(having('"multipleOf"'), status=413), "-t", file)
    assert (done.returncode, done.stdout) == (2, "")


def test_a_model_that_is_too_small_for_a_limit_says_how_far_it_got():
    file = facts(refusing(lambda sent: len(sent) > 100, message="Over the maximum context length."))
    assert file["limits"]["tools"] == {
        "value": "none",
        "source": "probe",
        "note": "Asked up to 100.",
    }


def test_a_limit_that_has_risen_is_noticed_below_requests_that_fail(tmp_path):
    file = saved(tmp_path, refusing(lambda sent: len(sent) > 20))
    done, _ = probe(refusing(lambda sent: len(sent) > 64, status=413), "-t", file)
    assert done.stdout == "limits.tools of 64: taken here, refused by probed\n"


@pytest.mark.parametrize(
    ("status", "body", "verdict"),
    [
        (200, {"error": {"code": "400", "message": "No."}}, "rejected"),
        (200, {"choices": [{"error": {"code": 400, "message": "No."}}]}, "rejected"),
        (200, {"choices": None, "base_resp": {"status_code": 1004}}, None),
        (400, {"error": {"code": 503, "message": "No."}}, None),
        (400, {"error": {"message": "Upstream request timed out"}}, None),
        (400, "<html>Bad Request</html>", None),
    ],
)
def test_an_error_is_read_by_more_than_its_status(status, body, verdict):
    def script(request):
        is_hit = b'"multipleOf"' in request.body and b'"tools"' in request.body
        return request.send(json.dumps(body).encode(), status) if is_hit else take(request)

    keywords = tomllib.loads(probe(script)[0].stdout)["keywords"]
    assert keywords.get("multipleOf", {}).get("verdict") == verdict


def test_an_answer_that_was_only_cut_off_counts_as_taken():
    message = "Could not finish the message because max_tokens was reached."
    assert refused(facts(refusing(having('"multipleOf"'), message=message))) == set()


@pytest.mark.parametrize("after", [0, 5])
@pytest.mark.parametrize("status", [400, 401, 403, 404, 503, 307, 429])
def test_an_endpoint_that_stops_working_gives_no_file(status, after):
    def script(request):
        headers = {"Retry_After": 86400} if status == 429 else {"Location": "/elsewhere"}
        return (
            take(request) if len(request.server.seen) <= after else fail(request, status, **headers)
        )

    done, seen = probe(script)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.splitlines()[-1].startswith("error[provider-error]: ")
    assert {path for path, *_ in seen} == {"/v1/chat/completions"}


def test_a_web_page_is_not_an_endpoint_that_takes_everything():
    done, _ = probe(lambda request: request.send(b"<html>Welcome</html>"))
    assert done.returncode == 2 and "not JSON" in done.stderr


@pytest.mark.parametrize("status", [400, 403, 413])
def test_secrets_are_sent_and_never_printed(status):
    def script(request):
        echo = f"{request.path} {' '.join(request.headers.values())}"
        return fail(request, status, echo) if b'"multipleOf"' in request.body else take(request)

    options = ["--key-env", "MINE", "-H", "x-team: Token ${TEAM}"]
    done, seen = probe(script, *options, path="?key=in-the-query", MINE=KEY, TEAM="team-secret")
    assert (seen[0][1]["authorization"], seen[0][1]["x-team"]) == (
        f"Bearer {KEY}",
        "Token team-secret",
    )
    assert "[redacted]" in done.stdout + done.stderr
    assert not any(one in done.stdout + done.stderr for one in (KEY, "team-secret", "in-the-query"))


@pytest.mark.parametrize("echo", [KEY.replace("/", "\\/"), KEY[:-2]])
def test_an_escaped_or_shortened_key_is_hidden_too(echo):
    body = f'{{"got": ["{echo}"]}}'.encode()
    done, _ = probe(lambda request: request.send(body, 422), TOOLWIRE_API_KEY=KEY)
    assert '{"got":["[redacted]"]}' in done.stderr


def test_a_providers_own_key_goes_to_no_other_host():
    _, seen = probe(take, OPENAI_API_KEY=KEY)
    assert "authorization" not in seen[0][1]


@pytest.mark.parametrize(
    ("api", "given", "path", "header"),
    [
        ("openai-chat", "/openai/v1/", "/openai/v1/chat/completions", "authorization"),
        ("openai-chat", "/x/chat/completions?v=1", "/x/chat/completions?v=1", "authorization"),
        ("openai-responses", "", "/v1/responses", "authorization"),
        ("anthropic", "/anthropic", "/anthropic/v1/messages", "x-api-key"),
        ("gemini", "", "/v1beta/models/m:generateContent", "x-goog-api-key"),
        ("gemini-interactions", "", "/v1beta/interactions", "x-goog-api-key"),
        ("bedrock", "", "/model/m/converse", "authorization"),
        ("ollama", "", "/api/chat", "authorization"),
        ("ollama", "/api", "/api/chat", "authorization"),
        ("mistral", "/v1", "/v1/chat/completions", "authorization"),
        ("cohere", "", "/v2/chat", "authorization"),
    ],
)
def test_each_api_is_asked_in_its_own_form(api, given, path, header):
    done, seen = probe(take, "--api", api, path=given, TOOLWIRE_API_KEY=KEY)
    assert tomllib.loads(done.stdout)["api"] == api
    assert seen[0][0] == path and seen[0][1][header].endswith(KEY)
    # The plainest tool, and the plainest output, are read back as such.
    output = next(body for _, _, body, _ in seen if b'"description"' not in body)
    for body in seen[0][2], output:
        assert b":16" in body
        assert json.loads(toolwire("schema", "-", stdin=body.decode()).stdout)["required"] == ["a"]
