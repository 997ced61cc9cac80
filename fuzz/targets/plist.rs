#![no_main]

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    toolwire_fuzz::compile(source, Some(toolwire::Syntax::Plist), source.len() as u8, "{}");
});
