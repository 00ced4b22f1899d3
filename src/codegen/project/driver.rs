//! The output directory's `sw/`: the C header, the driver and an example.

use askama::Template;

use super::defines::{Section, list_sections};
use super::example::{format_pair, render_example};
use super::file::{GeneratedFile, NOTICE};
use crate::data::Schema;
use crate::design::Design;
use crate::model::{AffineScale, Scaling};

/// The placeholder for the core's name in the sources.
const PREFIX: &str = "relm_";

/// The sources that are the same for every core but for its name.
const STATIC_SOURCES: [(&str, &str); 8] = [
    ("sw/relm_driver.h", include_str!("../../../templates/sw/driver.h")),
    ("sw/relm_private.h", include_str!("../../../templates/sw/private.h")),
    ("sw/relm_driver.c", include_str!("../../../templates/sw/driver.c")),
    ("sw/relm_samples.c", include_str!("../../../templates/sw/samples.c")),
    ("sw/relm_scaling.c", include_str!("../../../templates/sw/scaling.c")),
    ("sw/relm_checkpoint.c", include_str!("../../../templates/sw/checkpoint.c")),
    ("sw/example/relm_sim.h", include_str!("../../../sim/bridge.h")),
    ("sw/example/relm_sim.cpp", include_str!("../../../sim/bridge.cpp")),
];

#[derive(Template)]
#[template(path = "sw/registers.h", escape = "none")]
struct Registers {
    sections: Vec<Section>,
}

#[derive(Template)]
#[template(path = "sw/data.c", escape = "none")]
struct Data<'a> {
    name: &'a str,
    line_fields: Vec<String>,
    /// Replaces the lines where `double` has 32 bits.
    lines_crc: u32,
    other_fields: Vec<String>,
    input_names: Vec<String>,
}

pub(super) fn generate_files(design: &Design, schema: Option<&Schema>) -> Vec<GeneratedFile> {
    let name = &design.spec().name;
    let apply_name = |text: &str| text.replace(PREFIX, &format!("{name}_"));
    let registers = Registers { sections: list_sections(design, schema.is_some()) }.to_string();
    let example = render_example(design, schema);
    let rendered = [("sw/relm_registers.h", &*registers), ("sw/example/main.c", &*example)];
    let sources = STATIC_SOURCES.into_iter().chain(rendered).map(|(path, text)| (path, apply_name(text)));
    // Only this file holds the user's text, and is not searched for the prefix.
    let data = schema.map(|schema| ("sw/relm_data.c", Data::new(design, schema).to_string()));
    let file = |(path, text): (&str, String)| {
        GeneratedFile::new(apply_name(path), format!("/* {NOTICE} */\n{}\n", text.trim_end()))
    };
    sources.chain(data).map(file).collect()
}

impl<'a> Data<'a> {
    fn new(design: &'a Design, schema: &Schema) -> Self {
        let scaling = Scaling::new(design, schema);
        let lines =
            |lines: &[AffineScale]| lines.iter().map(|line| format_pair(line.offset, line.gain)).collect();
        let strings = |texts: &[String]| texts.iter().map(|text| format_string(text)).collect();
        let table = scaling.table.iter().map(|entry| format!("{:#010x}u", entry.to_register())).collect();
        let labels = if design.is_classifier() { strings(schema.classes()) } else { Vec::new() };
        let line_values =
            scaling.row_inputs.iter().chain(&scaling.targets).flat_map(|line| [line.offset, line.gain]);
        Self {
            name: &design.spec().name,
            line_fields: format_fields([
                ("inputs", lines(&scaling.row_inputs)),
                ("targets", lines(&scaling.targets)),
            ]),
            lines_crc: crc32fast::hash(&line_values.flat_map(f64::to_le_bytes).collect::<Vec<_>>()),
            other_fields: format_fields([("labels", labels), ("table", table)]),
            input_names: if scaling.row_inputs.is_empty() {
                vec!["NULL".to_owned()]
            } else {
                strings(&schema.list_row_input_names())
            },
        }
    }
}

/// A C designated initializer for each array that is not empty.
fn format_fields(arrays: [(&str, Vec<String>); 2]) -> Vec<String> {
    let format_field = |(name, items): (&str, Vec<String>)| {
        (!items.is_empty())
            .then(|| format!("    .{name} = {{\n        {},\n    }},", items.join(",\n        ")))
    };
    arrays.into_iter().filter_map(format_field).collect()
}

/// A C literal with the text's UTF-8 bytes. A question mark could start a trigraph.
fn format_string(text: &str) -> String {
    let escape_byte = |byte: u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape_byte).collect::<String>())
}
