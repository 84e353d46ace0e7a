//! A training's learning curve, as a picture or as a table.

use std::path::Path;

use lichen_formats::svg::{self, Series};
use lichen_neural::training::Validation;

/// How a curve in CSV begins. Its last column is named after the dev set's metric.
pub const CURVE_HEADER: &str = "epochs,seconds,training loss,";

/// The contents of the curve's file, which is CSV if `path` is named so, and otherwise SVG.
pub(super) fn written(path: &Path, validations: &[Validation], metric: &str) -> String {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv")) {
        let row = |Validation { epochs, seconds, loss, dev }: &Validation| {
            format!("{epochs:.4},{seconds:.2},{loss:.5},{}\n", dev.map_or(String::new(), |dev| format!("{dev:.5}")))
        };
        return format!("{CURVE_HEADER}dev {metric}\n{}", String::from_iter(validations.iter().map(row)));
    }
    let points = |value: fn(&Validation) -> Option<f64>| {
        validations.iter().filter_map(|one| Some([one.epochs, value(one)?])).collect()
    };
    let dev = Series { title: format!("dev {metric}"), points: points(|one| one.dev) };
    let mut series = vec![Series { title: "training loss".into(), points: points(|one| Some(one.loss)) }];
    series.extend((!dev.points.is_empty()).then_some(dev));
    svg::curves(&series, "epochs")
}
