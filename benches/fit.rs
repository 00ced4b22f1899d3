//! The float64 and fixed-point fits against hpelm, and against numpy with scikit-learn's Ridge.
//! The hidden layer is included, and loading is not.
//!
//!     RELM_DATA=DIRECTORY PYTHON=python3 cargo bench --bench fit
//!
//! The interpreter needs `pip install numpy scikit-learn hpelm`.

mod support;

use std::collections::BTreeMap;
use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use relm_hw::design::DesignOptions;
use relm_hw::training::ReferenceNetwork;

type BenchResult<T> = Result<T, Box<dyn Error>>;

const JOBS: [(&str, usize); 5] =
    [("satimage", 128), ("pendigits", 128), ("optdigits", 128), ("letter", 128), ("letter", 256)];
const RUN_COUNT: usize = 30;

fn measure_min_seconds<T>(run: impl Fn() -> relm_hw::Result<T>) -> BenchResult<f64> {
    (0..RUN_COUNT).try_fold(f64::INFINITY, |min_seconds, _| {
        let started = Instant::now();
        black_box(run()?);
        Ok(min_seconds.min(started.elapsed().as_secs_f64()))
    })
}

fn measure_baselines(train_path: &Path, nodes: usize) -> BenchResult<BTreeMap<String, f64>> {
    let output = Command::new(std::env::var_os("PYTHON").unwrap_or("python3".into()))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/fit_baseline.py"))
        .arg(train_path)
        .args([nodes, RUN_COUNT].map(|number| number.to_string()))
        .stderr(Stdio::inherit())
        .output()?;
    if !output.status.success() {
        return Err("the baseline failed: PYTHON must have numpy, scikit-learn and hpelm".into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn main() -> BenchResult<()> {
    for (name, nodes) in JOBS {
        let job = support::create_job(name, &DesignOptions { hidden: Some(nodes), ..Default::default() })?;
        let mut times = Vec::from_iter(measure_baselines(&support::get_data_path(name, "train"), nodes)?);
        let baseline_seconds = times.iter().map(|(_, seconds)| *seconds).fold(f64::INFINITY, f64::min);

        let fit_float =
            || ReferenceNetwork::new(&job.design, job.data.schema()).build_problem(&job.data)?.closed_form();
        times.push(("float64 closed form".into(), measure_min_seconds(fit_float)?));
        times.push(("fixed-point fit".into(), measure_min_seconds(|| job.fit_core(&mut |_| {}))?));
        let fit_and_test = || job.train_fixed_point(&mut |_| {})?.check_success();
        times.push(("fixed-point fit, check and test".into(), measure_min_seconds(fit_and_test)?));

        println!("{name} at {nodes} nodes, best of {RUN_COUNT}: time, and speed over the faster baseline's");
        for (label, seconds) in times {
            println!("  {label:32} {:7.1} ms {:6.2}", 1e3 * seconds, baseline_seconds / seconds);
        }
    }
    Ok(())
}
