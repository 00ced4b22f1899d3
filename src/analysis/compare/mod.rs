//! Every float64 solver and the fixed-point core, side by side on one job.
//!
//! ```
//! use relm_hw::analysis::compare::{CompareOptions, Comparison};
//! use relm_hw::{data::Dataset, design::DesignOptions, training::TrainingJob};
//!
//! let options = DesignOptions { hidden: Some(16), pes: Some(4), ..Default::default() };
//! let job = TrainingJob::new(Dataset::generate_waveform(300, 100, 7), &options)?;
//! let comparison = Comparison::new(&job, &CompareOptions::default(), &mut |_| {})?;
//! comparison.check()?;
//! let get_iterations = |name| comparison.find_solver(name).map(|row| row.iterations);
//! assert!(get_iterations("ms-radmm") < get_iterations("steepest-descent"));
//! # Ok::<(), relm_hw::Error>(())
//! ```

mod backend;
mod charts;
mod page;
mod reference_runs;

mod signals;
pub(crate) mod table;
mod text;
mod trace;

use serde::Serialize;

pub use backend::{Backend, GpuInfo};

use crate::Result;
use crate::data::Split;
use crate::design::registers::Outcome;
use crate::reference::solvers::{Cost, PreconditionedMsRadmm, Shape};
use crate::support::error::TrainingError;
use crate::training::{Progress, ReferenceNetwork, TrainingJob, TrainingReport, TrainingResult};
use backend::GpuBackend;
use reference_runs::ReferenceRunner;

use signals::Signal;
use trace::{Point, Tracer};

/// The name of the core's row.
pub const CORE: &str = "fixed-point";
/// The name of the row of the same core at preconditioner rank 0. It is absent if that is the core's own rank.
pub const PLAIN_CORE: &str = "fixed-point-plain";
/// The solvers that keep H run only while M(N + 4L) is at most this.
pub const MAX_STORED_VALUE_COUNT: usize = 1 << 23;
/// The page's curves and scatter plots use at most this many test rows.
const MAX_PLOTTED_ROW_COUNT: usize = 4096;

/// The options of a comparison.
#[derive(Clone, Debug, Default)]
pub struct CompareOptions {
    /// The solver error at which the float64 solvers stop. By default, the core's tolerance.
    pub tolerance: Option<f64>,
    /// The iterations at which they stop. By default 50,000, or fewer where they are costly.
    pub iteration_limit: Option<usize>,
    /// Whether to add the GPU solvers.
    pub backend: Backend,
    /// Whether to trace every solve, and make [`Comparison::page`].
    pub page: bool,
}

/// The result of one solver.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// The solver's name, [`CORE`] or [`PLAIN_CORE`].
    pub name: &'static str,
    /// Whether it met its tolerance.
    pub converged: bool,
    /// Whether rounding error stopped it before it met its tolerance.
    pub precision_limited: bool,
    /// The iterations that it took.
    pub iterations: usize,
    /// Multiplications from H and T to the weights, by formula.
    pub multiplications: u64,
    /// The part of `multiplications` that is Cholesky factorization.
    pub factorization_multiplications: u64,
    /// Additions, likewise.
    pub additions: u64,
    /// The number of values that it stores.
    pub memory_cells: u64,
    /// Time on this computer, once G and C are summed. The core has cycles instead.
    pub seconds: Option<f64>,
    /// The cycles of a core's solve.
    pub cycles: Option<u64>,
    /// Against the closed form for the features that it saw. A core that did not converge has none.
    pub solver_error: Option<f64>,
    /// On the test rows.
    pub score: Option<f64>,
    #[serde(skip)]
    cost: Cost,
    #[serde(skip)]
    curve: Vec<Point>,
}

impl Row {
    fn new(name: &'static str, converged: bool, iterations: usize, cost: Cost) -> Self {
        let work = cost.count_work_after(iterations);
        Self {
            name,
            converged,
            precision_limited: false,
            iterations,
            multiplications: work.multiplications,
            factorization_multiplications: cost.factorization.multiplications,
            additions: work.additions,
            memory_cells: cost.memory_cells,
            seconds: None,
            cycles: None,
            solver_error: None,
            score: None,
            cost,
            curve: Vec::new(),
        }
    }

    fn from_core(
        name: &'static str,
        trained: &TrainingResult,
        cost: Cost,
        tracer: Option<&Tracer>,
    ) -> Result<Self> {
        let report = &trained.report;
        Ok(Self {
            precision_limited: trained.solve_result.outcome == Outcome::Precision,
            cycles: Some(report.cycles.solve),
            solver_error: report.solver_error,
            score: report.score.fixed,
            curve: tracer.map(|tracer| tracer.trace_core(&trained.core)).transpose()?.unwrap_or_default(),
            ..Self::new(name, trained.score.is_some(), report.iterations as usize, cost)
        })
    }
}

/// The result of `compare`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The float64 solvers, then the plain core, and last the core.
    pub solvers: Vec<Row>,
    /// The solvers that did not run, since the job is past [`MAX_STORED_VALUE_COUNT`].
    pub left_out: Vec<&'static str>,
    /// The solver error at which the float64 solvers stopped.
    pub tolerance: f64,
    /// The iterations below which the MS-RADMM paper counts its method as less work than the closed form.
    pub break_even_iterations: f64,
    /// The number of features that the core and `ms-radmm-preconditioned` eliminated.
    pub preconditioner_rank: usize,
    /// The adapter, with [`Backend::Gpu`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu: Option<GpuInfo>,
    /// The core's figures, as `train` gives them.
    pub core: TrainingReport,
    /// The report as one self-contained HTML page, if it was asked for.
    #[serde(skip)]
    pub page: Option<String>,
    #[serde(skip)]
    trained: TrainingResult,
    #[serde(skip)]
    shape: Shape,
}

impl Comparison {
    /// Runs every solver. One that does not converge is a row that says so, not an error.
    pub fn new(
        job: &TrainingJob,
        options: &CompareOptions,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Self> {
        if job.design.is_anomaly_detector() {
            return Err(TrainingError::NoTargets.into());
        }
        let spec = job.design.spec();
        let shape = Shape {
            samples: job.data.get_row_count(Split::Train),
            features: spec.nodes,
            outputs: spec.outputs,
        };
        let gpu = (options.backend == Backend::Gpu).then(|| GpuBackend::open(shape)).transpose()?;
        let trained = job.train_fixed_point(progress)?;
        let reference = ReferenceNetwork::new(&job.design, job.data.schema());
        let tracer = options.page.then(|| Tracer::new(job, &reference)).transpose()?;
        let runner = ReferenceRunner::new(job, &reference, shape, options)?;
        let (mut solvers, left_out) =
            runner.run_solvers(gpu.as_ref().map_or(&[], |gpu| &gpu.solvers), tracer.as_ref(), progress)?;

        let mut core = trained.report.clone();
        let find_row = |name| solvers.iter().find(|row| row.name == name).expect("it needs only G and C");
        (core.score.float64, core.score.cgnh) = (find_row("closed-form").score, find_row("cgnh").score);
        let [plain_cost, cost] =
            ["ms-radmm-blind", PreconditionedMsRadmm::NAME].map(|name| find_row(name).cost);
        if spec.preconditioner_rank > 0 {
            let plain = job.solve_with_rank(&trained, 0, progress)?;
            solvers.push(Row::from_core(PLAIN_CORE, &plain, plain_cost, tracer.as_ref())?);
        }
        solvers.push(Row::from_core(CORE, &trained, cost, tracer.as_ref())?);

        let mut comparison = Self {
            solvers,
            left_out,
            tolerance: runner.tolerance,
            break_even_iterations: shape.break_even_iterations(),
            preconditioner_rank: spec.preconditioner_rank,
            gpu: gpu.map(|gpu| gpu.info),
            core,
            page: None,
            trained,
            shape,
        };
        if options.page {
            progress(Progress { stage: "report", completed_count: 0, total_count: None });
            let signals = Signal::measure_all(job, &comparison.trained.core)?;
            comparison.page = Some(page::render_page(&comparison, job, &signals)?);
        }
        Ok(comparison)
    }

    /// The row with this name.
    pub fn find_solver(&self, name: &str) -> Option<&Row> {
        self.solvers.iter().find(|row| row.name == name)
    }

    /// Fails if the core does, as [`TrainingResult::check_success`] says.
    pub fn check(&self) -> Result<()> {
        self.trained.check_success()
    }

    /// The chart of solver error against iterations, as SVG. Its curves need [`CompareOptions::page`].
    pub fn render_convergence_svg(&self) -> String {
        charts::plot_error_by_iterations(self).render_svg()
    }
}
