//! Translation: a byte for the client's API, one for the provider's and one for the options, a request, a byte
//! 0xFF, and an answer.
#![no_main]

use toolwire::{Api, Gateway, Response, Step};

const CLIENTS: [(Api, &str); 5] = [
    (Api::OpenAiChat, "/v1/chat/completions"),
    (Api::OpenAiResponses, "/v1/responses"),
    (Api::Anthropic, "/v1/messages"),
    (Api::Gemini, "/v1beta/models/m:generateContent"),
    (Api::Gemini, "/v1beta/models/m:streamGenerateContent?alt=sse"),
];
const PROVIDERS: [Api; 7] =
    [Api::OpenAiChat, Api::OpenAiResponses, Api::Anthropic, Api::Gemini, Api::Ollama, Api::Bedrock, Api::Cohere];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [client, provider, options, rest @ ..] = data else { return };
    let mut parts = rest.splitn(2, |&byte| byte == 0xFF);
    let [request, answer] = [(); 2].map(|()| parts.next().unwrap_or_default());
    let (client, path) = CLIENTS[usize::from(*client) % CLIENTS.len()];
    let provider = PROVIDERS[usize::from(*provider) % PROVIDERS.len()];
    let mut gateway = Gateway::new().upstream_api(provider).expect("these APIs have providers");
    gateway = gateway.retries(usize::from(options & 1)).text_calls(options & 2 > 0).prompt_tools(options & 4 > 0);
    if options & 8 > 0 {
        gateway = gateway.max_tools(2);
    }
    let status = if options & 48 == 48 { 400 } else { 200 };

    let run = |size: usize| {
        let mut driver = gateway.drive("http://host", path, Vec::new(), request);
        let (mut pieces, mut sent, mut got) = (answer.chunks(size), Vec::new(), Vec::new());
        loop {
            match driver.step() {
                Step::Send { body, .. } => {
                    sent.push(body);
                    pieces = answer.chunks(size);
                    driver.answered(status, Vec::new());
                }
                Step::Read => match pieces.next() {
                    Some(piece) => driver.received(piece),
                    None => driver.ended(),
                },
                Step::Respond { body, .. } | Step::Emit(body) => got.extend(body),
                Step::Pass | Step::Begin { .. } => {}
                Step::Done => return (sent, got, driver.problem()),
            }
        }
    };
    let (sent, got, problem) = run(usize::MAX);
    if client == provider {
        return;
    }
    for body in &sent {
        let body = body.as_ref().expect("no request goes untranslated");
        serde_json::from_slice::<&serde_json::value::RawValue>(body).expect("a translated request is JSON");
    }
    // The client can read whatever is not an error.
    if let Err(error) = Response::parse(client, &got) {
        assert!(String::from_utf8_lossy(&got).contains("\"error\""), "{error}");
    }
    if problem.is_none() {
        assert_eq!((sent, got, problem), run(1 + answer.len() % 7));
    }
});
