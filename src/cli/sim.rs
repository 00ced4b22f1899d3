//! `relm-hw sim`.

use std::fmt;
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::args::{SharedArgs, impl_value_enum};
use super::console::{create_progress_bar, print_to_stderr};
use super::train::OutputArgs;
use crate::Result;
use crate::design::Device;
use crate::eda::simulation::{CompiledTestbench, RtlReport, Simulator, simulate_job};
use crate::formats::AtomicOutputFile;
use crate::training::{Scores, TrainingReport};

const EXAMPLES: &str = "\
Examples:
  relm-hw sim --pes 64 --data train.csv --test test.csv
  relm-hw sim --pes 4 --hidden 16 --data iris.csv --simulator icarus --waves iris.vcd

Verilator builds are kept in $RELM_HW_CACHE, or else in your cache directory.";

/// Train and test on the generated RTL, and compare it with the model in every cycle
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Sim {
    /// The simulator
    #[arg(long, default_value = "verilator")]
    simulator: Simulator,
    /// Write every signal to a VCD file. That is slow, and large for a whole data set
    #[arg(long, value_name = "FILE")]
    waves: Option<PathBuf>,
    /// The FPGA to estimate resources and times for
    #[arg(long, default_value_t)]
    device: Device,
    #[command(flatten)]
    outputs: OutputArgs,
    #[command(flatten)]
    shared: SharedArgs,
}

impl_value_enum!(Simulator {
    Verilator = "verilator": "Compiles the design, and starts it from a random state",
    Icarus = "icarus": "Far slower, but also detects an X",
});

#[derive(Serialize)]
struct SimReport<'a> {
    #[serde(flatten)]
    model: &'a TrainingReport,
    rtl: &'a RtlReport,
}

impl fmt::Display for SimReport<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { model, rtl } = self;
        let Scores { metric, fixed, float64, cgnh, .. } = model.score;
        let counts =
            |rtl: u64, model: u64| [rtl.to_string(), model.to_string(), String::new(), String::new()];
        let mut iterations = counts(rtl.iterations.into(), model.iterations.into());
        iterations[3] = model.cgnh.map_or_else(String::new, |run| run.iterations.to_string());
        let scores = [rtl.score, fixed, float64, cgnh]
            .map(|score| score.map_or_else(String::new, |score| Scores::format_score(metric, score)));
        let rows = [
            ("", ["RTL", "model", "float64", "CGNH"].map(String::from)),
            (metric, scores),
            ("iterations", iterations),
            ("ingest cycles", counts(rtl.cycles.ingest, model.cycles.ingest)),
            ("solve cycles", counts(rtl.cycles.solve, model.cycles.solve)),
            ("predict cycles", counts(rtl.cycles.predict, model.cycles.predict)),
        ];
        writeln!(out, "{model}\n")?;
        // An online job has many solves, so only its scores compare.
        for (name, [a, b, c, d]) in rows.into_iter().take(if model.online.is_some() { 2 } else { usize::MAX })
        {
            writeln!(out, "{}", format!("{name:14} {a:>11} {b:>11} {c:>11} {d:>11}").trim_end())?;
        }
        match rtl.mismatches {
            0 => write!(out, "\nthe RTL equals the model at every port in all {} cycles", rtl.simulated),
            _ => write!(out, "\nthe RTL differs from the model"),
        }
    }
}

impl Sim {
    pub fn run(self) -> Result<()> {
        let SharedArgs { console, request } = self.shared;
        let outputs = self.outputs.open_outputs(&request.list_input_files())?;
        if let Some(waves) = &self.waves {
            AtomicOutputFile::new(waves, &request.list_input_files())?;
        }
        let job = request.build_job_with_progress(&mut create_progress_bar())?.with_device(self.device);
        outputs.check_built_in(&request, &job)?;
        self.simulator.check_installed()?;
        console.print_job_summary(&job);
        let training = job.train(&mut create_progress_bar())?;

        print_to_stderr("building the testbench");
        let testbench = CompiledTestbench::new(training.design(), self.simulator, self.waves.is_some())?;
        print_to_stderr(if testbench.is_cached { "simulating, with an earlier build" } else { "simulating" });
        let waves: Vec<String> = self.waves.iter().map(|file| format!("+waves={}", file.display())).collect();
        let rtl = simulate_job(&job, &training, &testbench, &waves, &mut create_progress_bar())?;
        let written = rtl.check_no_mismatch().and_then(|()| outputs.write_files(&job, &training, console));
        written.and(console.print_result(&SimReport { model: &training.report, rtl: &rtl }))
    }
}
