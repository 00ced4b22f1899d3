//! The figures of a training job, as JSON and as text.

use std::fmt;

use serde::Serialize;

use super::anomaly::AnomalyReport;
use super::{Clipping, Deployment, OnlineReport, QuantizationCost, Scores, TrainingJob, adapt_design};
use crate::Result;
use crate::data::{Split, SplitMethod};
use crate::design::registers::Outcome;
use crate::design::{ClassWeight, Design, Features, Task};
use crate::estimate;
use crate::model::{SolveResult, StreamCounter};
use crate::support::text::format_count;

/// What `train` prints. A figure that was not measured is `None`, and `null` in JSON.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TrainingReport {
    /// The core that was trained.
    pub design: DesignSummary,
    /// Whether its solver's words are wider than the job's, because those failed.
    pub widened: bool,
    /// The row counts.
    pub samples: SampleCounts,
    /// How the test rows were held out; `None` if they come from a file of their own.
    pub split: Option<SplitMethod>,
    /// How the solve ended: `converged`, `iteration-limit`, `overflow`, `precision` or `empty`.
    pub status: &'static str,
    /// The MS-RADMM iterations.
    pub iterations: u32,
    /// See [`compute_solver_error`](super::compute_solver_error).
    pub solver_error: Option<f64>,
    /// The count of test rows with a saturated output.
    pub saturated: usize,
    /// The cells that clipped.
    #[serde(flatten)]
    pub clipping: Clipping,
    /// The scores on the test rows.
    pub score: Scores,
    /// An anomaly core's threshold and rates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub anomaly: Option<AnomalyReport>,
    /// An online core's timing and updates. The solve is then the last one, over every row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub online: Option<OnlineReport>,
    /// What rounding cost an imported hidden layer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quantization: Option<QuantizationCost>,
    /// The cross-check's iterative solve.
    pub cgnh: Option<CgnhResult>,
    /// The core's cycles.
    pub cycles: CycleCounts,
    /// Ingest and solve, over the cycles of an ideal direct trainer with as many multipliers. NaN online.
    pub cycle_ratio: f64,
    /// The resources and times on the job's device.
    #[serde(flatten)]
    pub deployment: Deployment,
}

/// The sizes and cost of a core.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the fields are those of DesignOptions")]
pub struct DesignSummary {
    pub pes: usize,
    pub inputs: usize,
    /// Hidden nodes without any direct links, or external features and their intercept.
    pub hidden: usize,
    pub outputs: usize,
    pub task: Task,
    /// Hard multipliers.
    pub multipliers: usize,
    pub preconditioner_rank: usize,
    pub features: Features,
    pub direct_links: bool,
    pub hidden_shift: u32,
    pub class_weight: ClassWeight,
    pub ridge: f64,
    pub tolerance: f64,
    pub input_bits: u32,
    pub feature_bits: u32,
    pub matrix_bits: u32,
    pub state_bits: u32,
    /// Estimated for an ECP5.
    pub luts: u64,
}

/// The row count of each split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct SampleCounts {
    /// Training rows.
    pub train: usize,
    /// Test rows.
    pub test: usize,
}

/// The result of CGNH's solve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct CgnhResult {
    /// Its iterations.
    pub iterations: usize,
    /// Whether it met its tolerance.
    pub converged: bool,
}

/// Cycles for streams that never pause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct CycleCounts {
    /// From the first input beat until a solve can start.
    pub ingest: u64,
    /// From there until the weights are ready.
    pub solve: u64,
    /// For all the test rows.
    pub predict: u64,
}

impl DesignSummary {
    /// The sizes of a design.
    pub(crate) fn new(design: &Design) -> Self {
        let spec = design.spec();
        Self {
            pes: spec.pes,
            inputs: spec.inputs,
            hidden: spec.count_hidden_nodes(),
            outputs: spec.outputs,
            task: spec.task,
            multipliers: design.count_multipliers(),
            preconditioner_rank: spec.preconditioner_rank,
            features: spec.features,
            direct_links: spec.direct_links,
            hidden_shift: spec.hidden_shift,
            class_weight: if spec.balances_classes { ClassWeight::Balanced } else { ClassWeight::None },
            ridge: spec.ridge,
            tolerance: spec.tolerance,
            input_bits: spec.input_bits,
            feature_bits: spec.feature_bits,
            matrix_bits: spec.matrix_bits,
            state_bits: spec.state_bits,
            luts: estimate::estimate_luts(design),
        }
    }
}

impl TrainingReport {
    /// The figures that are known before any test row is seen.
    pub(super) fn new(job: &TrainingJob, design: &Design, solve_result: &SolveResult) -> Result<Self> {
        let [train, test] = [Split::Train, Split::Test].map(|split| job.data.get_row_count(split));
        let cycles = CycleCounts {
            ingest: StreamCounter::count_split_cycles(design, &job.data, Split::Train)?,
            solve: solve_result.cycles.get_total(),
            predict: StreamCounter::count_split_cycles(design, &job.data, Split::Test)?,
        };
        let train_cycles =
            (solve_result.outcome == Outcome::Converged).then_some(cycles.ingest + cycles.solve);
        Ok(Self {
            deployment: Deployment::new(
                &adapt_design(design, &job.options, job.device),
                job.device,
                train_cycles,
            ),
            design: DesignSummary::new(design),
            widened: *design != job.design,
            samples: SampleCounts { train, test },
            split: job.data.split_method(),
            status: match solve_result.outcome {
                Outcome::Converged => "converged",
                Outcome::IterationLimit => "iteration-limit",
                Outcome::Overflow => "overflow",
                Outcome::Precision => "precision",
                Outcome::Empty | Outcome::None | Outcome::Aborted => "empty",
            },
            iterations: solve_result.iterations,
            solver_error: None,
            saturated: 0,
            clipping: Clipping::default(),
            score: Scores::new(job.data.schema()),
            anomaly: None,
            online: None,
            quantization: job.quantization,
            cgnh: None,
            cycle_ratio: (cycles.ingest + cycles.solve) as f64 / design.compute_ideal_cycles(train),
            cycles,
        })
    }
}

impl fmt::Display for DesignSummary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { pes, hidden, feature_bits, preconditioner_rank, multipliers, .. } = self;
        let kind = if self.features != Features::External { "hidden nodes" } else { "features" };
        write!(out, "core: {}, {hidden} {kind} of {feature_bits} bits, ", format_count(*pes, "PE"))?;
        if self.direct_links {
            write!(out, "direct links of {} bits, ", self.input_bits)?;
        }
        if self.class_weight == ClassWeight::Balanced {
            write!(out, "class weights, ")?;
        }
        match self.task == Task::Anomaly {
            true => write!(out, "anomaly scores")?,
            false => write!(out, "preconditioner rank {preconditioner_rank}")?,
        }
        write!(out, "; {}", format_count(*multipliers, "multiplier"))
    }
}

impl fmt::Display for TrainingReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.score)?;
        self.anomaly.iter().try_for_each(|anomaly| write!(out, "{anomaly}"))?;
        self.online.iter().try_for_each(|online| write!(out, "{online}"))?;
        writeln!(out, "{}\n{}{}", self.deployment, self.clipping, self.design)?;
        if self.widened {
            let DesignSummary { matrix_bits, state_bits, .. } = self.design;
            writeln!(
                out,
                "  this data needed wider words: --matrix-bits {matrix_bits} --state-bits {state_bits}"
            )?;
        }
        if let Some(QuantizationCost { original, quantized }) = self.quantization {
            let [original, quantized] =
                [original, quantized].map(|score| Scores::format_score(self.score.metric, score));
            writeln!(
                out,
                "imported layer: rounding its weights takes the float64 score from {original} to {quantized}"
            )?;
        }
        write!(out, "solve: {}", self.status)?;
        if self.design.task != Task::Anomaly {
            write!(out, " after {} iterations", self.iterations)?;
        }
        if let Some(error) = self.solver_error {
            write!(out, ", solver error {error:.1e}")?;
        }
        let Scores { metric, fixed, float64, cgnh, .. } = self.score;
        let is_unconverged = self.cgnh.is_some_and(|run| !run.converged);
        let scores = [("fixed point", fixed), ("float64", float64), ("CGNH", cgnh)]
            .into_iter()
            .filter_map(|(name, score)| Some(format!("{name} {}", Scores::format_score(metric, score?))));
        let scores = scores.collect::<Vec<_>>().join(", ");
        if !scores.is_empty() {
            write!(out, "\ncross-check: {scores}{}", if is_unconverged { " (not converged)" } else { "" })?;
        }
        if self.online.is_some() {
            return Ok(());
        }
        let CycleCounts { ingest, solve, predict } = self.cycles;
        write!(out, "\ncycles: {ingest} to ingest, {solve} to solve, {predict} to predict")
    }
}
