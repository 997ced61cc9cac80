//! A marker holds the name, and the arguments follow as JSON.

use super::Reading;
use crate::text_calls::forms::{Miss, Read};

impl Reading<'_> {
    pub(super) fn header(&mut self) -> Read<String> {
        self.marker(&self.family.call)?;
        if self.cursor.peek()? == b'{' {
            return self.json_arguments().map(str::to_owned);
        }
        { self.cursor }.take(&self.family.close)?;
        self.tools.knows(&self.name).then(|| "{}".to_owned()).ok_or(Miss::Wrong)
    }
}

impl<'a> Reading<'a> {
    /// The JSON at the cursor, as it was written. If that is broken, it is all up to the family's
    /// closer, so that the model can be told what is wrong with it.
    pub(super) fn json_arguments(&mut self) -> Read<&'a str> {
        let start = self.cursor.at;
        match self.cursor.json() {
            Ok(_) => return Ok(self.cursor.since(start)),
            Err(Miss::Wrong) if self.may_be_broken_call() => {}
            Err(miss) => return Err(miss),
        }
        loop {
            self.cursor.until("<")?;
            let mut closer = self.cursor;
            closer.at -= 1;
            if closer.sees(&self.family.close)? {
                self.cursor = closer;
                return Ok(closer.since(start).trim_end());
            }
        }
    }

    /// An example has `...` or `<value>` where a call has a value.
    fn may_be_broken_call(&self) -> bool {
        let is_example = self.cursor.rest().starts_with(['.', '…', '<']);
        !is_example && self.family.close.may_begin_with(b'<') && self.tools.knows(&self.name)
    }
}
