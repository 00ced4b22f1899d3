//! The top module, which sets the parameters of all the others.

use askama::Template;
use itertools::Itertools;

use super::Rom;
use crate::design::registers::{self, MapEntry};
use crate::design::widths::get_index_bits;
use crate::design::{Design, Schedule, Spec, TableShape};
use crate::microcode::encoding::FieldWidths;
use crate::microcode::timing::get_source_stage;
use crate::microcode::{Layout, Program, Routine};
use crate::model::OnlineTiming;

#[derive(Template)]
#[template(path = "rtl/top.v", escape = "none")]
pub(super) struct Top<'a> {
    design: &'a Design,
    spec: &'a Spec,
    schedule: &'a Schedule,
    layout: &'a Layout,
    name: &'a str,
    fields: FieldWidths,
    online_timing: OnlineTiming,
    table: Option<TableShape>,
    parameters: Vec<(&'static str, usize)>,
    entries: Vec<(String, usize)>,
    sequencer_word_bits: u32,
    scalar_word_bits: u32,
}

/// Returns a signal for each flag up to the last that is present, the most significant first.
fn join_flags(flags: Vec<MapEntry>, present_mask: u32, prefix: &str) -> String {
    let signals = flags.iter().take(present_mask.ilog2() as usize + 1).rev();
    let signals = signals.map(|flag| format!("{prefix}{}", flag.name.to_lowercase())).collect_vec();
    signals.chunks(4).map(|line| line.join(", ")).join(",\n                           ")
}

/// Returns the entries of a raw inputs' table as literals, the last one first.
fn join_entries(entries: &[u32]) -> String {
    let literals = entries.iter().rev().map(|entry| format!("29'h{:08x}", entry % (1 << 29))).collect_vec();
    literals.chunks(6).map(|line| line.join(", ")).join(",\n                          ")
}

impl<'a> Top<'a> {
    pub fn new(program: &'a Program, roms: &[Rom]) -> Self {
        let (layout, fields) = (&program.layout, program.get_field_widths());
        let design = layout.get_design();
        let (spec, widths, schedule) = (design.spec(), design.widths(), design.schedule());
        let sizes = [
            ("INPUTS", spec.inputs),
            ("NODES", spec.nodes),
            ("OUTPUTS", spec.outputs),
            ("CLASSIFIES", design.is_classifier().into()),
            ("TARGET_WORDS", schedule.target_word_count),
            ("ONLINE", design.is_online().into()),
            ("PES", spec.pes),
            ("PRECONDITIONER_RANK", spec.preconditioner_rank),
            ("BLOCKS", schedule.block_count),
            ("SOLVER_STRIDE", layout.solver_stride),
            ("BATCH_SIZE", schedule.batch_size),
            ("PASSES", schedule.multiplier_passes),
            ("DISTRIBUTED_RAM", spec.distributed_ram.into()),
            ("COMPACT", spec.compact.into()),
            ("TAPS", schedule.tap_count),
            ("CHUNKS", schedule.chunk_count),
            ("HIDDEN_CYCLES", spec.nodes * schedule.node_cycles),
            // A memory of a few words is padded, so that it uses every address bit.
            ("MEMORY_DEPTH", layout.depth.max((1 << (fields.array_address - 1)) + 1)),
            ("SUM_STAGE", get_source_stage(design)),
        ];
        let bit_widths = [
            ("INPUT_BITS", spec.input_bits),
            ("FEATURE_BITS", widths.feature),
            ("OPERAND_BITS", widths.operand),
            ("WEIGHT_BITS", spec.state_bits),
            ("WORD_BITS", widths.word),
            ("SCALAR_BITS", widths.scalar),
            ("SAMPLE_BITS", spec.sample_bits),
            ("WORD_INDEX_BITS", get_index_bits(spec.inputs + schedule.target_word_count)),
            ("CHUNK_BITS", get_index_bits(schedule.chunk_count)),
            ("OUTPUT_BITS", get_index_bits(spec.outputs)),
            ("PE_INDEX_BITS", get_index_bits(spec.pes)),
            ("BLOCK_BITS", get_index_bits(schedule.block_count)),
            ("INDEX_BITS", fields.index),
            ("ADDRESS_BITS", fields.array_address),
            ("VECTOR_ADDRESS_BITS", fields.vector_address),
            ("PROGRAM_ADDRESS_BITS", fields.program_address),
        ];
        // The sequencer itself jumps to the abort routine, which is at address 0.
        let commands = Routine::ALL
            .into_iter()
            .filter(|&routine| routine != Routine::Abort && routine.is_present(design));
        Self {
            design,
            spec,
            schedule,
            layout,
            name: &spec.name,
            fields,
            online_timing: OnlineTiming::new(program),
            table: spec.has_hidden_layer().then(|| TableShape::new(design)),
            parameters: sizes
                .into_iter()
                .chain(bit_widths.map(|(name, bits)| (name, bits as usize)))
                .collect(),
            entries: commands
                .map(|routine| (routine.get_label().to_uppercase(), program.get_entry(routine)))
                .collect(),
            sequencer_word_bits: roms[0].width,
            scalar_word_bits: roms[1].width,
        }
    }
}
