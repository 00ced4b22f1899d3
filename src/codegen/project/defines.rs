//! The constants of the C header, all taken from the design and its register description.

use std::fmt::Display;

use super::Timing;
use crate::design::registers::{
    self, Command, Config, Event, MapEntry, Outcome, Register, RegisterKind, Status,
};
use crate::design::widths::{self, get_index_bits};
use crate::design::{Bus, CALIBRATION_RANK, Design, MAX_SCORE, SolveSettings};
use crate::formats::checkpoint;
use crate::model::RawScale;

/// The entries of those registers, commands or flags that a core of `$design` has.
macro_rules! list_entries {
    ($list:ident, $design:expr) => {
        $list::list_present($design).into_iter().map($list::entry).collect::<Vec<_>>()
    };
}
pub(super) use list_entries;

pub(super) struct Define {
    pub name: String,
    pub value: String,
    pub description: &'static str,
}

pub(super) struct Section {
    pub title: &'static str,
    pub defines: Vec<Define>,
}

fn make_define(name: impl Into<String>, value: impl Display, meaning: &'static str) -> Define {
    Define { name: name.into(), value: value.to_string(), description: meaning }
}

fn format_hex(word: u32) -> String {
    format!("{word:#04x}u")
}

fn make_section(title: &'static str, prefix: &str, entries: Vec<MapEntry>, value: fn(u32) -> u32) -> Section {
    let line = |entry: MapEntry| {
        make_define(format!("{prefix}_{}", entry.name), format_hex(value(entry.number)), entry.description)
    };
    Section { title, defines: entries.into_iter().map(line).collect() }
}

/// The width of an input as the host sends it.
pub(super) fn get_sent_bits(design: &Design) -> u32 {
    if design.spec().raw_inputs { widths::STREAM_BITS } else { design.spec().input_bits }
}

pub(super) fn list_sections(design: &Design, has_data: bool) -> Vec<Section> {
    let address = |number| Register::ALL[number as usize].get_address();
    let mask = |bit: u32| 1u32 << bit;
    let mut sections = vec![
        Section { title: "Sizes.", defines: define_sizes(design, has_data) },
        make_section(
            "Byte addresses of the registers.",
            "REGISTER",
            list_entries!(Register, design),
            address,
        ),
        make_section("Commands.", "COMMAND", list_entries!(Command, design), |code| code),
        make_section("Masks of the status flags.", "STATUS", list_entries!(Status, design), mask),
        make_section("Outcomes of a solve.", "OUTCOME", list_entries!(Outcome, design), |code| code),
        make_section("Masks of the events.", "EVENT", list_entries!(Event, design), mask),
        make_section("Masks of the configuration flags.", "CONFIG", list_entries!(Config, design), mask),
        Section { title: "Fields and limits of the registers.", defines: define_fields(design) },
        Section { title: "Word formats.", defines: define_formats(design) },
        Section { title: "Cycles, for timeouts.", defines: define_timeouts(design) },
        Section {
            title: "Checkpoints. A name that ends in AT is a byte offset.",
            defines: define_checkpoint_format(),
        },
    ];
    sections.extend(
        design
            .spec()
            .raw_inputs
            .then(|| Section { title: "The raw inputs' table.", defines: define_raw_scale_format() }),
    );
    sections.extend(
        design.is_anomaly_detector().then(|| Section { title: "Anomaly scores.", defines: define_scores() }),
    );
    sections
}

fn define_scores() -> Vec<Define> {
    vec![
        make_define("SCORE_FRACTION", widths::SCORE_FRACTION, "Fraction bits of a score and of THRESHOLD."),
        make_define(
            "NO_THRESHOLD",
            format_hex(MAX_SCORE as u32 - 1),
            "The threshold that only a clipped sample exceeds.",
        ),
        make_define("CALIBRATION_RANK", CALIBRATION_RANK, "The rank of the score that calibration selects."),
        make_define(
            "MAX_CALIBRATION",
            format_hex((1 << registers::COUNTDOWN_BITS) - 1),
            "The maximum of CALIBRATION.",
        ),
    ]
}

fn define_sizes(design: &Design, has_data: bool) -> Vec<Define> {
    let (spec, classifies) = (design.spec(), usize::from(design.is_classifier()));
    vec![
        make_define("INPUTS", spec.inputs, "Inputs of a sample."),
        make_define("ROW_INPUTS", spec.row_inputs, "Inputs of a row. Without a window, a row is a sample."),
        make_define(
            "TARGET_WORDS",
            design.schedule().target_word_count,
            "Words that follow them in training.",
        ),
        make_define(
            "HAS_WINDOW",
            u8::from(design.has_window()),
            "1 if the core forms its samples from several rows.",
        ),
        make_define("TARGET_LAGS", spec.window.target_lags, "Earlier rows whose targets are inputs."),
        make_define("ONLINE", u8::from(design.is_online()), "1 if the core updates its weights by itself."),
        make_define(
            "DETECTS_ANOMALIES",
            u8::from(design.is_anomaly_detector()),
            "1 if a result is a score and a flag.",
        ),
        make_define(
            "FEATURES",
            spec.nodes,
            "Direct links and hidden nodes, or external features and their intercept.",
        ),
        make_define("OUTPUTS", spec.outputs, "Classes or targets."),
        make_define("CLASSIFIES", classifies, "1 for classes."),
        make_define("RAW_INPUTS", u8::from(spec.raw_inputs), "1 if the core scales its inputs itself."),
        make_define("WISHBONE", u8::from(spec.bus == Bus::Wishbone), "1 for Wishbone, 0 for AXI4-Lite."),
        make_define("HAS_DATA", u8::from(has_data), "1 if the driver knows the data's scaling and names."),
        make_define(
            "SAMPLE_WORDS",
            spec.row_inputs + design.schedule().target_word_count,
            "Words of a training sample, or of a row.",
        ),
        make_define("RESULT_WORDS", design.count_result_words(), "Words of a result."),
        make_define("SUM_WORDS", design.count_sum_words(), "Words in a transfer of the sums."),
        make_define("WEIGHT_WORDS", spec.nodes * spec.outputs, "Words in a transfer of the weights."),
        make_define(
            "MAX_SAMPLES",
            format!("{}u", design.get_max_samples()),
            "The maximum samples that the sums hold.",
        ),
    ]
}

fn define_fields(design: &Design) -> Vec<Define> {
    let minimum = SolveSettings::get_minimum(design);
    let outcome_mask = ((1 << get_index_bits(Outcome::ALL.len())) - 1) << registers::OUTCOME_SHIFT;
    let mut defines = vec![
        make_define("OUTCOME_SHIFT", registers::OUTCOME_SHIFT, "The outcome's lowest bit in STATUS."),
        make_define("OUTCOME_MASK", format_hex(outcome_mask), "The outcome's bits in STATUS."),
        make_define("ARGUMENT_SHIFT", registers::ARGUMENT_SHIFT, "The argument's lowest bit in COMMAND."),
        make_define("MAX_FORGET_SHIFT", registers::MAX_FORGET_SHIFT, "The largest argument of FORGET."),
        make_define("SAMPLE_LAST", format_hex(1 << registers::SAMPLE_LAST_BIT), "TLAST in SAMPLE."),
        make_define(
            "CHECKSUM_ROTATION",
            registers::CHECKSUM_ROTATION,
            "The left rotation in RESULT_CHECKSUM.",
        ),
        make_define("RIDGE_FRACTION", widths::RIDGE_FRACTION, "Fraction bits of RIDGE."),
        make_define("TOLERANCE_FRACTION", widths::TOLERANCE_FRACTION, "Fraction bits of TOLERANCE."),
        make_define("LEAST_RIDGE", format_hex(minimum.ridge), "The minimum RIDGE that the core solves with."),
        make_define(
            "LEAST_TOLERANCE",
            format_hex(minimum.tolerance),
            "The minimum TOLERANCE that it solves with.",
        ),
    ];
    defines.extend(Register::list_present(design).into_iter().filter_map(|register| {
        let name = register.entry().name;
        match register.get_kind(design) {
            RegisterKind::Constant(value) => Some(make_define(
                format!("EXPECTED_{name}"),
                format_hex(value),
                "The register's constant value.",
            )),
            RegisterKind::Setting { bits, locked: true, .. } => Some(make_define(
                format!("MAX_{name}"),
                format_hex(u32::MAX >> (32 - bits)),
                "Its maximum value.",
            )),
            _ => None,
        }
    }));
    defines
}

fn define_formats(design: &Design) -> Vec<Define> {
    let widths = design.widths();
    vec![
        make_define("SENT_BITS", get_sent_bits(design), "Width of an input as it is sent."),
        make_define(
            "INPUT_FRACTION",
            widths.input_fraction,
            "Fraction bits of a scaled input, whose range is -4 to 4.",
        ),
        make_define("FEATURE_FRACTION", widths.feature_fraction, "Fraction bits of a feature."),
        make_define("TARGET_FRACTION", widths.target_fraction, "Fraction bits of a target."),
        make_define("GRAM_FRACTION", widths.gram_fraction, "Fraction bits of a sum of G."),
        make_define("CROSS_FRACTION", widths.cross_fraction, "Fraction bits of a sum of C."),
        make_define("OUTPUT_FRACTION", widths::OUTPUT_FRACTION, "Fraction bits of an output."),
        make_define("WEIGHT_BITS", design.spec().state_bits, "Width of a weight."),
        make_define("WEIGHT_FRACTION", widths.weight_fraction, "Fraction bits of a weight."),
    ]
}

fn define_timeouts(design: &Design) -> Vec<Define> {
    let timing = Timing::new(design);
    let window_cycles =
        if design.has_window() { design.get_window_schedule().count_decision_cycles() } else { 0 };
    vec![
        make_define(
            "WAIT_CYCLES",
            timing.wait,
            "More than any wait for a word or for the samples in flight.",
        ),
        make_define("EVENT_CYCLES", 2, "From an event until EVENTS shows it."),
        make_define(
            "SCALE_CYCLES",
            design.schedule().scale_latency,
            "From an input word until its CLIPPED event.",
        ),
        make_define("WINDOW_CYCLES", window_cycles, "From a row's last word until its NO_SAMPLE event."),
        make_define(
            "SLOWDOWN",
            timing.slowdown,
            "The most that samples can multiply the cycles of a routine by.",
        ),
        make_define(
            "UPDATE_CYCLES",
            timing.max_update_overhead,
            "An upper bound of an update without its solve.",
        ),
        make_define("FORGET_CYCLES", timing.forget[1], "The longest FORGET."),
        make_define(
            "SOLVE_SETUP_CYCLES",
            timing.max_solve.setup,
            "An upper bound of a solve without its iterations.",
        ),
        make_define("SOLVE_STEP_CYCLES", timing.max_solve.iteration, "An upper bound of one iteration."),
        make_define("WARM_STEPS", 0, "The iterations that REFINE adds to SOLVE."),
    ]
}

fn define_checkpoint_format() -> Vec<Define> {
    let offset = |(index, (name, meaning))| make_define(format!("CHECKPOINT_{name}_AT"), 4 * index, meaning);
    let rest = [
        make_define(
            "CHECKPOINT_WORDS_AT",
            4 * checkpoint::HEADER.len(),
            "The sums, the weights, then a CRC-32.",
        ),
        make_define("CHECKPOINT_MAGIC", format_hex(checkpoint::MAGIC), "The value of the first field."),
        make_define(
            "CHECKPOINT_VERSION",
            checkpoint::VERSION,
            "The version that the driver reads and writes.",
        ),
    ];
    checkpoint::HEADER.into_iter().enumerate().map(offset).chain(rest).collect()
}

fn define_raw_scale_format() -> Vec<Define> {
    let lowest_bit = |mantissa, shift| RawScale { offset: 0, mantissa, shift }.to_register().trailing_zeros();
    vec![
        make_define(
            "RAW_MANTISSA_AT",
            lowest_bit(1, 0),
            "The mantissa's lowest bit. The offset lies below it.",
        ),
        make_define("RAW_MANTISSA_BITS", widths::GAIN_BITS, "The mantissa's width."),
        make_define("RAW_SHIFT_AT", lowest_bit(0, 1), "The shift's lowest bit."),
        make_define("RAW_MAX_SHIFT", RawScale::from_register(u32::MAX).shift, "The largest shift."),
        make_define("RAW_HEADROOM", RawScale::HEADROOM, "The gain is the mantissa times 2^(this - shift)."),
        make_define(
            "RAW_UNITY",
            format_hex(RawScale::UNITY.to_register()),
            "The entry that passes a word through.",
        ),
    ]
}
