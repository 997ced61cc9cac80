//! Server-sent events and the other framings: a byte for the API, and a body.
#![no_main]

use toolwire::{Api, Response, ResponseStream};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, body @ ..] = data else { return };
    let api = Api::all().nth(usize::from(*choice) % Api::all().count()).unwrap();
    let mut stream = ResponseStream::new(api);
    let pushed = body.chunks(1 + body.len() % 7).try_for_each(|piece| stream.push(piece).map(drop));
    // Where the bytes are split makes no difference.
    let seen = |response: Response| (response.calls().to_vec(), response.turn().to_vec());
    assert_eq!(pushed.and_then(|()| stream.finish()).map(seen).ok(), Response::parse(api, body).map(seen).ok());
});
