//! Draws an automaton's busiest states in a ring.

use std::f64::consts::TAU;

use super::{GREEN, escaped, picture, text};
use crate::fst::{Edge, StateDiagram};

const RADIUS: f64 = 52.0;
const LONGEST_WORD: usize = 12;

type Point = [f64; 2];

fn moved(from: Point, angle: f64, distance: f64) -> Point {
    [from[0] + distance * angle.cos(), from[1] + distance * angle.sin()]
}

fn bearing(from: Point, to: Point) -> f64 {
    (to[1] - from[1]).atan2(to[0] - from[0])
}

/// The point at `t` on a cubic Bézier curve.
fn along(curve: [Point; 4], t: f64) -> Point {
    let shares = [(1.0 - t).powi(3), 3.0 * t * (1.0 - t).powi(2), 3.0 * t * t * (1.0 - t), t.powi(3)];
    [0, 1].map(|axis| curve.iter().zip(shares).map(|(point, share)| point[axis] * share).sum())
}

/// The first of the spots at which a label covers least of the boxes, each given by its middle and its half sizes.
fn clearest(spots: &[Point], half: Point, taken: &[[Point; 2]]) -> Point {
    let covered = |spot: &Point| -> f64 {
        let overlap = |[middle, other]: &[Point; 2], axis: usize| {
            (half[axis] + other[axis] - (spot[axis] - middle[axis]).abs()).max(0.0)
        };
        taken.iter().map(|one| overlap(one, 0) * overlap(one, 1)).sum()
    };
    *spots.iter().min_by(|a, b| covered(a).total_cmp(&covered(b))).expect("a spot")
}

fn shortened(word: &str) -> String {
    if word.chars().count() > LONGEST_WORD {
        word.chars().take(LONGEST_WORD - 1).chain(['…']).collect()
    } else {
        word.to_owned()
    }
}

/// Draws an automaton's states in a ring, with the arcs between them.
pub fn states(diagram: &StateDiagram) -> String {
    let count = diagram.states.len();
    let ring = if count == 1 { 0.0 } else { (30.0 * count as f64).max(150.0) };
    let middle = [ring + 230.0, ring + 160.0];
    let angle = |at: usize| TAU * (0.5 + at as f64 / count as f64);
    let centre = |at: usize| moved(middle, angle(at), ring);
    let head = r#"refX="10" refY="5" markerWidth="10" markerHeight="10" markerUnits="userSpaceOnUse" orient="auto""#;
    let mut parts = vec![format!(r#"<marker id="head" {head}><path d="M0 0L10 5L0 10z" fill="{GREEN}"/></marker>"#)];
    let mut labels = Vec::new();
    let mut taken = Vec::from_iter((0..count).map(|at| [centre(at), [0.8 * RADIUS; 2]]));
    for Edge { from, to, word, probability } in &diagram.edges {
        let a = centre(*from);
        let b = centre(*to);
        let (curve, spots) = if from == to {
            let side = |turn: f64| [RADIUS, RADIUS + 60.0].map(|distance| moved(a, angle(*from) + turn, distance));
            let [start, first] = side(-0.35);
            let [end, second] = side(0.35);
            ([start, first, second, end], [62.0, 78.0].map(|far| moved(a, angle(*from), RADIUS + far)).to_vec())
        } else {
            // Bent to one side, so that the way back has room, and inwards, clear of any state in between.
            let inwards = if [1, count - 1].contains(&from.abs_diff(*to)) { 0.0 } else { 0.3 };
            let halfway = [0, 1].map(|axis| (1.0 - inwards) * (a[axis] + b[axis]) / 2.0 + inwards * middle[axis]);
            let bend = moved(halfway, bearing(a, b) + TAU / 4.0, 28.0);
            let start = moved(a, bearing(a, bend), RADIUS);
            let end = moved(b, bearing(b, bend), RADIUS);
            let curve = [start, bend, bend, end];
            (curve, [0.3, 0.2, 0.5, 0.14, 0.7, 0.09, 0.8].map(|t| along(curve, t)).to_vec())
        };
        let [start, first, second, end] = curve.map(|[x, y]| format!("{x:.1} {y:.1}"));
        let style = format!(
            r#"fill="none" stroke="{GREEN}" stroke-opacity="0.6" stroke-width="{:.1}""#,
            0.7 + 4.0 * probability
        );
        parts.push(format!(r#"<path d="M{start}C{first} {second} {end}" {style} marker-end="url(#head)"/>"#));
        let label = format!("{} {:.0}%", shortened(word), 100.0 * probability);
        let half = [3.6 * label.chars().count() as f64, 7.0];
        let spot = clearest(&spots, half, &taken);
        taken.push([spot, half]);
        labels.push(text([spot[0], spot[1] + 4.0], "middle", &label));
    }
    // Twice, the first time as a white rim that keeps them clear of the lines.
    for rim in [r#" stroke="white" stroke-width="4""#, ""] {
        parts.push(format!(r#"<g font-size="12"{rim}>{}</g>"#, labels.concat()));
    }
    for (at, state) in diagram.states.iter().enumerate() {
        let [x, y] = centre(at);
        let fill = if state.is_start { "#f6e7b4" } else { "#e8f0ea" };
        for radius in [RADIUS, RADIUS - 4.0].into_iter().take(1 + usize::from(state.is_final)) {
            parts.push(format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}" fill="{fill}" stroke="{GREEN}"/>"#));
        }
        parts
            .push(format!(r#"<g font-weight="bold">{}</g>"#, text([x, y - 24.0], "middle", &state.number.to_string())));
        let words = state
            .words
            .iter()
            .zip([-6.0, 10.0, 26.0])
            .map(|(word, down)| text([x, y + down], "middle", &shortened(word)));
        parts.push(format!(
            r#"<g font-size="13"><title>{}</title>{}</g>"#,
            escaped(&state.words.join(" ")),
            words.collect::<String>()
        ));
    }
    let bottom = 2.0 * middle[1];
    let key = [
        "A state shows the words that lead to it. The start is yellow, and sentences end in a double ring.",
        &diagram.caption,
    ];
    let lines = key.into_iter().zip([0.0, 18.0]).map(|(line, down)| text([middle[0], bottom + down], "middle", line));
    parts.push(format!(r#"<g font-size="10">{}</g>"#, lines.collect::<String>()));
    picture([2 * middle[0] as usize, bottom as usize + 30], &parts)
}
