//! `toolwire schema`, and `toolwire extract`, which decodes an answer to that schema.

use toolwire::adapters::has_only_json_mode;
use toolwire::{Api, Change, Json, Response};

use super::print;
use crate::args::{ExtractArgs, SchemaArgs};
use crate::changes;
use crate::failure::{Failure, Status, say};
use crate::input::{Selected, narrowed, read_stdin};

pub(crate) fn schema(args: &SchemaArgs) -> Result<Status, Failure> {
    let api: Option<Api> = args.emit.api.as_deref().map(str::parse).transpose()?;
    let is_output = api.is_some() || args.prompt;
    let target =
        if is_output { Some(args.wire.target.required()?) } else { args.wire.target.optional()? };
    let Selected { schema, is_parameters } = args.source.schema(args.tool.as_deref())?;
    let options = args.wire.options(&args.source.limits);
    let indented = |json: &Json| format!("{json:#}");
    let (text, changes): (String, Vec<Change>) = match target {
        None => schema.mended().map(|(json, changes)| (indented(&json), changes))?,
        Some(target) if is_parameters && !is_output => {
            let compiled = schema.compile_with(&target, &options)?;
            (indented(compiled.schema()), compiled.report())
        }
        Some(target) => {
            let output = schema.output_with(&target, &options)?;
            let text = match (api, output.prompt()) {
                (None, prompt) if args.prompt => prompt.unwrap_or_default(),
                (None, _) => indented(output.compiled().schema()),
                (Some(api), prompt) => {
                    let fields = output.fields(api);
                    if prompt.is_some() && !has_only_json_mode(&output) {
                        say(format_args!(
                            "note: on {} the model never reads this schema; --prompt prints text that states it",
                            target.name()
                        ));
                    }
                    indented(&fields)
                }
            };
            (text, output.compiled().report())
        }
    };
    if let Some(file) = &args.emit.report {
        changes::write(file, &changes, &[])?;
    }
    print(text)?;
    Ok(Status::Done)
}

pub(crate) fn extract(args: &ExtractArgs) -> Result<Status, Failure> {
    args.source.leave_stdin("the model's text")?;
    let target = args.wire.target.required()?;
    let schema = args.source.schema(args.tool.as_deref())?.schema;
    let output =
        schema.output_with(&target, &args.checks.apply(args.wire.options(&args.source.limits)))?;
    let outcome = match args.api.as_deref().map(str::parse).transpose()? {
        Some(api) => output.decode_response(&Response::parse(api, narrowed(read_stdin()?)?)?),
        None => output.decode(&toolwire::decode_text(read_stdin()?)?),
    };
    match outcome {
        Ok(decoded) => {
            decoded.repairs().iter().for_each(|repair| say(format_args!("repaired: {repair}")));
            print(decoded.value()).map(|()| Status::Done)
        }
        Err(error) => {
            Failure::from(error).print();
            Ok(Status::SomethingFailed)
        }
    }
}
