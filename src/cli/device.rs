//! `relm-hw device`.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, fs};

use clap::{Args, value_parser};
use serde::Serialize;

use super::args::SharedArgs;
use super::console::{create_progress_bar, print_to_stderr};
use super::train::OutputArgs;
use crate::data::Dataset;
use crate::design::Design;
use crate::eda::serial::{BoardJob, BoardReport, PortOptions};
use crate::formats::{Model, checkpoint};
use crate::model::{BatchCore, Scaling};
use crate::support::error::{SerialError, TrainingError, UsageError};
use crate::training::{Predictor, TrainingReport};
use crate::{Error, Result};

const EXAMPLES: &str = "\
Examples:
  relm-hw device --port /dev/ttyUSB0 --config build/design.toml --data train.csv --checkpoint state.bin
  relm-hw device --port /dev/ttyUSB0 --config build/design.toml --restore state.bin --data new.csv --predictions y.txt

Both reset the core first. `make board-sim` prints a port that needs no board.";
/// The rate of the built-in boards.
const DEFAULT_BAUD_RATE: u32 = 3_000_000;

/// Train, predict, save and restore on a board, and compare every result with the model
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Device {
    /// The board's serial port
    #[arg(long, value_name = "PATH")]
    port: String,
    /// Bits per second (default: that of the design's board, or 3000000)
    #[arg(long, value_name = "RATE", value_parser = value_parser!(u32).range(1..))]
    baud_rate: Option<u32>,
    /// Fail after this many seconds without progress
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = parse_timeout)]
    timeout: Duration,
    /// Load this checkpoint instead of training, and predict for the rows of --data if it is given
    #[arg(long, value_name = "FILE", conflicts_with_all = ["save", "checkpoint", "report", "test"])]
    restore: Option<PathBuf>,
    #[command(flatten)]
    outputs: OutputArgs,
    #[command(flatten)]
    shared: SharedArgs,
}

fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    let timeout = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    timeout.filter(|timeout| !timeout.is_zero()).ok_or("expected a positive number of seconds")
}

#[derive(Serialize)]
struct DeviceReport<'a> {
    #[serde(flatten)]
    model: Option<&'a TrainingReport>,
    board: BoardReport,
}

impl fmt::Display for DeviceReport<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.model.iter().try_for_each(|model| writeln!(out, "{model}\n"))?;
        self.board.fmt(out)
    }
}

impl Device {
    pub fn run(self) -> Result<()> {
        match &self.restore {
            Some(path) => self.restore_and_predict(path),
            None => self.train_and_test(),
        }
    }

    fn open_board(&self, design: &Design) -> Result<BoardJob> {
        let board_rate = design.spec().board.as_ref().map(|board| board.description().baud_rate);
        let baud_rate = self.baud_rate.or(board_rate).unwrap_or(DEFAULT_BAUD_RATE);
        BoardJob::open(&PortOptions { path: self.port.clone(), baud_rate, timeout: self.timeout })
    }

    fn train_and_test(&self) -> Result<()> {
        let SharedArgs { console, request } = &self.shared;
        let outputs = self.outputs.open_outputs(&request.list_input_files())?;
        let job = request.build_job_with_progress(&mut create_progress_bar())?;
        outputs.check_built_in(request, &job)?;
        let spec = job.design.spec();
        if spec.online.is_some_and(|online| online.sample_period.is_some() || spec.window.horizon > 0) {
            return Err(SerialError::OnlineTiming.into());
        }
        let mut board = self.open_board(&job.design)?;
        console.print_job_summary(&job);
        let training = job.train(&mut create_progress_bar())?;
        training.check_success().inspect_err(|_| drop(console.print_result(&training.report)))?;

        board.train(&job, &training, &mut create_progress_bar())?;
        if !job.design.is_online() {
            board.predict(&training.core, &job.data, &mut create_progress_bar())?;
        }
        // The saved files are fitted on all rows, so the board must give those words too.
        if (outputs.model.is_some() || outputs.checkpoint.is_some())
            && let Some(merged) = job.merge_split(training.design())?
            && let Some(refitted) = job.refit_on_all_rows(&training, &mut create_progress_bar())?
        {
            board.train(&merged, &refitted, &mut create_progress_bar())?;
        }
        let written = outputs.write_files(&job, &training, *console);
        written.and(
            console.print_result(&DeviceReport { model: Some(&training.report), board: board.get_report() }),
        )
    }

    fn restore_and_predict(&self, path: &Path) -> Result<()> {
        let SharedArgs { console, request } = &self.shared;
        let outputs = self.outputs.open_outputs(&[request.list_input_files(), vec![path]].concat())?;
        let file = request.merge_design_file()?;
        let schema = file.schema.as_ref().ok_or(SerialError::RestoreWithoutSchema)?;
        let design = Design::new(&file.apply_defaults(file.options.clone()))?;
        let mut core = BatchCore::with_scaling(&design, &Scaling::new(&design, schema));
        checkpoint::restore_core(&mut core, schema, &fs::read(path).map_err(Error::map_read_error(path))?)?;
        let Some(data_path) = &request.data.data else {
            if outputs.predictions.is_some() {
                return Err(UsageError::RequiresData { option: "--predictions" }.into());
            }
            let mut board = self.open_board(&design)?;
            board.restore(&core)?;
            return console.print_result(&DeviceReport { model: None, board: board.get_report() });
        };
        let data = Dataset::open_for_prediction(schema, data_path, &request.data)?;
        print_to_stderr(&data);
        let weights = core.weights.clone().ok_or(TrainingError::NoWeights)?;
        let predictor = Predictor::new(&Model::new(design.clone(), schema.clone(), weights)?);
        let mut board = self.open_board(&design)?;
        board.restore(&core)?;
        board.predict(&core, &data, &mut create_progress_bar())?;
        let evaluation = match &outputs.predictions {
            Some(destination) => predictor.write_predictions(&data, destination)?,
            None => predictor.evaluate_test_rows(&data, |_, _| Ok(()))?.check_saturation()?,
        };
        console.print_note(evaluation.get_clipping(schema));
        console.print_result(&DeviceReport { model: None, board: board.get_report() })
    }
}
