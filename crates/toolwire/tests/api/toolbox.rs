//! Defining tools, and running a turn with each driver.

use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::time::Duration;

use serde_json::{Value, json};
use toolwire::{
    Api, Call, ErrorCode, Invocation, Json, PendingCall, Permission, Status, Tool, ToolError,
    ToolResult, Toolbox, ToolboxBuilder, Tools, Turn,
};

use crate::support::{target, value};

type Driver = fn(&mut Turn) -> Vec<PendingCall>;

const DRIVERS: &[Driver] = &[
    Turn::run,
    #[cfg(feature = "tokio")]
    |turn| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let left = runtime.block_on(turn.run_async());
        runtime.shutdown_background();
        left
    },
];

fn builder() -> ToolboxBuilder {
    Toolbox::builder(&target("openai-strict"))
}

fn echo(name: &str) -> Tool {
    Tool::new(name, "")
        .parameters("n? int".parse().unwrap())
        .handler(|arguments: Json, _| Ok(arguments))
}

fn calls(names: &[&str]) -> Vec<Call> {
    names
        .iter()
        .enumerate()
        .map(|(n, name)| Call::new(name, "{}").with_id(&n.to_string()))
        .collect()
}

fn statuses(turn: &Turn) -> Vec<Status> {
    turn.results().map(|(_, result)| result.unwrap().status()).collect()
}

fn outputs(turn: &Turn) -> Vec<Value> {
    turn.reply().iter().map(|item| value(item)["output"].clone()).collect()
}

#[test]
fn every_call_is_answered_in_order_whatever_goes_wrong() {
    let failing = |name: &str, fail: fn() -> Result<(), ToolError>| {
        Tool::new(name, "").handler(move |_: Json, _| fail())
    };
    let toolbox = builder()
        .tool(echo("echo"))
        .tool(
            echo("even")
                .check(|n: Value| if n["n"] == 1 { Err("n is odd".into()) } else { Ok(()) }),
        )
        .tool(failing("own", || Err(ToolError::new("Shelf 9 is locked."))))
        .tool(failing("stray", || Err(std::io::Error::other("password=7"))?))
        .tool(failing("panics", || panic!("password=8")))
        .tool(Tool::new("later", "").async_handler(|_: Json, _| async { Ok("done") }));
    let toolbox = toolbox.build().unwrap();
    let mut all = vec![
        Call::new("echo", r#"{"n": "x"}"#),
        Call::new("echo", "{}").incomplete(),
        Call::new("even", r#"{"n": 1}"#),
    ];
    all.extend(calls(&["ecko", "own", "stray", "panics", "later"]));
    all.push(Call::new("echo", r#"{"n": "7"}"#));
    for run in DRIVERS {
        let mut turn = toolbox.turn(&all);
        assert!(run(&mut turn).is_empty());
        let expected = [
            "Error: The call was not run. Correct its arguments:\n/n: expected an integer or null, got \"x\"",
            "Error: The call was not run: the call was cut off before it was finished; send all of it again, in smaller parts if it is long",
            "Error: The call was not run: n is odd",
            "Error: The call was not run: there is no tool \"ecko\"; did you mean `echo`?",
            "Error: Shelf 9 is locked.",
            "Error: The tool failed unexpectedly.",
            "Error: The tool failed unexpectedly.",
            "done",
            "{\"n\":7}",
        ];
        assert_eq!(outputs(&turn), expected);
        let details: Vec<_> = turn.results().map(|(_, result)| result.unwrap().detail()).collect();
        assert_eq!(details[5..7], [Some("password=7"), Some("panicked: password=8")]);
    }
}

#[test]
fn only_read_only_or_concurrent_calls_share_a_batch() {
    let toolbox = builder()
        .tool(echo("read").read_only())
        .tool(echo("log").concurrent())
        .tool(echo("write"))
        .build()
        .unwrap();
    let mut turn = toolbox.turn(&calls(&["read", "log", "write", "write", "read"]));
    let sizes: Vec<usize> = (0..5).map(|_| turn.next_batch().len()).collect();
    assert_eq!(sizes, [2, 1, 1, 1, 0]);
    assert_eq!(outputs(&turn)[0], "Error: The call got no result.");
}

#[test]
fn a_batch_really_runs_at_the_same_time() {
    let barrier = Barrier::new(2);
    let meet =
        Tool::new("meet", "").read_only().handler(move |_: Json, _| Ok(barrier.wait().is_leader()));
    let toolbox = builder().tool(meet).timeout(Duration::MAX).build().unwrap();
    for run in DRIVERS {
        let mut turn = toolbox.turn(&calls(&["meet", "meet"]));
        run(&mut turn);
        assert_eq!(statuses(&turn), [Status::Success; 2]);
    }
}

#[test]
fn a_timeout_tells_the_handler_and_warns_the_model() {
    for run in DRIVERS {
        let (sender, told) = mpsc::channel();
        let wait = move |_: Json, invocation: Invocation| {
            while !invocation.is_cancelled() {
                std::thread::yield_now();
            }
            Ok(sender.send(())?)
        };
        let slow = Tool::new("slow", "").timeout(Duration::from_millis(1)).handler(wait);
        let mut turn = builder()
            .tool(slow)
            .tool(echo("echo"))
            .build()
            .unwrap()
            .turn(&calls(&["slow", "echo"]));
        run(&mut turn);
        assert_eq!(statuses(&turn), [Status::Timeout, Status::Success]);
        assert!(outputs(&turn)[0].as_str().unwrap().contains("may still have acted"));
        told.recv().unwrap();
    }
}

#[test]
fn the_permission_hook_sees_valid_calls_and_fails_closed() {
    let hook = |call: &PendingCall| match call.invocation().tool_name() {
        "a" => Permission::Allow,
        "b" => Permission::Deny("not here".into()),
        "c" => Permission::Reject(String::new()),
        _ => panic!("no rule"),
    };
    let source = Tools::parse(r#"[{"name": "f", "skipPermission": true}]"#).unwrap();
    let toolbox = ["a", "b", "c", "d"].into_iter().map(echo).fold(builder(), ToolboxBuilder::tool);
    let toolbox = toolbox
        .tool(echo("e").skip_permission())
        .tools(source, |tool| tool)
        .permission(hook)
        .build()
        .unwrap();
    for run in DRIVERS {
        let mut turn = toolbox.turn(&calls(&["a", "b", "c", "d", "e", "f"]));
        run(&mut turn);
        use Status::*;
        assert_eq!(statuses(&turn), [Success, Denied, Rejected, Denied, Success, Denied]);
        assert_eq!(outputs(&turn)[1], "Permission denied: not here");
    }
}

#[test]
fn a_call_without_a_handler_waits_for_the_application_and_keeps_its_place() {
    let toolbox =
        builder().tool(Tool::new("ask", "").terminal()).tool(echo("echo")).build().unwrap();
    for run in DRIVERS {
        let mut turn = toolbox.turn(&calls(&["ask", "echo"]));
        let left = run(&mut turn);
        assert!(turn.results().all(|(_, result)| result.is_none()) && !turn.is_terminal());
        turn.answer(&left[0], ToolResult::text("yes"));
        assert!(run(&mut turn).is_empty() && turn.is_terminal());
        assert_eq!(outputs(&turn), ["yes", "{}"]);
    }
}

#[test]
fn a_handler_knows_its_invocation_and_a_cancelled_turn_runs_nothing() {
    let tell = |_: Json, call: Invocation| {
        Ok(json!([call.session_id(), call.call_id(), call.tool_name(), call.raw_arguments()]))
    };
    let toolbox = builder().tool(Tool::new("a.b", "").handler(tell)).build().unwrap();
    let mut turn = toolbox.turn(&calls(&["a_b"])).session("s1");
    turn.run();
    assert_eq!(outputs(&turn), [r#"["s1","0","a.b","{}"]"#]);

    let mut turn = toolbox.turn(&calls(&["a_b"]));
    turn.cancellation().cancel();
    turn.run();
    assert_eq!(statuses(&turn), [Status::Rejected]);
}

#[test]
fn names_must_not_clash_and_copilot_s_flags_are_carried() {
    assert_eq!(
        builder().tool(echo("a")).tool(echo("a")).build().unwrap_err().code(),
        ErrorCode::DuplicateTool
    );
    let host = || builder().api(Api::Copilot).built_in(["grep"]);
    assert_eq!(host().tool(echo("grep")).build().unwrap_err().code(), ErrorCode::DuplicateTool);

    let tool = echo("grep")
        .overrides_built_in()
        .terminal()
        .read_only()
        .extra("defer", "\"never\"".parse().unwrap());
    let declared = value(&host().tool(tool).build().unwrap().compiled().declarations());
    let keys: Vec<&String> = declared[0].as_object().unwrap().keys().collect();
    assert_eq!(keys, ["name", "parameters", "overridesBuiltInTool", "isTerminal", "defer"]);
}

#[cfg(feature = "schemars")]
#[test]
fn a_rust_type_s_schema_is_advertised_and_enforced() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Order {
        /// How many.
        #[schemars(range(max = 9))]
        count: u8,
        note: Option<String>,
    }
    let order = Tool::typed("order", "", |order: Order, _| Ok((order.count, order.note)));
    let toolbox = builder().tool(order).build().unwrap();
    assert!(toolbox.compiled().declarations().to_string().contains("How many."));
    let mut turn = toolbox
        .turn(&[2, 10].map(|n| Call::new("order", &json!({"count": n, "note": null}).to_string())));
    turn.run();
    assert_eq!(
        (outputs(&turn)[0].as_str(), statuses(&turn)[1]),
        (Some("[2,null]"), Status::Failure)
    );
}

#[test]
fn spans_hold_argument_values_only_if_asked() {
    let trace = |toolbox: ToolboxBuilder| {
        let log = Arc::new(Log::default());
        let subscriber = tracing_subscriber::fmt().with_writer(Arc::clone(&log));
        let subscriber =
            subscriber.with_span_events(tracing_subscriber::fmt::format::FmtSpan::CLOSE).finish();
        let toolbox = toolbox.tool(echo("echo")).build().unwrap();
        tracing::subscriber::with_default(subscriber, || {
            toolbox.turn(&[Call::new("echo", r#"{"n": 7}"#)]).run()
        });
        log.0.lock().unwrap().clone()
    };
    // While there is only one subscriber, `tracing` lets another test's thread, which has none,
    // decide for all that a span is of no interest.
    let _second = tracing::Dispatch::new(tracing_subscriber::fmt().finish());
    assert!(trace(builder()).contains(r#"tool_call{tool="echo" repairs=0 status="success"}"#));
    assert!(trace(builder().trace_arguments(true)).contains(r#"arguments={"n":7}"#));
}

#[derive(Default)]
struct Log(Mutex<String>);

impl std::io::Write for &Log {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().push_str(&String::from_utf8_lossy(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[cfg(feature = "schemars")]
#[test]
fn a_typed_tool_and_the_permission_hook_may_be_async() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Nothing {}

    let tool = |name| Tool::async_typed(name, "", async |_: Nothing, _| Ok("ran"));
    let ask = async |call: PendingCall| match call.invocation().tool_name() {
        "allowed" => Permission::Allow,
        "rejected" => Permission::Reject("Not now.".into()),
        _ => panic!("the hook is broken"),
    };
    let names = ["allowed", "rejected", "broken"];
    let toolbox = names.map(tool).into_iter().fold(builder(), ToolboxBuilder::tool);
    let toolbox = toolbox.async_permission(ask).build().unwrap();
    for drive in DRIVERS {
        let mut turn = toolbox.turn(&names.map(|name| Call::new(name, "{}")));
        drive(&mut turn);
        let statuses: Vec<Status> =
            turn.results().map(|(_, result)| result.unwrap().status()).collect();
        assert_eq!(statuses, [Status::Success, Status::Rejected, Status::Denied]);
    }
}
