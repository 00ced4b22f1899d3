//! Chooses the sizes that the user left unset, so that the core and its serial bridge fit a board.

use itertools::{Itertools, iproduct};

use crate::design::{Design, DesignOptions, Device, Family, Resources};
use crate::estimate;

/// A board's top module without its core, as Yosys maps it to an iCE40. A flip-flop with no LUT counts as one.
const BRIDGE_RESOURCES: Resources = Resources { luts: 604, ffs: 331, multipliers: 0, block_rams: 2 };
/// Above this share of the LUTs or flip-flops, routing is slow and may miss the clock.
const MAX_LOGIC_SHARE: f64 = 0.6;
/// Above this share, the placer may find no position for a carry chain.
const MAX_PLACEABLE_SHARE: f64 = 0.96;
/// With nearly all block RAMs in use, the placer converges slowly.
const MAX_BLOCK_RAM_SHARE: f64 = 0.85;
/// The serial line limits the sample rate, so more PEs would mostly lengthen place and route.
const PE_COUNTS: [usize; 6] = [8, 6, 4, 3, 2, 1];
const HIDDEN_COUNTS: [usize; 8] = [96, 64, 48, 32, 24, 16, 12, 8];

/// Returns the resources of `design`, with its serial bridge if it has a board.
pub(super) fn estimate_with_bridge(design: &Design, device: Device) -> Resources {
    let core = estimate::estimate_resources(design, device);
    let bridge = design.spec().board.as_ref().map_or_default(|_| BRIDGE_RESOURCES);
    Resources {
        luts: core.luts + bridge.luts,
        ffs: core.ffs + bridge.ffs,
        block_rams: core.block_rams + bridge.block_rams,
        ..core
    }
}

/// Returns whether `design` fits `device` with room for routing.
pub(super) fn has_routing_margin(design: &Design, device: Device) -> bool {
    let used = estimate_with_bridge(design, device);
    let add_margin = |count: u64, max_share: f64| (count as f64 / max_share).ceil() as u64;
    device.fits(&Resources {
        luts: add_margin(used.luts, MAX_LOGIC_SHARE),
        ffs: add_margin(used.ffs, MAX_LOGIC_SHARE),
        block_rams: add_margin(used.block_rams, MAX_BLOCK_RAM_SHARE),
        ..used
    })
}

/// Returns the variants of `design` with `hidden` nodes that `options` allow, the preferred one first.
fn list_variants(
    design: &Design,
    options: &DesignOptions,
    device: Device,
    hidden: Option<usize>,
) -> Vec<Design> {
    let is_ice40 = device.get_family() == Family::Ice40;
    let variants =
        iproduct!([false, true], [false, true], PE_COUNTS).map(|(compact, saves_block_rams, pes)| {
            let DesignOptions { preconditioner_rank, iteration_limit, matrix_bits, state_bits, .. } =
                *options;
            DesignOptions {
                pes: options.pes.or(Some(pes.min(design.spec().nodes))),
                compact: options.compact.or(Some(compact)),
                distributed_ram: options.distributed_ram.or(Some(saves_block_rams && !is_ice40)),
                spram: options.spram.or(Some(saves_block_rams && is_ice40)),
                hidden,
                // The defaults of these follow the feature count.
                preconditioner_rank,
                iteration_limit,
                matrix_bits,
                state_bits,
                ..design.to_options()
            }
        });
    let variants = variants
        .unique_by(|options| (options.pes, options.compact, options.distributed_ram, options.spram))
        .collect_vec();
    let narrowest =
        variants.last().filter(|_| is_ice40).map(|smallest| narrow_words(smallest.clone(), options));
    variants.into_iter().chain(narrowest).filter_map(|options| Design::new(&options).ok()).collect()
}

/// Returns `variant` with words that fit the UP5K's 16-bit multipliers and SPRAMs, where `options` leave them unset.
fn narrow_words(variant: DesignOptions, options: &DesignOptions) -> DesignOptions {
    let limit = |given: Option<u32>, current: Option<u32>, max_bits: u32| {
        given.or(current.map(|bits| bits.min(max_bits)))
    };
    DesignOptions {
        matrix_bits: options.matrix_bits.or(Some(16)),
        state_bits: options.state_bits.or(Some(21)),
        input_bits: limit(options.input_bits, variant.input_bits, 8),
        // Yosys builds narrower products from LUTs, which makes the core larger.
        feature_bits: options.feature_bits.or(Some(6)),
        sample_bits: limit(options.sample_bits, variant.sample_bits, 17),
        ..variant
    }
}

/// Returns `design` with the most hidden nodes, and then the most PEs, that leave room for routing on its board.
/// Failing that, it returns the most nodes that fit, or else the smallest core. What `options` set stays.
pub(crate) fn fit_board(design: Design, options: &DesignOptions) -> Design {
    let Some(device) = design.spec().board.as_ref().map(|board| board.get_device()) else { return design };
    let max_hidden = design.to_options().hidden;
    let is_hidden_fixed = options.hidden.is_some() || design.spec().layer.is_some();
    let lower_counts =
        HIDDEN_COUNTS.map(Some).into_iter().filter(|&count| !is_hidden_fixed && count < max_hidden);
    let sizes = [max_hidden].into_iter().chain(lower_counts);
    let sizes = sizes.map(|hidden| list_variants(&design, options, device, hidden)).collect_vec();

    let count_luts = |variant: &&Design| estimate_with_bridge(variant, device).luts;
    let fits = |variant: &&Design| {
        let used = estimate_with_bridge(variant, device);
        device.fits(&used) && used.luts as f64 <= MAX_PLACEABLE_SHARE * device.get_capacity().luts as f64
    };
    // Memories in LUTs and the compact scalar unit lower the clock, so fewer nodes are preferred to them.
    let is_plain = |variant: &&Design| !variant.spec().distributed_ram && !variant.spec().compact;
    let mut routable = sizes.iter().flatten().filter(|variant| has_routing_margin(variant, device));
    let chosen = (routable.clone().find(is_plain).or_else(|| routable.next()))
        .or_else(|| sizes.iter().find_map(|variants| variants.iter().filter(fits).min_by_key(count_luts)))
        .or_else(|| sizes.iter().flatten().min_by_key(count_luts));
    chosen.cloned().unwrap_or(design)
}
