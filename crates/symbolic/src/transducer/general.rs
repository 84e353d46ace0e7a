//! A transducer of any shape, such as another toolkit wrote. The algorithms are rustfst's, in the tropical semiring.

use lichen_core::{Edge, Graph, Transition, Trellis, Word};
use rustfst::algorithms::compose::ComposeFst;
use rustfst::algorithms::tr_compares::ILabelCompare;
use rustfst::algorithms::{ShortestPathConfig, connect, shortest_path_with_config, top_sort, tr_sort};
use rustfst::fst_properties::FstProperties;
use rustfst::prelude::{CoreFst, ExpandedFst, MutableFst, Semiring, Tr, TropicalWeight, Trs, VectorFst};
use serde::{Deserialize, Serialize};

type Fst = VectorFst<TropicalWeight>;

/// A loop that reads nothing gives an input endless paths, of which the best so many are kept.
const PATHS_OF_LOOPS: usize = 2000;

/// How many of a stored transducer's states may be without any transition or final weight. Each takes memory.
const MOST_UNUSED_STATES: usize = 1 << 16;

const SOUND: &str = "every state is in range, and the arcs are sorted";

/// A weighted transducer of any shape, with its arcs sorted for composition.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Graph", into = "Graph")]
pub struct General(Fst);

/// A symbol's label in rustfst, where 0 is epsilon.
fn label(symbol: Option<Word>) -> u32 {
    symbol.map_or(0, |symbol| symbol.0 + 1)
}

fn fst_of<'a>(states: u32, transitions: impl Iterator<Item = &'a Transition>) -> Fst {
    let mut fst = Fst::new();
    fst.add_states(states.max(1) as usize);
    fst.set_start(0).expect(SOUND);
    for &Transition { from, to, symbols: [read, written], score } in transitions {
        fst.add_tr(from, Tr::new(label(read), label(written), -score, to)).expect(SOUND);
    }
    fst
}

/// Numbers the states so that every arc leads to a later one, if that can be done.
fn sort(fst: &mut Fst) -> bool {
    top_sort(fst).expect(SOUND);
    !fst.properties().contains(FstProperties::CYCLIC)
}

fn graph_of(fst: &Fst) -> Graph {
    let mut graph = Graph { states: fst.num_states() as u32, ..Graph::default() };
    for from in 0..graph.states {
        graph.transitions.extend(fst.get_trs(from).expect(SOUND).trs().iter().map(|arc| {
            let symbols = [arc.ilabel, arc.olabel].map(|label| label.checked_sub(1).map(Word));
            Transition { from, to: arc.nextstate, symbols, score: -arc.weight.value() }
        }));
        graph.finals.extend(fst.final_weight(from).expect(SOUND).map(|cost| (from, -cost.value())));
    }
    graph
}

impl TryFrom<Graph> for General {
    type Error = &'static str;

    /// For a graph from a file, of which nothing is trusted.
    fn try_from(graph: Graph) -> Result<Self, Self::Error> {
        let Graph { states, transitions, finals } = &graph;
        // rustfst gives the highest label a meaning of its own.
        let is_symbol = |symbol: &Word| symbol.0 < u32::MAX - 1;
        let fits = |one: &Transition| {
            one.from.max(one.to) < *states && !one.score.is_nan() && one.symbols.iter().flatten().all(is_symbol)
        };
        let is_sound = *states as usize <= 2 * transitions.len() + finals.len() + MOST_UNUSED_STATES
            && transitions.iter().all(fits)
            && finals.iter().all(|(state, score)| state < states && !score.is_nan());
        is_sound.then_some(graph).and_then(Self::new).ok_or("its parts disagree")
    }
}

impl From<General> for Graph {
    fn from(general: General) -> Self {
        graph_of(&general.0)
    }
}

impl General {
    /// Prepares a graph for use. Returns `None` if a path might gain without end, by a loop that reads nothing.
    pub fn new(graph: Graph) -> Option<Self> {
        let idle = || graph.transitions.iter().filter(|one| one.symbols[0].is_none());
        if !idle().all(|one| one.score <= 0.0) && !sort(&mut fst_of(graph.states, idle())) {
            return None;
        }
        let mut fst = fst_of(graph.states, graph.transitions.iter());
        graph.finals.iter().for_each(|&(state, score)| fst.set_final(state, -score).expect(SOUND));
        tr_sort(&mut fst, ILabelCompare {});
        Some(Self(fst))
    }

    /// Composes the transducer with `input`. Where a loop gives endless paths, only the best are kept.
    pub fn unroll(&self, input: &[Word]) -> Trellis {
        let labels: Vec<u32> = input.iter().map(|&symbol| label(Some(symbol))).collect();
        let string: Fst = rustfst::utils::acceptor(&labels, TropicalWeight::one());
        let composed = ComposeFst::<_, Fst, Fst, _, _, _, _, _>::new_auto(&string, &self.0);
        let mut paths: Fst = composed.and_then(|lazy| lazy.compute()).expect(SOUND);
        connect(&mut paths).expect(SOUND);
        if paths.num_states() > 0 && !sort(&mut paths) {
            let best = ShortestPathConfig::default().with_nshortest(PATHS_OF_LOOPS);
            paths = shortest_path_with_config(&paths, best).expect(SOUND);
            sort(&mut paths);
        }
        let Graph { states, transitions, finals } = graph_of(&paths);
        let last = states.max(1);
        let endings = finals.into_iter().map(|(from, score)| Transition { from, to: last, symbols: [None; 2], score });
        let mut trellis = Trellis { nodes: last as usize + 1, ..Trellis::default() };
        for (label, Transition { from, to, symbols, score }) in (0..).zip(transitions.into_iter().chain(endings)) {
            trellis.edges.push(Edge { from, to, label, score });
            trellis.labels.push(Vec::from_iter(symbols[1]));
        }
        trellis.edges.sort_by_key(|edge| edge.from);
        trellis
    }
}
