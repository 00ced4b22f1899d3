//! `relm-hw gen`.

use std::fmt;
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::args::SharedArgs;
use super::console::create_progress_bar;
use crate::Result;
use crate::codegen::project;
use crate::data::Dataset;
use crate::design::Device;
use crate::support::error::BoardError;
use crate::training::{Deployment, DesignSummary, TrainingReport};

const EXAMPLES: &str = "\
Examples:
  relm-hw gen --pes 64                               a core for the built-in problem, in build/
  relm-hw gen --data train.csv --pes 16 -o core      a core and a driver for your data
  relm-hw gen --data train.csv --board ulx3s-85f     the same, with a bitstream flow for a board
  relm-hw gen --inputs 12 --outputs 4 --name gesture
  relm-hw gen --config core/design.toml -o again     the same RTL, byte for byte";

/// Write a core with its testbench, driver and datasheet
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Generate {
    /// The directory to write. Files in it that relm-hw did not write are never changed
    #[arg(short, long, value_name = "DIR", default_value = "build")]
    output: PathBuf,
    /// The FPGA to estimate resources and times for, and to fit the memories to (default: the board's, or ecp5-85k)
    #[arg(long)]
    device: Option<Device>,
    #[command(flatten)]
    shared: SharedArgs,
}

#[derive(Serialize)]
#[serde(untagged)]
enum CoreReport {
    WithJob(Box<TrainingReport>),
    WithoutJob {
        design: DesignSummary,
        #[serde(flatten)]
        deployment: Deployment,
    },
}

#[derive(Serialize)]
struct GenerateReport {
    #[serde(rename = "folder")]
    output_directory: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    board: Option<String>,
    #[serde(flatten)]
    core: CoreReport,
}

impl fmt::Display for GenerateReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.core {
            CoreReport::WithJob(report) => writeln!(out, "{report}")?,
            CoreReport::WithoutJob { design, deployment } => writeln!(out, "{deployment}\n{design}")?,
        }
        write!(
            out,
            "wrote {}: README.md there is the datasheet, and `make` checks the core",
            self.output_directory
        )?;
        self.board
            .iter()
            .try_for_each(|board| write!(out, "\n`make flash` builds the bitstream and loads the {board}"))
    }
}

impl Generate {
    pub fn run(self) -> Result<()> {
        let SharedArgs { console, request } = self.shared;
        let mut plan = request.resolve_job_with_progress(&mut create_progress_bar())?;
        let device = self.device.unwrap_or_default();
        if let Some((device, board)) = self.device.zip(plan.design.spec().board.as_ref())
            && device != board.get_device()
        {
            let board = board.description().name.clone();
            return Err(BoardError::OtherDevice { device: device.get_name(), board }.into());
        }
        plan.job = plan.job.map(|job| job.with_device(device));
        if let Some(job) = &plan.job {
            console.print_data_summary(job);
        }
        console.print_hints(&plan.hints);
        let training = plan.job.as_ref().map(|job| job.train(&mut create_progress_bar())).transpose()?;
        if let Some(training) = &training {
            training.check_success().inspect_err(|_| drop(console.print_result(&training.report)))?;
        }
        let mut design = plan.get_final_design(training.as_ref(), device);
        if let Some(job) = &plan.job {
            design = job.calibrate_on_all_rows(design)?;
            if let Some(threshold) = design.to_options().threshold {
                console
                    .print_note(format_args!("the core's threshold, for all rows of --data: {threshold:.4}"));
            }
        }
        let design = &design;
        Deployment::check_board_capacity(design)?;
        // The driver must have the scaling of the model that `train` saves, which is fitted on all rows.
        let merged = plan.job.as_ref().map(|job| job.data.merge_split()).transpose()?.flatten();
        let schema = merged.as_ref().map(Dataset::schema).or(plan.schema.as_ref());
        project::write_project(&self.output, &project::generate_project(design, schema))?;

        let report = match training {
            Some(training) => CoreReport::WithJob(Box::new(training.report)),
            None => CoreReport::WithoutJob {
                design: DesignSummary::new(design),
                deployment: Deployment::new(design, device, None),
            },
        };
        console.print_result(&GenerateReport {
            output_directory: self.output.display().to_string(),
            board: design.spec().board.as_ref().map(|board| board.description().name.clone()),
            core: report,
        })
    }
}
