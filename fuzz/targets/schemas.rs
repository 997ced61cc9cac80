//! The whole way there and back: a byte for the target, a source, a zero byte, and a call.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [target, rest @ ..] = data else { return };
    let mut parts = rest.splitn(2, |byte| *byte == 0);
    let (source, call) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    toolwire_fuzz::compile(source, None, *target, &String::from_utf8_lossy(call));
});
