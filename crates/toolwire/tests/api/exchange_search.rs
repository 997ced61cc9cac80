//! The exchange's own search, for more tools than the model can take.

use serde_json::{Value, json};
use toolwire::{Api, Gateway};

use crate::support::conversation::Part::{Call, Text};
use crate::support::conversation::*;
use crate::support::trip::*;

const CHAT: Api = Api::OpenAiChat;

fn tools() -> Vec<(String, String)> {
    let family = |name: &'static str, count| {
        (0..count).map(move |number| (format!("{name}_job{number}"), "Does a job.".to_owned()))
    };
    let special = [
        ("bash", "Runs a command."),
        ("git_createBranches", "Makes a line of work."),
        ("git_search", "Looks for text."),
        ("git_search_all", "Search, search and search again: git search."),
        ("git_weather", "查询城市的天气预报"),
        ("git_mail", "Отправляет письмо."),
        ("read", "Reads a file."),
    ];
    family("git", 130)
        .chain(special.map(|(name, about)| (name.to_owned(), about.to_owned())))
        .chain(family("db", 5))
        .collect()
}

fn asking(api: Api, streams: bool) -> Value {
    let declare = |(name, description): (String, String)| match api {
        Api::Anthropic => {
            json!({"name": name, "description": description, "input_schema": schema()})
        }
        Api::OpenAiResponses => {
            json!({"type": "function", "name": name, "description": description, "parameters": schema()})
        }
        _ => {
            json!({"type": "function", "function": {"name": name, "description": description, "parameters": schema()}})
        }
    };
    let mut request = bare_request(api, streams);
    request["tools"] = tools().into_iter().map(declare).collect();
    request
}

fn listed(request: &Value) -> Vec<&str> {
    request["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool.get("function").unwrap_or(tool)["name"].as_str().unwrap())
        .collect()
}

fn searching(query: &str, streams: bool) -> String {
    answer(CHAT, &[Call("s", "search_tools", &json!({"query": query}).to_string())]).bytes(streams)
}

fn found_by(query: &str) -> Vec<String> {
    let trip = trip(
        &Gateway::new().max_tools(20),
        CHAT,
        &asking(CHAT, false),
        &[&searching(query, false)],
    );
    listed(trip.request())
        .into_iter()
        .skip_while(|name| *name != "search_tools")
        .skip(1)
        .map(str::to_owned)
        .collect()
}

#[test]
fn it_starts_only_past_a_limit_that_is_known_for_the_provider_and_the_api() {
    let hidden =
        |gateway: Gateway, api| trip(&gateway, api, &asking(api, false), &[]).report.hidden_tools();
    assert_eq!(hidden(Gateway::new().host("api.openai.com"), CHAT), 135);
    assert_eq!(hidden(Gateway::new().host("api.openai.com"), Api::OpenAiResponses), 0);
    assert_eq!(hidden(Gateway::new().host("api.openai.com").prompt_tools(true), CHAT), 0);
    assert_eq!(hidden(Gateway::new(), CHAT), 0);
    assert_eq!(hidden(Gateway::new().target(&"portable".parse().unwrap()), CHAT), 0);
    assert_eq!(hidden(Gateway::new().max_tools(142), CHAT), 0);
}

#[test]
fn the_client_s_own_tools_small_families_and_named_tools_stay() {
    let trip = trip(
        &Gateway::new().max_tools(20).kept_tools(["git_mail"]),
        CHAT,
        &asking(CHAT, false),
        &[],
    );
    assert_eq!(
        listed(trip.request()).join(" "),
        "bash git_mail read db_job0 db_job1 db_job2 db_job3 db_job4 search_tools"
    );
    assert!(trip.request()["tools"][8].to_string().contains("hidden: git (134)."));
}

#[test]
fn no_limit_is_ever_passed() {
    for most in 2..12 {
        let answers =
            ["job", "search", "branch", "job 7", "mail"].map(|query| searching(query, false));
        let trip = trip(
            &Gateway::new().max_tools(most),
            CHAT,
            &asking(CHAT, false),
            &answers.each_ref().map(String::as_str),
        );
        assert_eq!(trip.sent.len(), 5);
        assert!(trip.sent.iter().all(|(.., sent)| listed(sent).len() <= most), "{most}");
        assert!(listed(&trip.sent[3].2).contains(&"git_createBranches"), "{most}");
    }
}

#[test]
fn names_come_first_and_other_scripts_are_found() {
    for (query, expected) in [
        ("git_search", "git_search"),
        ("use `GIT_SEARCH`, please", "git_search"),
        ("search", "git_search"),
        ("creating a branch", "git_createBranches"),
        ("天气", "git_weather"),
        ("ПИСЬМО", "git_mail"),
    ] {
        assert_eq!(found_by(query)[0], expected, "{query}");
    }
    assert_eq!(found_by("job"), ["git_job0", "git_job1", "git_job2", "git_job3", "git_job4"]);
    assert!(found_by("zebra").is_empty());
}

#[test]
fn the_client_sees_only_the_found_tool_s_call_also_in_translation_and_by_prompt() {
    for (client, streams) in [CHAT, Api::Anthropic, Api::OpenAiResponses]
        .into_iter()
        .flat_map(|api| [(api, false), (api, true)])
    {
        let called = answer(CHAT, &[Call("c", "git_mail", SOURCE)]).bytes(streams);
        let trip = trip(
            &translating(CHAT).max_tools(20),
            client,
            &asking(client, streams),
            &[&searching("mail", streams), &called],
        );
        assert_eq!(calls_in(client, &trip.got), [["git_mail", SOURCE]]);
        assert_eq!(trip.request()["messages"][2]["content"], "You can now call git_mail.");
        assert_eq!(
            (trip.report.searches(), trip.report.retries(), trip.report.calls().count()),
            (1, 0, 1)
        );
        assert!(
            trip.report.to_string().contains("142 tools; 135 hidden, 1 search;"),
            "{}",
            trip.report
        );
    }
    let written = |name: &str, arguments: &str| {
        answer(
            CHAT,
            &[Text(&format!(
                r#"<tool_call>{{"name": "{name}", "arguments": {arguments}}}</tool_call>"#
            ))],
        )
        .bytes(false)
    };
    let answers = [written("search_tools", r#"{"query": "mail"}"#), written("git_mail", SOURCE)];
    let trip = trip(
        &Gateway::new().max_tools(20).prompt_tools(true),
        CHAT,
        &asking(CHAT, false),
        &[&answers[0], &answers[1]],
    );
    assert_eq!(
        Vec::from_iter(
            trip.sent.iter().map(|(.., sent)| sent["messages"][0].to_string().contains("git_mail"))
        ),
        [false, true]
    );
    assert_eq!(calls_in(CHAT, &trip.got), [["git_mail", SOURCE]]);
}

#[test]
fn a_search_past_the_last_goes_through_the_client_and_still_finds() {
    let (gateway, mut request) = (Gateway::new().max_tools(20), asking(CHAT, false));
    let answers = ["a", "b", "c", "d", "mail"].map(|query| searching(query, false));
    let first = trip(&gateway, CHAT, &request, &answers.each_ref().map(String::as_str));
    assert_eq!(
        (first.report.searches(), first.report.retries(), first.report.calls().count()),
        (5, 0, 0)
    );
    let response = first.response(CHAT);
    assert_eq!(response.calls()[0].name(), "invalid");
    let result = json!({"role": "tool", "tool_call_id": "s", "content": "no such tool"});
    request["messages"]
        .as_array_mut()
        .unwrap()
        .extend([crate::support::value(&response.turn()[0]), result]);
    let next = trip(&gateway, CHAT, &request, &[]);
    assert_eq!(listed(next.request()).last(), Some(&"git_mail"));
    assert!(next.request()["messages"][2].to_string().contains("You can now call git_mail."));
}

#[test]
fn where_a_hidden_attempt_would_break_the_conversation_the_request_goes_whole() {
    let mut thinking = asking(Api::Anthropic, false);
    (thinking["model"], thinking["thinking"]) =
        (json!("claude-sonnet-4-6"), json!({"type": "adaptive"}));
    for (api, request, why) in [
        (Api::Anthropic, thinking, "thinking is bound"),
        (Api::OpenAiResponses, asking(Api::OpenAiResponses, true), "stores each answer"),
    ] {
        let trip = trip(&Gateway::new().max_tools(20), api, &request, &[]);
        assert_eq!(listed(trip.request()).len(), 142);
        assert!(trip.report.to_string().contains(why), "{}", trip.report);
    }
}

#[test]
fn an_agent_s_own_tools_stay_among_others_that_start_alike_or_have_no_family() {
    for other in ["read_thing{}", "thing{}"] {
        let names = (0..30)
            .map(|number| other.replace("{}", &number.to_string()))
            .chain(["read_file".into(), "Bash".into()]);
        let mut request = bare_request(Api::Anthropic, false);
        request["tools"] =
            names.map(|name| json!({"name": name, "input_schema": schema()})).collect();
        request["tools"][29]["cache_control"] = json!({"type": "ephemeral"});
        let trip = trip(&Gateway::new().max_tools(10), Api::Anthropic, &request, &[]);
        assert!(
            listed(trip.request()).ends_with(&["read_file", "Bash", "search_tools"]),
            "{other}"
        );
        assert_eq!(trip.request().to_string().matches("cache_control").count(), 1);
    }
}
