//! Times the exchange's own search: `search FOLDER QUERIES`, with a folder of MCP tool lists and a file that has
//! a `query` on each line.

use std::time::Instant;
use std::{env, fs};

use serde_json::{Value, json};
use toolwire::Gateway;
use toolwire_bench::Outcome;

const ROUNDS: usize = 10;

fn main() -> Outcome {
    let [_, folder, queries] = &Vec::from_iter(env::args())[..] else {
        return Err("name a folder and a file".into());
    };
    let tools = tools_in(folder)?;
    // No hidden attempt may follow a stored stream, so an answer's time is that of its search alone.
    let request = json!({"model": "m", "stream": true, "input": "Go.", "tools": tools}).to_string();
    let answer = |line: &str| -> Outcome<String> {
        let arguments = json!({"query": serde_json::from_str::<Value>(line)?["query"]}).to_string();
        let call = json!({"type": "function_call", "call_id": "c", "name": "search_tools", "arguments": arguments});
        Ok(json!({"status": "completed", "output": [call]}).to_string())
    };
    let answers = fs::read_to_string(queries)?.lines().map(answer).collect::<Outcome<Vec<_>>>()?;

    let mut best = [f64::MAX; 3];
    for _ in 0..ROUNDS {
        let gateway = Gateway::new().max_tools(20);
        let search = |answer: &String| -> Outcome<[f64; 2]> {
            let start = Instant::now();
            let (mut exchange, _) = gateway.exchange("/v1/responses", request.as_bytes());
            let rewritten = Instant::now();
            let bytes = exchange.push(answer)?;
            let times =
                [rewritten - start, rewritten.elapsed()].map(|time| time.as_secs_f64() * 1000.0);
            if String::from_utf8(bytes)?.contains("You can now call") {
                Ok(times)
            } else {
                Err("nothing was found".into())
            }
        };
        let times = answers.iter().map(search).collect::<Outcome<Vec<_>>>()?;
        let mean = |which: usize| {
            times[1..].iter().map(|own| own[which]).sum::<f64>() / (times.len() - 1) as f64
        };
        let own = [times[0][0] - mean(0), times[0][1] - mean(1), mean(1)];
        best = std::array::from_fn(|which| best[which].min(own[which]));
    }
    let [compiling, indexing, searching] = best;
    println!(
        "{} tools: compiling {compiling:.1} ms, indexing {indexing:.1} ms, a search {searching:.3} ms",
        tools.len()
    );
    Ok(())
}

fn tools_in(folder: &str) -> Outcome<Vec<Value>> {
    let mut tools = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let server = path.file_stem().unwrap_or_default().to_string_lossy();
        let list: Value = serde_json::from_slice(&fs::read(&path)?)?;
        tools.extend(list["tools"].as_array().into_iter().flatten().map(|tool| {
            let name = format!("{server}_{}", tool["name"].as_str().unwrap_or_default());
            json!({"type": "function", "name": name, "description": tool["description"], "parameters": tool["inputSchema"]})
        }));
    }
    Ok(tools)
}
