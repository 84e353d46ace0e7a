//! Writes each target's first inputs into `corpus/`, from the repository's fixtures and from small models made here.

use std::fs;
use std::path::Path;

use lichen_core::{Graph, Vocabulary, Word};
use lichen_fuzz::Outline;
use lichen_neural::arc_scorer::{self, ArcScorer};
use lichen_neural::classifier::{Architecture, Branching, Classifier, LabelledText};
use lichen_neural::joint::JointModel;
use lichen_neural::lm::{self, Activation, NeuralModel, OutputLayer};
use lichen_neural::mixer::{Mixer, Observations};
use lichen_neural::tagger::{self, TaggedSentence, Tagger};
use lichen_neural::{ModelFile, Size};
use lichen_symbolic::transducer::Joint;
use serde_json::json;

const SIZE: Size = Size { layers: 1, hidden: 6, embedding: 5 };
const WORDS: [&str; 4] = ["the", "cat", "the", "cat"];

fn main() {
    catalogues();
    messages();
    checkpoints();
    seed("arpa", fixture("cli/tests/moses/lm.arpa"));
    seed(
        "arpa",
        "\\data\\\nngram 1=3\nngram 2=2\nngram 3=1\n\\1-grams:\n-1 <s> -0.5\n-1 a -0.2\n-1 </s>\n\
         \\2-grams:\n-0.4 <s> a -0.1\n-0.3 a </s>\n\\3-grams:\n-0.1 <s> a </s>\n\\end\\\n",
    );
    stored_models();
    networks();
    transducers();
}

fn fixture(path: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates").join(path)).unwrap()
}

fn seed(target: &str, bytes: impl AsRef<[u8]>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(format!("seed-{:08x}", crc32fast::hash(bytes.as_ref()))), bytes).unwrap();
}

fn seed_outline(file: &ModelFile) {
    seed("model_files", serde_json::to_vec(&Outline::of(file.kind(), &file.to_bytes())).unwrap());
}

fn catalogues() {
    for name in ["compiled.po", "big.mo", "little.mo"] {
        seed("po", fixture(&format!("formats/tests/fixtures/{name}")));
    }
    let entries = "#, c-format\n#| msgid \"old\"\nmsgctxt \"menu\"\nmsgid \"Open %s\"\nmsgstr \"\"\n\n\
                   msgid \"file\"\nmsgid_plural \"files\"\nmsgstr[0] \"\\101\"\nmsgstr[1] \"\"\n\n#~ msgid \"gone\"\n";
    seed("po", entries);
    for charset in ["UTF-8", "ISO-8859-1", "SHIFT_JIS", "BIG5", "GBK"] {
        let rule = "Plural-Forms: nplurals=3; plural=n%10==1 && n!=11 ? 0 : n<5 ? 1 : 2;";
        let header = format!("msgid \"\"\nmsgstr \"Content-Type: text/plain; charset={charset}\\n\"\n\"{rule}\\n\"\n");
        seed("po", header + entries);
    }
}

fn messages() {
    seed("icu", "{name} has {n, plural, offset:1 =0 {no cats} one {# cat} other {# cats}} on {day, date, short}.");
    seed("icu", "{who, select, her {She's {n, selectordinal, one {#st} other {#th}}} other {It''s '{'<b>%s</b>'}'}}");
}

fn checkpoints() {
    for model in ["marian", "marian-separate"] {
        seed("pickle", fixture(&format!("neural/tests/fixtures/{model}/pytorch_model.bin")));
    }
    seed("pickle", fixture("neural/tests/fixtures/nllb/pytorch_model-00001-of-00002.bin"));
    for class in ["Float", "Half", "BFloat16"] {
        // A dictionary with a matrix of two rows and three columns, and with its transpose.
        let parts: [&[u8]; 5] = [
            b"\x80\x02}(U\x01actorch._utils\n_rebuild_tensor_v2\nq\x00((U\x07storagectorch\n",
            class.as_bytes(),
            b"Storage\nU\x010U\x03cpuK\x18tQq\x01K\x00K\x02K\x03\x86K\x03K\x01\x86tR",
            b"U\x01bh\x00(h\x01K\x01K\x03K\x02\x86K\x01K\x03\x86tR",
            b"u.",
        ];
        seed("pickle", parts.concat());
    }
}

fn stored_models() {
    let stored = |path: &str| fixture(&format!("cli/tests/engines/format-1-{path}"));
    for path in ["imported/models/0.lm", "learned/models/0.lm", "phrases/models/1.lm", "models/automaton"] {
        seed("model_files", stored(path));
    }
    for path in
        ["models/automaton", "trained/models/network/rnn.safetensors", "trained/models/network/joiner.safetensors"]
    {
        seed_outline(&ModelFile::read(&stored(path)).unwrap());
    }
}

fn networks() {
    let words = WORDS.map(Into::into).to_vec();
    let tagged = [TaggedSentence { words: words.clone(), tags: WORDS.map(String::from).into() }];
    for kind in [tagger::Kind::Window, tagger::Kind::Recurrent, tagger::Kind::Bidirectional] {
        seed_outline(&Tagger::new(kind.into(), SIZE, "upos", &tagged, None, 0).to_file());
    }
    let labelled = ["yes", "no"].map(|label| LabelledText { words: words.clone(), label: label.to_owned() });
    for design in [Architecture::Bidirectional, Architecture::Rationales(0.5), Architecture::Tree(Branching::Learned)] {
        seed_outline(&Classifier::new(SIZE, design, &labelled, None, 0).to_file());
    }
    let Size { layers, hidden, embedding } = SIZE;
    for (kind, output) in [(lm::Kind::FeedForward, OutputLayer::Softmax), (lm::Kind::Lstm, OutputLayer::Hierarchical)] {
        let shape = lm::Shape { kind, order: 3, activation: Activation::Tanh, layers, hidden, embedding, output };
        let mut vocabulary = Vocabulary::default();
        vocabulary.add("cat");
        seed_outline(&NeuralModel::new(shape, vocabulary, vec![0, 2, 1, 7], None, 0).to_file());
    }
    let seen = Observations { log_probs: vec![vec![-1.0, -2.0]], features: vec![vec![0.5; 3]] };
    seed_outline(&Mixer::new(&seen, 0).to_file());
    seed_outline(&JointModel::new(&[], 0).to_file());
}

fn transducers() {
    let shape = arc_scorer::Shape { size: SIZE, symbols: 2, units: 3 };
    seed_outline(&ModelFile::new("weigher", &shape).with_weights("", &ArcScorer::new(shape, 0).weights));

    let units = serde_json::from_value(json!([[[0], [1]], [[0, 1], [2]], [[1], []]])).unwrap();
    let joint = Joint::count(units, [&[0, 2, 0][..], &[1, 0]].into_iter(), 3).unwrap();
    seed_outline(&ModelFile::new("joint transducer", &joint));

    let mut graph = Graph { states: 2, transitions: Vec::new(), finals: vec![(1, 0.0)] };
    graph.connect(0, 1, &[Word(0)], &[Word(1), Word(1)], -1.0);
    graph.connect(1, 0, &[Word(1)], &[], -1.0);
    seed_outline(&ModelFile::new("general transducer", &graph));
}
