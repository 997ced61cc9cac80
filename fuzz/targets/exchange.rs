//! The rewriter: a byte for the API and one for the target and options, a request, a byte 0xFF, and an answer.
#![no_main]

use toolwire::Gateway;
use toolwire_fuzz::TARGETS;

const PATHS: [&str; 10] = [
    "/chat/completions",
    "/responses",
    "/v1/messages",
    "/models/gemini-3:generateContent",
    "/models/gemini-3:streamGenerateContent",
    "/interactions",
    "/model/m/converse",
    "/model/m/converse-stream",
    "/api/chat",
    "/v2/chat",
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [path, target, rest @ ..] = data else { return };
    let mut parts = rest.splitn(2, |&byte| byte == 0xFF);
    let [request, answer] = [(); 2].map(|()| parts.next().unwrap_or_default());
    let path = PATHS[usize::from(*path) % PATHS.len()];
    let gateway = Gateway::new().retries(usize::from(target / 128));
    let gateway = gateway.text_calls(target & 64 > 0).prompt_tools(target & 32 > 0);
    let gateway = gateway.target(&TARGETS[usize::from(*target) % TARGETS.len()]);

    let run = |size: usize| {
        let (mut exchange, sent) = gateway.exchange(path, request);
        let pieces: Result<Vec<_>, _> = answer.chunks(size).map(|piece| exchange.push(piece)).collect();
        let ended = pieces.and_then(|pieces| Ok((pieces.concat(), exchange.finish()?))).ok();
        let ended = ended.map(|(bytes, end)| ([&bytes, end.bytes()].concat(), end.retry().map(<[u8]>::to_vec)));
        exchange.keep_alive();
        exchange.give_up().unwrap_or_else(|| exchange.fail(502, "gone"));
        serde_json::to_string(&exchange.report()).expect("a report serialises");
        (sent, ended)
    };
    let (sent, ended) = run(usize::MAX);
    if sent != request {
        serde_json::from_slice::<&serde_json::value::RawValue>(&sent).expect("a rewritten request is JSON");
    }
    // Neither the cache nor where the answer is split makes a difference.
    assert_eq!((sent, ended), run(1 + answer.len() % 7));
});
