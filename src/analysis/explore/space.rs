//! The search space. An option that the user set is not searched.

use itertools::Itertools;

use super::Candidate;
use crate::Result;
use crate::data::{Dataset, Split};
use crate::design::widths::{MULTIPLIER_BITS, get_counter_bits};
use crate::design::{Activation, Design, DesignOptions, Device, Features, Resources};
use crate::estimate::estimate_resources;
use crate::microcode::Program;
use crate::model::count_ingest_cycles;
use crate::support::error::ExploreError;
use crate::training::{Deployment, adapt_design, resolve_design};

const NODE_COUNTS: [usize; 12] = [8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512];
const RIDGES: [f64; 5] = [1e-1, 1e-2, 1e-3, 3e-4, 1e-4];
/// A rectifier has one gain, since its table's scale follows the gain.
const GAINS: [(Activation, &[f64]); 3] = [
    (Activation::Tanh, &[0.5, 0.75, 1.0, 1.5, 2.5, 4.0]),
    (Activation::Sigmoid, &[1.5, 3.0]),
    (Activation::Relu, &[1.5]),
];
/// The columns of G that a PE may own.
const BLOCK_COUNTS: [usize; 16] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256, 512, 1024];
/// The minimum ratio of estimated to actual LUTs.
const MIN_ESTIMATE_RATIO: f64 = 0.85;
/// The widths of an input and of a feature, widest first.
const SAMPLE_WIDTHS: [(u32, u32); 3] = [(10, 8), (10, 5), (6, 5)];

/// Options that a part of the search keeps fixed, and the sizes and ridges that it tries where those are unset.
pub(super) struct Family {
    pub fixed: DesignOptions,
    pub node_counts: &'static [usize],
    pub ridges: Vec<f64>,
}

impl Family {
    pub fn new(fixed: DesignOptions) -> Self {
        Self { fixed, node_counts: &NODE_COUNTS, ridges: RIDGES.to_vec() }
    }
}

pub(super) struct SearchSpace {
    /// The user's options and the family's, with the data's shape.
    fixed: DesignOptions,
    node_counts: &'static [usize],
    ridges: Vec<f64>,
    /// The capacity of the sums where it is not searched: the default, or more for a large file.
    sample_bits: u32,
    pub row_count: usize,
    device: Device,
}

fn remove_duplicates<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

pub(super) fn to_milliseconds(cycles: u64, device: Device) -> f64 {
    cycles as f64 / (1e3 * device.get_typical_mhz())
}

impl SearchSpace {
    pub fn new(data: &Dataset, family: Family, device: Device) -> Result<Self> {
        let Family { fixed, node_counts, ridges } = family;
        let DesignOptions { inputs, outputs, task, sample_bits, .. } = fixed;
        let shape = DesignOptions { inputs, outputs, task, sample_bits, ..Default::default() };
        let default_design = resolve_design(data, &shape)?;
        let DesignOptions { inputs, outputs, task, .. } = default_design.to_options();
        let fixed = data.schema().window().apply_to(DesignOptions { inputs, outputs, task, ..fixed });
        Ok(Self {
            fixed,
            node_counts,
            ridges,
            sample_bits: default_design.spec().sample_bits,
            row_count: data.get_row_count(Split::Train),
            device,
        })
    }

    pub fn fixes_iteration_limit(&self) -> bool {
        self.fixed.iteration_limit.is_some()
    }

    /// `choice`, overridden by the user's options.
    fn apply_fixed_options(&self, choice: DesignOptions) -> DesignOptions {
        self.fixed.clone().or(choice)
    }

    /// The design for a choice. The defaults are one PE and the default widths.
    pub fn create_design(&self, choice: &DesignOptions) -> Result<Design> {
        let sample_bits = Some(self.sample_bits);
        let defaults = DesignOptions { pes: Some(1), sample_bits, ..Default::default() };
        Design::new(&self.apply_fixed_options(choice.clone()).or(defaults))
    }

    fn has_layer(&self) -> bool {
        self.fixed.features != Some(Features::External)
    }

    /// The activations and gains.
    pub fn list_layers(&self) -> Vec<DesignOptions> {
        if self.fixed.layer.is_some() {
            return vec![self.fixed.clone()];
        }
        let is_allowed = |activation| self.fixed.activation.is_none_or(|fixed| fixed == activation);
        let layers = GAINS.into_iter().filter(|&(activation, _)| is_allowed(activation));
        let layers = layers.flat_map(|(activation, gains)| gains.iter().map(move |&gain| (activation, gain)));
        remove_duplicates(layers.map(|layer| {
            let (activation, gain) = self.has_layer().then_some(layer).unzip();
            self.apply_fixed_options(DesignOptions { activation, gain, ..Default::default() })
        }))
    }

    /// The sizes and ridges for which some design fits, cheapest first. There is at least one.
    pub fn list_shapes(&self) -> Result<Vec<DesignOptions>> {
        let shape = |size, ridge| {
            let hidden = self.has_layer().then_some(size);
            self.apply_fixed_options(DesignOptions { hidden, ridge: Some(ridge), ..Default::default() })
        };
        let pairs = self.node_counts.iter().cartesian_product(&self.ridges);
        let mut shapes = remove_duplicates(pairs.map(|(&size, &ridge)| shape(size, ridge)));
        let cheapest = shapes[0].clone();
        shapes.retain(|shape| self.list_formats(shape).iter().any(|format| self.has_fitting_array(format)));
        if !shapes.is_empty() {
            return Ok(shapes);
        }
        let smallest =
            self.list_formats(&cheapest).pop().map_or_else(|| self.create_design(&cheapest), Ok)?;
        Err(ExploreError::NoDesignFits {
            device: self.device.get_name(),
            shortages: self.device.list_shortages(&self.estimate_with_margin(&smallest)),
        }
        .into())
    }

    /// The designs for a layer, size and ridge, from the default widths to the narrowest.
    pub fn list_formats(&self, network: &DesignOptions) -> Vec<Design> {
        let create_format = |(input_bits, feature_bits), matrix_bits, sample_bits| {
            let input_bits = self.has_layer().then_some(input_bits);
            let feature_bits = Some(feature_bits);
            let widths =
                DesignOptions { input_bits, feature_bits, matrix_bits, sample_bits, ..Default::default() };
            self.create_design(&network.clone().or(widths)).ok()
        };
        // Where the default matrix is wider than a multiplier, a narrower one saves three passes of four.
        let create_formats = |widths, sample_bits| {
            [None, Some(MULTIPLIER_BITS)].map(|matrix_bits| create_format(widths, matrix_bits, sample_bits))
        };
        let mut formats =
            Vec::from_iter(SAMPLE_WIDTHS.iter().flat_map(|&widths| create_formats(widths, None)).flatten());
        // A core with a small capacity cannot continue learning, so it is used only if nothing else fits.
        if formats.last().is_some_and(|narrowest| !self.has_fitting_array(narrowest)) {
            let [.., narrowest] = SAMPLE_WIDTHS;
            let sample_bits = get_counter_bits(2 * self.row_count).max(8).min(self.sample_bits);
            formats.extend(create_formats(narrowest, Some(sample_bits)).into_iter().flatten());
        }
        remove_duplicates(formats)
    }

    fn has_fitting_array(&self, format: &Design) -> bool {
        // The smallest array is the most likely to fit.
        self.list_arrays(format).next_back().is_some()
    }

    /// A design for each PE count that fits, largest first.
    pub fn list_arrays(&self, format: &Design) -> impl DoubleEndedIterator<Item = Design> + use<'_> {
        // `format` may have been adapted for another PE count.
        let options = DesignOptions {
            distributed_ram: self.fixed.distributed_ram,
            spram: self.fixed.spram,
            ..format.to_options()
        };
        let pe_counts = remove_duplicates(
            BLOCK_COUNTS.map(|blocks| self.fixed.pes.unwrap_or(format.spec().nodes.div_ceil(blocks))),
        );
        let designs = pe_counts
            .into_iter()
            .filter_map(move |pes| Design::new(&DesignOptions { pes: Some(pes), ..options.clone() }).ok());
        designs.map(|design| adapt_design(&design, &self.fixed, self.device)).filter(|design| {
            self.device.fits(&self.estimate_with_margin(design)) && Deployment::has_board_margin(design)
        })
    }

    fn estimate_with_margin(&self, design: &Design) -> Resources {
        let estimate = estimate_resources(design, self.device);
        Resources { luts: (estimate.luts as f64 / MIN_ESTIMATE_RATIO) as u64, ..estimate }
    }

    pub fn create_candidate(&self, design: Design, score: f64, iterations: u32, cycles: u64) -> Candidate {
        let (milliseconds, estimate) =
            (to_milliseconds(cycles, self.device), estimate_resources(&design, self.device));
        Candidate { design, score, iterations, cycles, milliseconds, estimate }
    }

    /// Extrapolates a candidate from the score and iterations of a design with the same word widths.
    pub fn extrapolate_candidate(&self, design: Design, score: f64, iterations: u32) -> Candidate {
        let solve_cycles = Program::new(&design).estimate_solve_timing().count_cycles(iterations);
        let cycles = count_ingest_cycles(&design, self.row_count as u64) + solve_cycles;
        self.create_candidate(design, score, iterations, cycles)
    }
}
