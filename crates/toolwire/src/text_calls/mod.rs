//! Calls that a model wrote as text, read without being told its family.
//!
//! ```text
//! forms ─▶ grammar ─▶ reader ─▶ promote
//! markers  one call   one text  one answer of an API, as if its server had read the calls
//! ```

mod forms;
mod grammar;
mod offered;
mod parallel;
mod promote;
mod reader;

use std::sync::Arc;

use crate::api::{Api, Response, ResponseStream};
use crate::diagnostics::Error;
use crate::facade::CompiledTools;
use crate::util::Text;
pub(crate) use offered::Offered;
pub(crate) use parallel::unpacked;
pub(crate) use promote::Promoter;
use reader::Reader;

impl ResponseStream {
    /// Like [`new`](Self::new), but calls to these tools that the model wrote as text become ordinary
    /// calls, and leave the text. They are announced when the answer ends.
    ///
    /// Text that a model merely repeats can look like a call, so use this only where it is needed.
    pub fn with_text_calls(api: Api, tools: &CompiledTools) -> Self {
        let offered = Offered { functions: Some(Arc::new(tools.clone())), ..Offered::default() };
        Self::filtered(api, |api| {
            Some(Box::new(Promoter::new(api, Arc::new(offered), Text::default())))
        })
    }
}

impl Response {
    /// Like [`parse`](Self::parse), with the calls that [`ResponseStream::with_text_calls`] finds.
    ///
    /// # Errors
    ///
    /// As for [`parse`](Self::parse).
    pub fn parse_with_text_calls(
        api: Api,
        body: impl AsRef<[u8]>,
        tools: &CompiledTools,
    ) -> Result<Self, Error> {
        let mut stream = ResponseStream::with_text_calls(api, tools);
        stream.push(body)?;
        stream.finish()
    }
}

/// Whether a whole text has a call in it.
pub(crate) fn has_call(text: &str, tools: Arc<Offered>) -> bool {
    let mut reader = Reader::new(tools);
    reader.end_block(text);
    reader.take_calls().iter().any(|call| call.arguments.is_some())
}
