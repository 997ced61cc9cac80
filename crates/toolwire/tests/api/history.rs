//! Mending a conversation's earlier calls and results.

use serde_json::{Value, json};
use toolwire::{
    Api, Call, ChangeCode, ErrorCode, Gateway, History, Json, Options, Reply, ToolResult, Tools,
};

use crate::support::conversation::{
    self, Part, SOURCE, WIRE, answer, apis, history_key, request, start, strict, user,
};
use crate::support::{target, value};

fn calls(api: Api, ids: &[&str]) -> Vec<Value> {
    answer(api, &ids.iter().map(|id| Part::Call(id, "notes.save", SOURCE)).collect::<Vec<_>>())
        .turn()
}

fn results(api: Api, ids: &[&str]) -> Vec<Value> {
    let answers: Vec<_> = ids
        .iter()
        .map(|id| (Call::new("notes.save", "").with_id(id), ToolResult::text(format!("for {id}"))))
        .collect();
    Reply::new(api)
        .messages(answers.iter().map(|(call, result)| (call, result)))
        .iter()
        .map(value)
        .collect()
}

fn mend(history: &History, messages: &[Value]) -> (Vec<Value>, Vec<ChangeCode>) {
    let mended = history.mend(Json::from_value(&messages).unwrap().items()).unwrap();
    (
        mended.messages().iter().map(value).collect(),
        mended.changes().iter().map(|change| change.code()).collect(),
    )
}

fn through(gateway: &Gateway, api: Api, history: &[Value]) -> Vec<Value> {
    let mut asked = request(api, false);
    asked[history_key(api)] = json!(history);
    start(gateway, api, false, &asked).1[history_key(api)].as_array().unwrap().clone()
}

#[test]
fn earlier_calls_are_written_as_the_model_would_have_sent_them() {
    for api in apis() {
        let sent = through(&strict(), api, &[calls(api, &["a"]), results(api, &["a"])].concat());
        assert_eq!(sent[0], answer(api, &[Part::Call("a", "notes_save", WIRE)]).turn()[0]);
        assert_eq!(
            sent[1].to_string(),
            results(api, &["a"])[0].to_string().replace("notes.save", "notes_save")
        );
    }
}

#[test]
fn a_call_that_cannot_be_encoded_is_only_made_legal() {
    let (api, slip) = (Api::OpenAiChat, SOURCE.replace("}}", "},}"));
    let given = [
        ("gone.tool", "{ \"a\": 1 }"),
        ("notes.save", "{\"count\": 0}"),
        ("notes.save", "{\"count"),
        ("notes.save", &slip),
    ];
    let sent = given.map(|(name, arguments)| {
        let sent =
            through(&strict(), api, &answer(api, &[Part::Call("a", name, arguments)]).turn());
        let function = &sent[0]["tool_calls"][0]["function"];
        format!(
            "{} {}",
            function["name"].as_str().unwrap(),
            function["arguments"].as_str().unwrap()
        )
    });
    assert_eq!(
        sent,
        [
            "gone_tool { \"a\": 1 }",
            "notes_save {\"count\": 0}",
            "notes_save {}",
            &format!("notes_save {WIRE}")
        ]
    );
}

#[test]
fn a_broken_history_on_each_api() {
    let mended = crate::support::model_apis().map(|api| {
        let history = [
            calls(api, &["fn.a:0", "b"]),
            vec![user(api, "Stop.")],
            results(api, &["fn.a:0"]),
            answer(api, &[Part::Text("Stopped.")]).turn(),
            results(api, &["stray"]),
        ];
        let name = if api == Api::Mistral { "mistral" } else { "anthropic" };
        let (messages, changes) = mend(&History::new(api, &target(name)), &history.concat());
        let lines: String = messages.iter().map(|message| format!("{message}\n")).collect();
        format!(
            "# {api}: {changes:?}\n{}",
            lines.replace(&json!(SOURCE).to_string(), "…").replace(SOURCE, "…")
        )
    });
    insta::assert_snapshot!(mended.collect::<String>());
}

#[test]
fn an_id_that_every_turn_repeats_is_replaced_only_where_it_must_be() {
    for (api, count) in [(Api::Anthropic, 1), (Api::OpenAiChat, 0)] {
        let turn = [calls(api, &["call_0"]), results(api, &["call_0"])].concat();
        let (_, changes) =
            mend(&History::new(api, &target("portable")), &[turn.clone(), turn].concat());
        assert_eq!(changes.iter().filter(|code| **code == ChangeCode::ReplacedId).count(), count);
        assert!(!changes.contains(&ChangeCode::AddedResult));
    }
}

#[test]
fn calls_without_ids_are_paired_by_name_and_order() {
    let part = |key: &str, name: &str| json!({key: {"name": name}});
    let history = [
        json!({"role": "model", "parts": [part("functionCall", "a"), part("functionCall", "b"), part("function_call", "a")]}),
        json!({"role": "user", "parts": [part("functionResponse", "b"), part("functionResponse", "a")]}),
    ];
    let (sent, changes) =
        mend(&History::new(Api::Gemini, &target("gemini")).model("models/gemini-3-pro"), &history);
    let answered: Vec<&Value> = sent[1]["parts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|part| &part["functionResponse"]["name"])
        .collect();
    assert_eq!(answered, ["a", "b", "a"]);
    assert_eq!(changes, [ChangeCode::AddedSignature, ChangeCode::AddedResult]);
    assert!(
        sent[0]["parts"][0]["thoughtSignature"].is_string()
            && sent[0]["parts"][1] == history[0]["parts"][1]
    );
    assert_eq!(
        mend(&History::new(Api::Gemini, &target("gemini")).model("gemini-2.5-pro"), &history).1,
        [ChangeCode::AddedResult]
    );
}

#[test]
fn a_history_that_the_provider_holds_is_taken_on_trust() {
    for (api, key) in [
        (Api::OpenAiResponses, "previous_response_id"),
        (Api::GeminiInteractions, "previous_interaction_id"),
        (Api::Gemini, "cachedContent"),
    ] {
        let mut asked = request(api, false);
        (asked[key], asked[history_key(api)]) = (json!("earlier"), json!(results(api, &["a"])));
        let sent = start(&strict(), api, false, &asked).1;
        assert_eq!(
            sent[history_key(api)].to_string(),
            json!(results(api, &["a"])).to_string().replace("notes.save", "notes_save")
        );
    }
}

#[test]
fn a_result_that_may_come_later_is_waited_for() {
    let api = Api::Anthropic;
    let mut running = results(api, &["a"]);
    running[0]["content"][0]["status"] = json!("running");
    let history =
        [calls(api, &["a"]), running, calls(api, &["b"]), results(api, &["b", "a"])].concat();
    assert_eq!(
        mend(&History::new(api, &target("anthropic")), &history).1,
        [ChangeCode::RenamedTool; 2]
    );

    let api = Api::OpenAiResponses;
    let history = [
        calls(api, &["a"]),
        vec![user(api, "And?")],
        calls(api, &["b"]),
        results(api, &["a", "b"]),
    ]
    .concat();
    assert_eq!(
        mend(&History::new(api, &target("openai")), &history).1,
        [ChangeCode::RenamedTool; 2]
    );
}

#[test]
fn a_stray_result_keeps_its_media() {
    let image =
        json!({"type": "image", "source": {"type": "url", "url": "https://example.com/a.png"}});
    let result = json!({"type": "tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": "Seen."}, image]});
    let (sent, _) = mend(
        &History::new(Api::Anthropic, &target("anthropic")),
        &[json!({"role": "user", "content": [result]})],
    );
    assert_eq!(
        sent[0]["content"],
        json!([{"type": "text", "text": "The result of an earlier tool call:\nSeen."}, image])
    );
}

#[test]
fn on_its_own_it_encodes_calls_if_it_is_given_the_tools() {
    let (api, target) = (Api::OpenAiChat, target("openai-strict"));
    let tools = Tools::parse(
        json!([{"name": "notes.save", "parameters": conversation::schema()}]).to_string(),
    )
    .unwrap();
    let history =
        History::new(api, &target).tools(&tools.compile_with(&target, api, &Options::new()));
    assert_eq!(
        mend(&history, &calls(api, &["a"])).0[0]["tool_calls"][0]["function"]["arguments"],
        WIRE
    );
    assert_eq!(
        History::new(Api::Mcp, &target).mend([]).unwrap_err().code(),
        ErrorCode::Unsupported
    );
}

#[test]
fn mending_is_settled_at_once_and_appending_changes_nothing_before() {
    let ids = ["a", "b", "fn.c:0", "fn:c.0", ""];
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        for api in crate::support::model_apis() {
            let mender =
                History::new(api, &target(["anthropic", "mistral", "gemini"][random.usize(..3)]))
                    .model("gemini-3");
            let (mut history, mut earlier) = (vec![user(api, "Go.")], Vec::new());
            for _ in 0..4 {
                let mut some = || {
                    (0..random.usize(..4))
                        .map(|_| ids[random.usize(..ids.len())])
                        .collect::<Vec<_>>()
                };
                let (called, answered) = (some(), some());
                history.extend(
                    [
                        answer(api, &[Part::Text("Well.")]).turn(),
                        calls(api, &called),
                        results(api, &answered),
                    ]
                    .concat(),
                );
                history.insert(history.len() - random.usize(..2), user(api, "Go on."));
                history.push(user(api, "Please."));
                let (mended, _) = mend(&mender, &history);
                assert_eq!(
                    mend(&mender, &mended),
                    (mended.clone(), Vec::new()),
                    "{api}, seed {seed}"
                );
                // There, a later result still answers its call, and takes the place of the one that was made up.
                let takes_late_results =
                    [Api::OpenAiResponses, Api::GeminiInteractions].contains(&api);
                assert!(takes_late_results || mended.starts_with(&earlier), "{api}, seed {seed}");
                earlier = mended;
            }
        }
    }
}
