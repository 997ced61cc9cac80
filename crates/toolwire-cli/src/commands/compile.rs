//! `toolwire compile`.

use toolwire::adapters::report_without_paths;
use toolwire::{Change, ChangeCode, CompiledTools, Target};

use super::print;
use crate::args::CompileArgs;
use crate::changes;
use crate::failure::{Failure, Status, say};
use crate::findings::counted;

pub(crate) fn compile(args: &CompileArgs) -> Result<Status, Failure> {
    let target = args.wire.target.required()?;
    let api = args.emit.api.as_deref().map_or(Ok(target.api()), str::parse)?;
    let tools =
        args.source.tools()?.compile_with(&target, api, &args.wire.options(&args.source.limits));
    if let Some(file) = &args.emit.report {
        changes::write(file, &tools.report(), tools.errors())?;
    }
    print(format_args!("{:#}", tools.declarations()))?;
    tools.errors().iter().for_each(|error| Failure::from(error.clone()).print());
    say(summary(&tools, &target, &report_without_paths(&tools)));
    Ok(Status::unless(!tools.errors().is_empty()))
}

fn summary(tools: &CompiledTools, target: &Target, changes: &[Change]) -> String {
    let with_code = |code| changes.iter().filter(|change| change.code() == code).count();
    let mut text = format!("{} for {}", counted(tools.iter().count(), "tool"), target.name());
    let remarks = [
        (with_code(ChangeCode::NotStrict), "not strict"),
        (with_code(ChangeCode::PassedThrough), "more passed through"),
        (tools.errors().iter().filter(|error| error.tool().is_some()).count(), "more set aside"),
    ];
    for (count, remark) in remarks.into_iter().filter(|(count, _)| *count > 0) {
        text += &format!(", {count} {remark}");
    }
    if !changes.is_empty() {
        let narrowing = changes.iter().filter(|change| change.narrows()).count();
        text += &format!(
            "; {}, {narrowing} of them narrowing (--report lists them)",
            counted(changes.len(), "change")
        );
    }
    text
}
