//! Reading and writing give back what was read. The recordings of `../shared` are used too, where
//! that folder is there.

use std::fs;
use std::path::{Path, PathBuf};

use super::common::answer::{Decoded, Decoder, Encoder, Reader, Writer};
use super::framing::Framing;
use super::{Api, ModelApi, Response, Route};
use crate::conversation::{EventKind, Part, Request};
use crate::json::{Strictness, Value, parse_verbatim};

const SEEDS: u64 = 8;

fn files(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    let paths = entries.into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.is_file() && !path.to_string_lossy().contains("expected")).collect()
}

fn recorded(kind: &str) -> impl Iterator<Item = (Api, PathBuf)> {
    let of = move |api| {
        files(&format!("../../../shared/data/traffic/{kind}/{api}"))
            .into_iter()
            .map(move |path| (api, path))
    };
    Api::all().flat_map(of)
}

fn fixtures() -> impl Iterator<Item = (Api, PathBuf)> {
    let api = |path: &Path| path.file_stem()?.to_str()?.parse().ok();
    files("tests/api/fixtures/streams")
        .into_iter()
        .filter_map(move |path| Some((api(&path)?, path)))
}

fn json(path: &Path) -> Value {
    parse_verbatim(&fs::read_to_string(path).unwrap().into(), Strictness::File).unwrap().remove(0)
}

fn requests() -> Vec<(Api, Value)> {
    let clients = ["", "/loops"]
        .map(|end| files(&format!("../../../shared/data/client-requests{end}")))
        .concat();
    let clients =
        clients.iter().filter(|path| path.extension().unwrap() == "json").map(|path| json(path));
    let clients = clients
        .filter_map(|own| Some((Route::of(own["path"].text())?.api, own.get("body")?.clone())));
    let replayed = fixtures().map(|(api, path)| {
        let response = Response::parse(api, fs::read(path).unwrap()).unwrap();
        let turn = Value::array(response.turn().iter().map(|entry| entry.0.clone()));
        (
            api,
            Value::verbatim(format!(
                "{:#}",
                Value::nested(api.model().unwrap().places().history, turn)
            )),
        )
    });
    let follow_ups = recorded("followups").map(|(api, path)| (api, json(&path)));
    clients.filter(|(_, body)| body.is_object()).chain(replayed).chain(follow_ups).collect()
}

/// Marks some nodes as edited without changing them, so that their writers must do the work.
fn touch(request: &mut Request, random: &mut fastrand::Rng) {
    for turn in request.system.iter_mut().chain(&mut request.turns) {
        if random.bool() {
            for part in turn.parts.iter_mut().filter(|_| random.bool()) {
                let _: &mut Part = part;
            }
        }
    }
}

#[test]
fn a_request_is_written_with_the_bytes_that_it_was_read_from() {
    let requests = requests();
    assert!(requests.len() >= 8);
    for (api, json) in requests {
        let format = api.model().unwrap();
        for seed in 0..SEEDS {
            let mut request = format.read(&json);
            touch(&mut request, &mut fastrand::Rng::with_seed(seed));
            let written = format.write(&request);
            assert!(written.is(&json), "{api}, seed {seed}:\n{json}\n{written}");
        }
    }
}

/// What a writer makes of an answer that arrives in pieces of any size, and the frames that are about
/// no call.
fn rewritten(
    format: &'static dyn ModelApi,
    mut bytes: &[u8],
    random: &mut fastrand::Rng,
) -> (Vec<u8>, Vec<Vec<u8>>) {
    let (mut decoder, mut decoded) = (Decoder::default(), Vec::new());
    while let Some(piece) =
        bytes.split_off(..random.usize(1..200).min(bytes.len())).filter(|own| !own.is_empty())
    {
        decoder.push(piece, &mut decoded).unwrap();
    }
    decoded.extend(decoder.finish());
    let (mut reader, mut events) = (Reader::new(format, 0, 0, "".into()), Vec::new());
    let mut encoder = Encoder::default();
    encoder.framing = decoder.framing();
    for piece in decoded {
        match piece {
            Decoded::Json(mut payload) => {
                let is_body = reader.is_body(&payload, &decoder);
                (payload.is_body, encoder.is_stream) = (is_body, !is_body);
                encoder.has_names |= payload.has_name;
                events.extend(reader.read(payload).unwrap());
                if is_body {
                    events.extend(reader.end(None));
                }
            }
            Decoded::Blank(_)
                if encoder.is_stream && decoder.framing() != Some(Framing::ServerSentEvents) => {}
            Decoded::Blank(payload) => events.extend(reader.read(payload).unwrap()),
            Decoded::Done(done) => events.extend(reader.end(Some(done))),
            Decoded::Damaged(..) | Decoded::CutOff(_) => panic!("a recording is damaged"),
        }
    }
    events.extend(reader.end(None));
    events.retain(|event| !matches!(event.kind(), EventKind::CallProgress(..)));
    // The last event may repeat the calls, and each part after a call may get a new index.
    let first_call = events.iter().position(|event| matches!(event.kind(), EventKind::Call(..)));
    let runs = events[..first_call.unwrap_or(events.len())]
        .chunk_by(|one, other| one.has_source_of(other));
    let whole =
        runs.filter_map(|run| run[0].source().filter(|source| source.event_count == run.len()));
    let frames = whole.map(|source| source.bytes.clone()).collect();
    let mut written = Vec::new();
    Writer::new(format, Vec::new()).write(&events, &mut written);
    written.into_iter().for_each(|one| encoder.write(one));
    encoder.close();
    (encoder.take(), frames)
}

#[test]
fn a_whole_answer_is_written_with_the_bytes_that_it_was_read_from() {
    for (api, path) in recorded("responses") {
        let given = fs::read_to_string(&path).unwrap();
        let (written, _) =
            rewritten(api.model().unwrap(), given.as_bytes(), &mut fastrand::Rng::with_seed(0));
        // A call must have an id.
        assert!(
            written == given.as_bytes() || given.replace(' ', "").contains(r#""id":"""#),
            "{}",
            path.display()
        );
    }
}

/// A streamed call is put together and sent once, so only its meaning can come back.
#[test]
fn a_stream_keeps_its_calls_and_the_bytes_of_all_that_comes_before_them() {
    let streams: Vec<_> = fixtures().chain(recorded("streams")).collect();
    assert!(streams.len() >= 8);
    for ((api, path), seed) in
        streams.iter().flat_map(|own| (0..SEEDS).map(move |seed| (own, seed)))
    {
        let given = fs::read(path).unwrap();
        let (written, frames) =
            rewritten(api.model().unwrap(), &given, &mut fastrand::Rng::with_seed(seed));
        let mut rest = &written[..];
        for frame in frames {
            let start = memchr::memmem::find(rest, &frame);
            rest = &rest[start
                .unwrap_or_else(|| panic!("{}: a frame has changed", path.display()))
                + frame.len()..];
        }
        let [before, after] = [&given, &written].map(|bytes| Response::parse(*api, bytes).unwrap());
        assert_eq!(
            (before.calls(), before.text(), before.stop()),
            (after.calls(), after.text(), after.stop()),
            "{}",
            path.display()
        );
    }
}
