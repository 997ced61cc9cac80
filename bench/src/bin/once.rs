//! Does one job on a 2 MB stack, and prints its time and outcome: `once JOB TARGET SOURCE [TEXT]`.

use std::{env, fs, thread};

use serde_json::json;
use toolwire::{Error, Options, Response, ResponseStream, Schema, Target, Tools};
use toolwire_bench::{Outcome, seconds};

fn main() -> Outcome {
    let args: Vec<String> = env::args().skip(1).collect();
    let [job, target, files @ ..] = &args[..] else { return Err("name a job and a target".into()) };
    let target = Target::named(target)?;
    let texts = files.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
    let (mut outcome, mut time) = (Ok(()), 0.0);
    thread::scope(|scope| {
        let work =
            || time = seconds(|| outcome = run(job, &target, &texts[0], &texts[texts.len() - 1]));
        thread::Builder::new().stack_size(2 << 20).spawn_scoped(scope, work).map(drop)
    })?;
    let outcome = outcome.map_or_else(|error| error.code().as_str(), |()| "done");
    println!("{}", json!({"seconds": time, "outcome": outcome, "bytes": peak_bytes()?}));
    Ok(())
}

fn run(job: &str, target: &Target, source: &str, text: &str) -> Result<(), Error> {
    match job {
        "decode" => Schema::parse(source)?.compile(target)?.decode(text).map(drop),
        "partial" => {
            let mut decoder = Schema::parse(source)?.compile(target)?.partial();
            text.split_inclusive(' ').for_each(|piece| decoder.push(piece));
            decoder.finish().map(drop)
        }
        "stream" => {
            let mut stream = ResponseStream::new(target.api());
            text.as_bytes().chunks(50).try_for_each(|piece| stream.push(piece).map(drop))?;
            stream.finish().map(drop::<Response>)
        }
        "check" => Tools::parse(source)
            .map(|tools| drop(tools.check(std::slice::from_ref(target), &Options::new()))),
        _ => {
            let compiled = Tools::parse(source)?.compile(target);
            drop(compiled.declarations().to_string());
            compiled
                .errors()
                .iter()
                .find(|error| error.tool().is_some())
                .cloned()
                .map_or(Ok(()), Err)
        }
    }
}

/// On Linux.
fn peak_bytes() -> Outcome<usize> {
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
    Ok(peak.ok_or("no VmHWM")?.parse::<usize>()? * 1024)
}
