//! A complete tool loop: `cargo run --example tool_loop --features schemars -- URL API MODEL [stream]`.
//! `API_KEY` holds the key, and `HISTORY` may name a JSON file of earlier messages.

use std::{env, fs, io::Read};

use serde_json::{Value, json};
use toolwire::{Api, ResponseStream, Target, Tool, ToolChoice, Toolbox};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Place {
    city: String,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<String> = env::args().skip(1).collect();
    let [url, api, model, stream @ ..] = &args[..] else { return Err("give URL API MODEL".into()) };
    let (api, key): (Api, _) = (api.parse()?, env::var("API_KEY").unwrap_or_default());
    let (path, list, limit) = match api {
        Api::Anthropic => ("messages", "messages", "max_tokens"),
        Api::OpenAiResponses => ("responses", "input", "max_output_tokens"),
        _ => ("chat/completions", "messages", "max_completion_tokens"),
    };
    let forecast = |place: Place, _| Ok(format!("Rain in {}.", place.city));
    let weather = Tool::typed("weather", "Tells a city's weather.", forecast);
    let toolbox = Toolbox::builder(&Target::for_model(model)).api(api).tool(weather).build()?;

    let history = env::var("HISTORY").map_or(Ok("[]".into()), fs::read_to_string)?;
    let mut messages: Vec<Value> = serde_json::from_str(&history)?;
    messages.push(json!({"role": "user", "content": "What is the weather in Paris?"}));
    for _ in 0..8 {
        let mut request = toolbox.compiled().fields(ToolChoice::Auto)?.to_value()?;
        [request["model"], request[list], request[limit], request["stream"]] =
            [json!(model), json!(messages), json!(500), json!(!stream.is_empty())];
        let post =
            ureq::post(format!("{url}/v1/{path}")).config().http_status_as_error(false).build();
        let post = post.header("authorization", format!("Bearer {key}")).header("x-api-key", &key);
        let body = post.header("anthropic-version", "2023-06-01").send_json(request)?.into_body();

        let (mut body, mut reader, mut piece) =
            (body.into_reader(), ResponseStream::new(api), [0; 4096]);
        while let length @ 1.. = body.read(&mut piece)? {
            reader.push(&piece[..length])?;
        }
        let response = reader.finish()?;
        println!("{}{:?}", response.text(), response.calls());
        if response.calls().is_empty() {
            return Ok(());
        }
        let mut turn = toolbox.turn(response.calls());
        turn.run();
        messages.extend(response.turn().iter().chain(&turn.reply()).map(|message| json!(message)));
    }
    Err("the model kept calling tools".into())
}
