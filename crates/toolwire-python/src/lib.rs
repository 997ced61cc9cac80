//! `toolwire._core`: the library's types for `python/toolwire`, which wraps them in the public API.
//!
//! Values cross as JSON text, so that no digits are lost and keys keep their order. A class with
//! `__getnewargs__` keeps what it was made from, so that it can be pickled and copied.

mod dump;
mod errors;
mod gateway;
mod input;
mod load;
mod openapi;
mod responses;
mod schemas;
mod settings;
mod toolbox;
mod turn;

use pyo3::marker::Ungil;
use pyo3::prelude::*;

/// Lets other threads run during work on a large input. For a small one, getting the GIL back
/// would take longer than the work.
fn sized<T: Ungil>(py: Python<'_>, bytes: usize, work: impl FnOnce() -> T + Ungil) -> T {
    if bytes > 16_384 { py.detach(work) } else { work() }
}

#[pymodule]
mod _core {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        dump::dump,
        gateway::{Driver, Gateway, mend_history},
        load::load,
        openapi::OpenApi,
        responses::{Response, ResponseStream},
        schemas::{Compiled, Output, Partial, mended},
        settings::{Target, target_for},
        toolbox::{Toolbox, Tools},
        turn::{PendingCall, ToolResult, Turn},
    };

    #[pyfunction]
    fn main(py: Python<'_>, args: Vec<OsString>) -> u8 {
        py.detach(|| toolwire_cli::main(args))
    }
}
