//! Draws learning curves, a panel for each.

use super::{GREEN, picture, text};

const PANEL: [f64; 2] = [380.0, 260.0];
/// The space to the left of a panel and above it, in pixels.
const MARGIN: [f64; 2] = [70.0, 45.0];

/// The measurements that make one curve.
pub struct Series {
    /// The heading of the curve's panel.
    pub title: String,
    /// Each point's x and y, in the order in which they are joined.
    pub points: Vec<[f64; 2]>,
}

/// Round numbers that span the values, with their labels.
pub(super) fn ticks(low: f64, high: f64) -> Vec<(f64, String)> {
    let rough = ((high - low) / 5.0).max(high.abs() * 1e-4).max(1e-6);
    let power = 10f64.powf(rough.log10().floor());
    let step =
        [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|&step| step >= rough).unwrap_or(10.0 * power);
    let first = (low / step).floor() as i64;
    let decimals = (-step.log10() - 1e-9).ceil().max(0.0) as usize;
    let label = |value: f64| if value.abs() < 1e6 { format!("{value:.decimals$}") } else { format!("{value:.1e}") };
    (first..=((high / step).ceil() as i64).max(first + 1))
        .map(|at| (at as f64 * step, label(at as f64 * step)))
        .collect()
}

/// Draws each curve in a panel of its own. `across` is the label of their horizontal axes.
pub fn curves(all: &[Series], across: &str) -> String {
    let mut parts = Vec::new();
    let top = MARGIN[1];
    let bottom = MARGIN[1] + PANEL[1];
    for (panel, Series { title, points }) in all.iter().enumerate().filter(|one| !one.1.points.is_empty()) {
        let left = MARGIN[0] + panel as f64 * (PANEL[0] + MARGIN[0]);
        let extreme =
            |axis: usize, pick: fn(f64, f64) -> f64| points.iter().map(|point| point[axis]).fold(f64::NAN, pick);
        let axes = [ticks(0.0, extreme(0, f64::max)), ticks(extreme(1, f64::min), extreme(1, f64::max))];
        let along = |axis: usize, value: f64| {
            PANEL[axis] * (value - axes[axis][0].0) / (axes[axis][axes[axis].len() - 1].0 - axes[axis][0].0)
        };
        parts.extend(
            axes[0].iter().map(|(value, label)| text([left + along(0, *value), bottom + 20.0], "middle", label)),
        );
        for (y, label) in axes[1].iter().map(|(value, label)| (bottom - along(1, *value), label)) {
            parts.push(format!(r##"<path d="M{left} {y:.1}h{}" stroke="#ddd"/>"##, PANEL[0]));
            parts.push(text([left - 8.0, y + 5.0], "end", label));
        }
        let places: Vec<_> =
            points.iter().map(|point| [left + along(0, point[0]), bottom - along(1, point[1])]).collect();
        let line: String = places.iter().map(|[x, y]| format!("{x:.1},{y:.1} ")).collect();
        parts.push(format!(r#"<polyline points="{line}" fill="none" stroke="{GREEN}" stroke-width="2"/>"#));
        parts.extend(places.iter().map(|[x, y]| format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="3" fill="{GREEN}"/>"#)));
        parts.push(text([left + PANEL[0] / 2.0, top - 18.0], "middle", title));
        parts.push(text([left + PANEL[0] / 2.0, bottom + 42.0], "middle", across));
    }
    picture([(all.len() as f64 * (PANEL[0] + MARGIN[0])) as usize + 30, bottom as usize + 55], &parts)
}
