//! `lichen align`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use lichen_core::{Error, Reporter, Result};
use lichen_engine::BaseRequest;
use lichen_formats::{Output, pharaoh, svg};
use lichen_tools::align::{Kind, LinkCounter, Links, Symmetrization, Textbook};
use lichen_tools::{WordEncoder, align};

use crate::{between_one_and, send, send_all};

#[derive(Args)]
pub struct Arguments {
    /// Text that is split at spaces. Without TGT, each line is "source ||| target", and - is standard input
    #[arg(value_name = "SRC")]
    source: PathBuf,
    /// Its translation, line for line
    #[arg(value_name = "TGT")]
    target: Option<PathBuf>,
    /// Where to write the links [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The model to train
    #[arg(long, value_enum, default_value = "joint", ignore_case = true)]
    model: Model,
    /// How the two directions are combined
    #[arg(long, value_enum, default_value = "posterior", ignore_case = true)]
    symmetrize: Symmetrization,
    /// Cut words to so many letters, or 0 for whole words [default: by the amount of text]
    #[arg(long, value_name = "N")]
    stem: Option<usize>,
    /// A pretrained encoder, as a prior for the counts: auto, a Hugging Face id or a folder
    #[arg(long, value_name = "auto|HUB_ID|DIR")]
    base: Option<BaseRequest>,
    /// Link the words by that encoder alone, and train nothing
    #[arg(long, requires = "base", conflicts_with_all = ["model", "stem", "save", "load"])]
    base_only: bool,
    /// Train IBM Model 1 as textbooks have it, on whole words and from a uniform start, and show its likelihoods
    #[arg(long, conflicts_with_all = ["model", "stem", "base", "save", "load"])]
    model1: bool,
    /// Its iterations of EM
    #[arg(long, value_name = "N", default_value_t = 5, requires = "model1", value_parser = between_one_and(1000))]
    iterations: usize,
    /// Write its whole table of t(target|source)
    #[arg(long, value_name = "FILE", requires = "model1")]
    t_table: Option<PathBuf>,
    /// Store the trained model
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Align with a stored model, and train none
    #[arg(long, value_name = "FILE", conflicts_with_all = ["model", "stem", "save"])]
    load: Option<PathBuf>,
    /// Write the linked words, with their probabilities
    #[arg(long, value_name = "FILE")]
    lexicon: Option<PathBuf>,
    /// Draw one pair's links
    #[arg(long, value_name = "FILE.svg")]
    draw: Option<PathBuf>,
    /// The pair to draw, from 1
    #[arg(long, value_name = "N", default_value_t = 1, requires = "draw", value_parser = between_one_and(u32::MAX.into()))]
    line: usize,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Model {
    /// HMMs in both directions, trained to agree
    Joint,
    /// IBM Model 1
    Ibm1,
    /// Model 2 with a diagonal prior
    Ibm2,
    /// An HMM in each direction
    Hmm,
    /// A Bayesian HMM with fertility in each direction
    Fertility,
    /// LSTMs that learn from the joint model's links
    Recurrent,
    /// A network that learns from the sentences alone
    Aggregation,
}

impl From<Model> for align::Model {
    fn from(model: Model) -> Self {
        match model {
            Model::Joint => Self::Counted(Kind::Joint),
            Model::Ibm1 => Self::Counted(Kind::Ibm1),
            Model::Ibm2 => Self::Counted(Kind::Ibm2),
            Model::Hmm => Self::Counted(Kind::Hmm),
            Model::Fertility => Self::Counted(Kind::Fertility),
            Model::Recurrent => Self::Recurrent,
            Model::Aggregation => Self::Aggregation,
        }
    }
}

pub fn run(arguments: &Arguments, seed: u64, reporter: &Reporter) -> Result<()> {
    // The outputs are opened first, so that a wrong path costs no wait.
    let saved = Output::optional(&arguments.save)?;
    let listed = Output::optional(&arguments.lexicon)?;
    let mut drawn = Output::optional(&arguments.draw)?;
    let mut output = Output::create(arguments.output.as_deref())?;
    let table = Output::optional(&arguments.t_table)?;
    let mut corpus = align::read_corpus(&arguments.source, arguments.target.as_deref(), reporter)?;
    if drawn.is_some() && arguments.line > corpus.pairs() {
        let problem = format_args!("it ends at line {}; give --line one that it has", corpus.pairs());
        return Err(Error::in_file(&arguments.source, problem));
    }
    let loaded = arguments.load.as_deref().map(align::load).transpose()?;
    if let Some(base) = &arguments.base {
        if matches!(arguments.model, Model::Recurrent | Model::Aggregation)
            || loaded.as_ref().is_some_and(align::Aligner::is_neural)
        {
            return Err(Error::new("an encoder is a prior for counts, and not for a network; leave out --base"));
        }
        align::add_priors(&mut corpus, &WordEncoder::open(base, reporter)?, reporter);
    }
    let (aligner, textbook);
    let all_links: Box<dyn Iterator<Item = Links>> = if arguments.base_only {
        Box::new(align::links_of_priors(&corpus, arguments.symmetrize))
    } else if arguments.model1 {
        textbook = Textbook::train(&corpus, arguments.iterations, reporter);
        table.map_or(Ok(()), |file| send_all(file, textbook.table_lines().as_bytes()))?;
        Box::new(textbook.align(arguments.symmetrize))
    } else {
        aligner =
            loaded.map_or_else(|| align::train(&corpus, arguments.model.into(), arguments.stem, seed, reporter), Ok)?;
        saved.map_or(Ok(()), |saved| send_all(saved, &align::to_bytes(&aligner)))?;
        aligner.align(&corpus, arguments.symmetrize)
    };

    let mut lexicon = listed.map(|file| (file, LinkCounter::default()));
    let mut text = String::new();
    for (number, links) in all_links.enumerate() {
        lexicon.iter_mut().for_each(|(_, lexicon)| lexicon.add(corpus.pair(number), &links));
        if let Some(file) = drawn.take_if(|_| number + 1 == arguments.line) {
            let [source, target] =
                corpus.pair(number).map(|side| side.iter().map(|&word| corpus.text(word)).collect::<Vec<_>>());
            send_all(file, svg::alignment(&source, &target, &links).as_bytes())?;
        }
        text += &pharaoh::line(&links);
        if text.len() > 1 << 16 {
            send(&mut output, std::mem::take(&mut text).as_bytes())?;
        }
    }
    lexicon.map_or(Ok(()), |(file, lexicon)| {
        send_all(file, align::lexicon_lines(&lexicon.finish(None), &corpus).as_bytes())
    })?;
    send_all(output, text.as_bytes())
}
