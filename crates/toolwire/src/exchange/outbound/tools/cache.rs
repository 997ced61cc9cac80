//! Compiled tools, kept by the bytes that declared them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Toolset;
use crate::conversation::ToolList;
use crate::diagnostics::Error;
use crate::exchange::outbound::Destination;
use crate::limits;

/// What even the smallest set of tools counts as, so that the number of entries is bounded too.
const SMALLEST_CHARGE: usize = 8 << 10;

/// The entry that was used last comes last.
type Entries = IndexMap<String, Arc<Toolset>, RandomState>;

#[derive(Clone, Default)]
pub(in crate::exchange) struct Cache(Arc<Mutex<Entries>>);

impl Cache {
    pub(super) fn get(
        &self,
        lists: &[&ToolList],
        to: &Destination<'_>,
    ) -> Result<Arc<Toolset>, Error> {
        let mut key = format!("{} {} {}", to.provider.key(), to.client, to.api);
        for list in lists {
            key.extend(["\0", list.place, &list.json.verbatim_text()]);
        }
        if let Some(known) = self.take_again(&key) {
            return Ok(known);
        }
        // The lock is not held meanwhile, so that other requests go on.
        let toolset = Arc::new(Toolset::new(lists, to)?);
        self.keep(key, toolset.clone());
        Ok(toolset)
    }

    fn take_again(&self, key: &str) -> Option<Arc<Toolset>> {
        let mut entries = self.entries();
        let (position, last) = (entries.get_index_of(key)?, entries.len() - 1);
        entries.move_index(position, last);
        Some(entries[last].clone())
    }

    /// The newest entry always stays, since its client is likely to send it again.
    fn keep(&self, key: String, toolset: Arc<Toolset>) {
        let mut entries = self.entries();
        entries.insert(key, toolset);
        let mut size = 0;
        let fits = |key: &&String| {
            size += key.len().max(SMALLEST_CHARGE);
            size <= limits::CACHED_BYTES
        };
        let dropped = entries.len() - entries.keys().rev().take_while(fits).count().max(1);
        entries.drain(..dropped);
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
