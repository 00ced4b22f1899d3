//! The output directory's `python/`: scikit-learn estimators over the C driver.

use askama::Template;
use serde_json::{Value, json};

use super::file::{GeneratedFile, NOTICE};
use crate::data::Schema;
use crate::design::registers::{ADDRESS_BITS, MAX_FORGET_SHIFT, Register};
use crate::design::widths::{RIDGE_FRACTION, SCORE_FRACTION, TOLERANCE_FRACTION};
use crate::design::{Design, SolveSettings};

/// Pairs of a file name and its text, from `templates/python/$directory`.
macro_rules! include_sources {
    ($directory:literal: $($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../../templates/python/", $directory, $name)))),*]
    };
}

/// They are the same for every core, so the linters check what users get. Only `design.json` holds the user's text.
const MODULES: &[(&str, &str)] = include_sources!("relm_driver/":
    "__init__.py", "_arrays.py", "_design.py", "_driver.py", "_errors.py", "_estimator.py", "_labels.py",
    "_library.py", "_link.py", "_requests.py", "_scaling.py", "_tasks.py", "_transports.py");
const C_SOURCES: &[(&str, &str)] = include_sources!("": "binding.c", "simulation.c");

#[derive(Template)]
#[template(path = "python/python.mk", escape = "none")]
struct MakefileFragment {
    source_crc: u32,
}

/// `project` is the rest of the output directory.
pub(super) fn generate_files(
    design: &Design,
    schema: Option<&Schema>,
    project: &[GeneratedFile],
) -> Vec<GeneratedFile> {
    let prefix = format!("{}_", design.spec().name);
    let package = format!("python/{prefix}driver");
    let mut files = Vec::from_iter(C_SOURCES.iter().map(|(name, text)| {
        let text = text.replace("relm_", &prefix);
        GeneratedFile::new(format!("python/{name}"), format!("/* {NOTICE} */\n{text}"))
    }));

    let mut hasher = crc32fast::Hasher::new();
    let is_compiled = |file: &&GeneratedFile| file.path.starts_with("rtl/") || file.path.starts_with("sw/");
    project.iter().filter(is_compiled).chain(&files).for_each(|file| hasher.update(&file.contents));
    let source_crc = hasher.finalize();

    files.extend(
        MODULES.iter().map(|(name, text)| {
            GeneratedFile::new(format!("{package}/{name}"), format!("# {NOTICE}\n{text}"))
        }),
    );
    let description = describe_design(design, schema, source_crc);
    files.extend([
        GeneratedFile::new(format!("{package}/design.json"), format!("{description:#}\n")),
        GeneratedFile::new(format!("{package}/py.typed"), ""),
        GeneratedFile::new("python/README.md", include_str!("../../../templates/python/README.md")),
        GeneratedFile::new("python/python.mk", format!("{}\n", MakefileFragment { source_crc })),
    ]);
    files
}

/// The fields of `Design` in `_design.py`.
fn describe_design(design: &Design, schema: Option<&Schema>, source_crc: u32) -> Value {
    let (spec, settings) = (design.spec(), SolveSettings::new(design));
    let to_real = |word: u32, fraction: u32| f64::from(word) / f64::from(1u32 << fraction);
    // An online core without a threshold calibrates its own.
    let anomaly = spec.anomaly.filter(|anomaly| anomaly.threshold.is_some() || !design.is_online());
    let has_scaled_window = design.has_window() && (spec.raw_inputs || spec.window.has_spectrum());
    json!({
        "task": spec.task,
        "has_data": schema.is_some(),
        "accepts_scaling": schema.is_none() && !has_scaled_window,
        "input_count": spec.row_inputs,
        "output_count": spec.outputs,
        "input_names": schema.map(Schema::list_row_input_names).unwrap_or_default(),
        "target_names": schema.map(Schema::list_target_names).unwrap_or_default(),
        "labels": schema.filter(|_| design.is_classifier()).map(Schema::classes).unwrap_or_default(),
        "max_sample_count": design.get_max_samples(),
        "max_forget_shift": MAX_FORGET_SHIFT,
        "ridge": to_real(settings.ridge, RIDGE_FRACTION),
        "tolerance": to_real(settings.tolerance, TOLERANCE_FRACTION),
        "iteration_limit": settings.iteration_limit,
        "threshold": anomaly.map(|_| to_real(Register::Threshold.get_reset_value(design), SCORE_FRACTION)),
        "is_online": design.is_online(),
        "has_window": design.has_window(),
        "leading_row_count": spec.window.count_leading_rows(),
        "stride": spec.window.stride,
        "target_lags": spec.window.target_lags,
        "horizon": spec.window.horizon,
        "baud_rate": spec.board.as_ref().map(|board| board.description().baud_rate),
        "register_bytes": 1 << ADDRESS_BITS,
        "source_crc": source_crc,
    })
}
