//! Draws named points, with a logarithmic scale across.

use super::curve::ticks;
use super::{GREEN, LETTER, picture, text};

const PANEL: [f64; 2] = [560.0, 280.0];
const MARGIN: [f64; 2] = [70.0, 35.0];
/// The height of a label, in pixels.
const HEIGHT: f64 = 15.0;

/// Draws named points, each an x on a logarithmic scale and a y. `across` and `up` are the labels of the axes.
pub fn scatter(points: &[(String, [f64; 2])], across: &str, up: &str) -> String {
    let values =
        |axis: usize| points.iter().map(move |point| if axis == 0 { point.1[0].max(1e-3).log10() } else { point.1[1] });
    let [[least, most], [low, high]] =
        [0, 1].map(|axis| [f64::min, f64::max].map(|pick| values(axis).fold(f64::NAN, pick)));
    let powers = least.floor() as i32..=most.floor() as i32 + 1;
    let levels = ticks((low - 0.5).max(0.0), high + 0.5);
    let x = |power: f64| {
        MARGIN[0] + PANEL[0] * (power - f64::from(*powers.start())) / f64::from(powers.end() - powers.start())
    };
    let y =
        |value: f64| MARGIN[1] + PANEL[1] * (1.0 - (value - levels[0].0) / (levels[levels.len() - 1].0 - levels[0].0));
    let bottom = MARGIN[1] + PANEL[1];
    let mut parts = Vec::new();
    let mut labels = Vec::<[f64; 3]>::new();
    for (value, label) in &levels {
        parts.push(format!(r##"<path d="M{} {:.1}h{}" stroke="#ddd"/>"##, MARGIN[0], y(*value), PANEL[0]));
        parts.push(text([MARGIN[0] - 8.0, y(*value) + 5.0], "end", label));
    }
    for power in powers.clone() {
        parts.push(format!(r##"<path d="M{:.1} {}v{}" stroke="#ddd"/>"##, x(power.into()), MARGIN[1], PANEL[1]));
        parts.push(text([x(power.into()), bottom + 20.0], "middle", &10f64.powi(power).to_string()));
    }
    let mut places: Vec<_> =
        points.iter().zip(values(0).zip(values(1))).map(|(point, (a, b))| (&point.0, x(a), y(b))).collect();
    places.sort_by(|a, b| a.2.total_cmp(&b.2));
    for (name, x, y) in places {
        let left = x + 9.0;
        let right = x + 9.0 + (LETTER * name.len()) as f64;
        let above = labels.iter().filter(|other| other[0] < right && left < other[1]);
        let line = above.map(|other| other[2] + HEIGHT).fold(y + 5.0, f64::max);
        labels.push([left, right, line]);
        parts.extend([
            format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="5" fill="{GREEN}"/>"#),
            text([left, line], "start", name),
        ]);
    }
    parts.extend([
        text([MARGIN[0] + PANEL[0] / 2.0, bottom + 42.0], "middle", across),
        text([MARGIN[0] - 8.0, 18.0], "end", up),
    ]);
    picture([(PANEL[0] + 2.0 * MARGIN[0]) as usize, bottom as usize + 55], &parts)
}
