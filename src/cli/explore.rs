//! `relm-hw explore`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::Args;

use super::args::{SharedArgs, impl_args};
use super::console::{create_progress_bar, print_to_stderr};
use crate::Result;
use crate::analysis::explore::{Exploration, Goal, apply_scaling};
use crate::design::{Board, DesignOptions, Device};
use crate::formats::{AtomicOutputFile, DesignFile};
use crate::support::error::UsageError;
use crate::training::{Progress, apply_input_table};

const EXAMPLES: &str = "\
Examples:
  relm-hw explore --data train.csv --device ecp5-85k             the best score, in design.toml
  relm-hw explore --data train.csv --device ecp5-25k --min-score 0.9 -o small.toml
  relm-hw explore --data train.csv --device ecp5-45k --max-time 5 --activation relu
  relm-hw gen --data train.csv --config design.toml

A design option that you give stays fixed. Scores come from a split of the training rows, never from the test rows.";

/// Search sizes, widths and ridge for a data set and a device
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Explore {
    /// The device that the design must fit
    #[arg(long, default_value_t)]
    device: Device,
    #[command(flatten)]
    goal: Goal,
    /// Where to write the chosen design
    #[arg(short, long, value_name = "FILE", default_value = "design.toml")]
    output: PathBuf,
    /// Where to plot the designs (default: NAME.svg beside NAME.toml)
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Replace those files if they exist
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    shared: SharedArgs,
}

impl_args! {
    Goal {
        /// Choose the smallest design with at least this score: accuracy as a fraction, or R²
        #[arg(long, value_name = "SCORE", allow_negative_numbers = true)]
        min_score: Option<f64>,
        /// Choose among the designs that train within this many milliseconds
        #[arg(long = "max-time", value_name = "MS", allow_negative_numbers = true)]
        max_milliseconds: Option<f64>,
    }
}

impl Explore {
    fn get_plot_path(&self) -> Option<PathBuf> {
        let is_toml = self.output.extension().is_some_and(|extension| extension == "toml");
        self.plot.clone().or_else(|| is_toml.then(|| self.output.with_extension("svg")))
    }

    /// The destinations of the design and the plot.
    fn open_destinations(&self) -> Result<(AtomicOutputFile, Option<AtomicOutputFile>)> {
        let open = |path: &Path| -> Result<AtomicOutputFile> {
            let destination = AtomicOutputFile::new(path, &self.shared.request.list_input_files())?;
            if path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0) && !self.force {
                return Err(UsageError::OutputExists { path: path.to_owned() }.into());
            }
            Ok(destination)
        };
        let (design, plot) = (open(&self.output)?, self.get_plot_path().as_deref().map(open).transpose()?);
        if plot.as_ref().is_some_and(|plot| plot.collides_with(&design)) {
            return Err(UsageError::SameFile { options: ["output", "plot"] }.into());
        }
        Ok((design, plot))
    }

    pub fn run(self) -> Result<()> {
        let SharedArgs { console, request } = &self.shared;
        self.open_destinations()?;
        let file = request.merge_design_file()?;
        let fixed = DesignOptions { input_table: None, ..file.options.clone() };
        let (data, fixed) = if request.hidden_weights.is_some() || fixed.layer.is_some() {
            // The job imports the layer, or checks a stored one against the input scales.
            let job = request.build_job()?;
            (job.data, job.options)
        } else {
            (apply_scaling(request.open_dataset(&file)?.into(), &fixed)?, fixed)
        };
        console.print_note(&data);
        let device = fixed.board.as_ref().map_or(self.device, Board::get_device);
        let exploration =
            Exploration::new(data.clone(), &fixed, device, self.goal, &mut create_progress_reporter())?;
        // A closed stdout must not prevent writing the files.
        let printed = console.print_result(&exploration);
        let chosen = exploration.get_chosen_candidate()?;

        // Again, in case a file appeared during the search.
        let (design, plot) = self.open_destinations()?;
        let has_layer = chosen.design.spec().layer.is_some();
        let merged = if has_layer { data.fix_input_scales().merge_split()? } else { data.merge_split()? };
        let schema = merged.as_ref().unwrap_or(&data).schema();
        let chosen_design = if chosen.design.is_online() {
            apply_input_table(&chosen.design, schema)?
        } else {
            chosen.design.clone()
        };
        design.write(DesignFile::new(&chosen_design, Some(schema)).to_toml())?;
        console.print_note(format_args!("wrote {}, for --config", self.output.display()));
        if let Some((plot, path)) = plot.zip(self.get_plot_path()) {
            plot.write(exploration.render_svg())?;
            console.print_note(format_args!("wrote {}", path.display()));
        }
        printed
    }
}

/// A bar on a terminal, and in a log one line for each stage of the search.
fn create_progress_reporter() -> impl FnMut(Progress) {
    let (mut bar, is_logging) = (create_progress_bar(), !io::stderr().is_terminal());
    move |progress| {
        if let Progress { stage, completed_count: 0, total_count: Some(total) } = progress
            && is_logging
        {
            print_to_stderr(format_args!("trying {stage}: {total}"));
        }
        bar(progress);
    }
}
