//! An engine's models: which methods they allow, and how they are read, written and counted again.

use std::path::Path;
use std::sync::Arc;

use lichen_core::{Error, Reporter, Result};
use lichen_decoding::{Method, Options, Origin, Translator};
use lichen_memory::{Memory, SentencePair};
use lichen_neural::Precision;
use lichen_nmt::{Guided, NETWORK, TranslationModel, open_tables, tables_parts};
use lichen_smt::{Hybrid, HybridDecoder, PhraseSystem};
use lichen_store::{EngineFolder, Info, ModelPart, Provenance, Recounted, Snapshot, StoredModels, migrate};

use crate::mbr::MbrDecoder;

const MAX_BEAM: usize = 100;

/// A network, a phrase system, or both.
#[derive(Clone, Default)]
pub struct Models {
    pub guided: Option<Guided>,
    pub phrases: Option<Arc<PhraseSystem>>,
    /// What joins networks to the phrase system.
    pub hybrid: Option<Arc<Hybrid>>,
    pub chosen: Option<ChosenMethod>,
}

/// The method that a build chose for `Auto`.
#[derive(Clone, Copy)]
pub struct ChosenMethod {
    pub method: Method,
    /// The number of held-out pairs on which the methods were compared, if they were.
    pub compared_on: Option<usize>,
}

impl Models {
    /// Opens a snapshot's counted pairs and its models. If an older Lichen wrote them, the folder is migrated.
    pub fn open(snapshot: &Snapshot, precision: Precision, reporter: &Reporter) -> Result<(Memory, Self)> {
        let info = &snapshot.manifest.info;
        let has_network = info.provenance().is_some();
        let read_memory = || snapshot.memory();
        let open_counts = || {
            let phrases = (!has_network || PhraseSystem::is_among(snapshot)).then(|| PhraseSystem::open(snapshot));
            (has_network.then(|| Guided::open_parts(snapshot)), phrases)
        };
        let open_network =
            || info.provenance().map(|own| TranslationModel::reopen(snapshot, NETWORK, own, precision, reporter));
        let ((memory, (stored, phrases)), model) = rayon::join(|| rayon::join(read_memory, open_counts), open_network);
        let (memory, mut is_current) = memory?;
        let stored = stored.transpose()?;
        let phrases = phrases.transpose()?.map(Arc::new);
        let guided = model.transpose()?.zip(stored).map(|(model, (gate, tables))| {
            // The stored tables are only a cache.
            let tables = tables.filter(|_| snapshot.manifest.tables_key == Some(model.tables_key()));
            is_current &= tables.is_some();
            let tables = tables.unwrap_or_else(|| model.tables_of(&memory, &snapshot.manifest.info, None));
            Guided::new(model, tables, gate.zip(info.gate))
        });
        let hybrid = Hybrid::open(snapshot, precision, reporter)?.map(Arc::new);
        let chosen = info.method.map(|method| ChosenMethod { method, compared_on: info.compared_on });
        let models = Self { guided, phrases, hybrid, chosen };
        if !is_current {
            migrate(snapshot, &memory, || models.counts(), reporter);
        }
        Ok((memory, models))
    }

    /// The files of all that was counted from the memory.
    fn counts(&self) -> Recounted {
        let parts = self
            .guided
            .iter()
            .flat_map(Guided::tables_parts)
            .chain(self.phrases.iter().flat_map(|system| system.parts()));
        Recounted { parts: parts.collect(), tables_key: self.network().map(TranslationModel::tables_key) }
    }

    /// The files that [`Models::open`] reads.
    pub fn parts(&self) -> Result<Vec<ModelPart>> {
        let mut parts = self.guided.as_ref().map_or(Ok(Vec::new()), Guided::parts)?;
        parts.extend(self.phrases.iter().flat_map(|system| system.parts()));
        parts.extend(self.hybrid.as_deref().map_or(Ok(Vec::new()), Hybrid::parts)?);
        Ok(parts)
    }

    /// A copy of the models with a layer of counts for some recent pairs. The models must have no such layer yet.
    pub fn with_recent(&self, texts: &[SentencePair]) -> Result<Self> {
        let mut models = self.clone();
        if !texts.is_empty() {
            models.guided = models.guided.map(|guided| guided.with_recent(texts));
            models.phrases = models.phrases.map(|system| system.with_recent(texts).map(Arc::new)).transpose()?;
        }
        Ok(models)
    }

    pub fn network(&self) -> Option<&TranslationModel> {
        self.guided.as_ref().map(|guided| &*guided.model)
    }

    /// The method that `Auto` stands for.
    pub fn usual_method(&self, has_memory: bool) -> Method {
        let has_base = self.network().is_some_and(|model| model.provenance.base.is_some());
        match self.chosen {
            Some(choice) => choice.method,
            None if self.hybrid.is_some() && !has_base => Method::Rerank,
            None if self.guided.is_none() => Method::Phrase,
            None if has_memory => Method::Guided,
            None => Method::Neural,
        }
    }

    /// The decoder of a method other than `Auto`, or an error that says what the engine lacks for it.
    pub fn translator(&self, options: Options, has_memory: bool) -> Result<Box<dyn Translator + '_>> {
        let neural = |origin| self.guided.as_ref().map(|guided| guided.decoder(origin, has_memory));
        let both = self.hybrid.as_deref().zip(self.phrases.as_deref());
        let hybrid = both.map(|(hybrid, system)| HybridDecoder { hybrid, system, network: self.network() });
        let can_search = |decoder: &HybridDecoder| decoder.network.is_some() || decoder.hybrid.has_joint_model();
        let found: Option<Box<dyn Translator>> = match options.method {
            Method::Neural => neural(Origin::Neural).map(|one| Box::new(one) as _),
            Method::Guided => neural(Origin::Guided).map(|one| Box::new(one) as _),
            Method::Phrase | Method::Auto => self.phrases.as_deref().map(|one| Box::new(one) as _),
            Method::Rerank => hybrid.map(|one| Box::new(one) as _),
            Method::Lattice | Method::Joint => hybrid.filter(can_search).map(|one| Box::new(one) as _),
            Method::Mbr => {
                neural(Origin::Guided).zip(hybrid).map(|(guided, hybrid)| Box::new(MbrDecoder { guided, hybrid }) as _)
            }
        };
        let problem = match found {
            None if self.phrases.is_none() => "this method needs pairs to count phrases in; add --memory or --parallel",
            None => "this method needs a network; build with --train or --base, or use --method phrase",
            _ if options.lattice.is_some() && options.method != Method::Phrase => {
                "only --method phrase makes lattices; use it, or leave out --lattice"
            }
            _ if options.length_penalty != 1.0 && options.method.needs_phrases() && options.method != Method::Mbr => {
                "the phrase decoder tunes its own word penalty; leave out --length-penalty, or use --method guided"
            }
            _ if !options.method.needs_phrases() && options.beam.unwrap_or(0).max(options.n_best) > MAX_BEAM => {
                &format!("a network's beam and list are at most {MAX_BEAM}; lower --beam or --n-best")
            }
            Some(translator) => return Ok(translator),
        };
        Err(Error::new(problem))
    }
}

/// Tells the store what it needs to know of the models' files.
pub struct ModelFiles;

impl StoredModels for ModelFiles {
    fn recount(&self, snapshot: &Snapshot, memory: &Memory, kept: usize, reporter: &Reporter) -> Result<Recounted> {
        let added = (kept > 0).then(|| memory.counted_sentences_from(kept));
        let info = &snapshot.manifest.info;
        let mut counts = Recounted::default();
        if let Some(provenance) = info.provenance() {
            let model = TranslationModel::reopen(snapshot, NETWORK, provenance, Precision::Int8, reporter)?;
            counts.tables_key = Some(model.tables_key());
            let stored = if snapshot.manifest.tables_key == counts.tables_key { open_tables(snapshot)? } else { None };
            counts.parts.extend(tables_parts(&match (stored, &added) {
                (Some(stored), Some(added)) if info.gate.is_some() => model.extended_tables(stored, added),
                (stored, _) => model.tables_of(memory, info, stored),
            }));
        }
        if PhraseSystem::is_among(snapshot) {
            counts.parts.extend(match &added {
                Some(added) => PhraseSystem::extended(snapshot, added)?,
                None => PhraseSystem::recounted(snapshot, &memory.counted_sentences(), reporter)?,
            });
        }
        Ok(counts)
    }

    fn can_recount(&self, snapshot: &Snapshot) -> bool {
        !PhraseSystem::is_imported(snapshot)
    }

    fn are_trained(&self, snapshot: &Snapshot) -> bool {
        snapshot.manifest.info.network.is_some() || Hybrid::is_trained(snapshot)
    }
}

/// A stored engine that is to learn or forget. No model is opened until one must be counted again.
pub fn open_folder(path: &Path, reporter: &Reporter) -> EngineFolder {
    EngineFolder::new(path, &ModelFiles, reporter)
}

/// Checks every file of a stored engine, and the weights of any base folder that is there. It downloads nothing.
pub fn verify_folder(path: &Path) -> Result<Info> {
    let snapshot = Snapshot::take(path)?;
    snapshot.verify()?;
    let mut networks = Hybrid::rescoring_networks(&snapshot)?;
    networks.extend(snapshot.manifest.info.provenance());
    networks.iter().filter_map(Provenance::external_base).try_for_each(lichen_hub::check_weights)?;
    Ok(snapshot.manifest.info)
}
