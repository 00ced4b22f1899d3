//! `relm-hw synth`.

use std::io::{IsTerminal, stderr};
use std::num::NonZeroU16;
use std::path::PathBuf;

use clap::Args;

use super::args::{SharedArgs, impl_args};
use super::console::{create_progress_bar, print_to_stderr};
use crate::Result;
use crate::design::{Board, Device, Spec};
use crate::eda::synth::{SynthesisOptions, run_synthesis};
use crate::training::TrainingResult;

const EXAMPLES: &str = "\
Examples:
  relm-hw synth --device ecp5-85k --pes 8 --data train.csv    resources, clock and the job's time
  relm-hw synth --config build/design.toml --no-route         resources only
  relm-hw synth --device xc7 --inputs 36 --outputs 6 --json

RELM_YOSYS and RELM_NEXTPNR name the programs to use instead of those on PATH.";

/// Synthesize with Yosys, and place and route with nextpnr where it can
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Synth {
    #[command(flatten)]
    shared: SharedArgs,
    /// The FPGA (default: the board's, or ecp5-85k)
    #[arg(long, help_heading = "Synthesis")]
    device: Option<Device>,
    #[command(flatten)]
    settings: SynthesisOptions,
}

impl_args! {
    #[command(next_help_heading = "Synthesis")]
    SynthesisOptions {
        /// `--device` depends on the design's board.
        #[arg(skip)]
        device: Device,
        /// `--speed-grade` is one of the design flags.
        #[arg(skip)]
        speed_grade: Option<u8>,
        /// Stop after packing: resources, but no clock
        #[arg(long)]
        no_route: bool,
        /// Target clock; to miss a stated one is a failure (default: aim at 125, or 24 on iCE40)
        #[arg(long, value_name = "MHZ", allow_negative_numbers = true)]
        freq: Option<f64>,
        /// Seed of the first placement
        #[arg(long, value_name = "S", default_value_t)]
        placer_seed: u16,
        /// Place with up to this many seeds, until one reaches the target (default: 3 with --freq, else 1)
        #[arg(long, value_name = "N")]
        tries: Option<NonZeroU16>,
        /// Keep the Verilog, scripts, netlist and logs in this new or empty directory
        #[arg(long, value_name = "DIR")]
        keep: Option<PathBuf>,
        /// Synthesize even if the estimate shows that the core does not fit
        #[arg(long)]
        force: bool,
    }
}

impl Synth {
    pub fn run(self) -> Result<()> {
        let (SharedArgs { console, request }, mut settings) = (self.shared, self.settings);
        let plan = request.resolve_job_with_progress(&mut create_progress_bar())?;
        let Spec { board, speed_grade, .. } = plan.design.spec();
        let board =
            board.as_ref().filter(|board| self.device.is_none_or(|device| device == board.get_device()));
        settings.device = board.map(Board::get_device).or(self.device).unwrap_or_default();
        settings.speed_grade = board.map_or(*speed_grade, |board| board.get_speed_grade(*speed_grade));
        settings.check_feasible(&plan.get_final_design(None, settings.device))?;
        console.print_hints(&plan.hints);
        if let Some(job) = &plan.job {
            console.print_data_summary(job);
        }
        let training =
            plan.job.as_ref().map(|job| job.train_fixed_point(&mut create_progress_bar())).transpose()?;
        training.as_ref().map(TrainingResult::check_success).transpose()?;
        let design = plan.get_final_design(training.as_ref(), settings.device);

        // A stage can take many minutes, so each gets a line even where no bar is drawn.
        let (mut bar, mut stage) = (create_progress_bar(), "");
        let mut report = run_synthesis(&design, &settings, &mut move |progress| {
            if progress.stage != stage && !stderr().is_terminal() {
                print_to_stderr(format_args!("{} ...", progress.stage));
            }
            stage = progress.stage;
            bar(progress);
        })?;
        if let Some(training) = training {
            report = report.with_cycles(training.report.cycles);
        }
        settings.check_report(&design, &report).and(console.print_result(&report))
    }
}
