//! A network that is guided by other pairs than its engine's.

use lichen_memory::SentencePair;

use crate::guided::Guided;

impl Guided {
    /// The same network, gate and background, with tables that are counted from `texts` alone.
    pub fn recounted(&self, texts: &[SentencePair]) -> Self {
        let tables = self.model.tables_beside(self.tables.background.as_ref(), texts);
        Self { tables: tables.into(), ..self.clone() }
    }
}
