//! Mutation testing: counts the random mutants of a core that the generated testbench detects.
//!
//! All mutants share one build, and a plusarg enables one. `RELM_MUTANTS=SEED` draws others.

use std::fs;
use std::io::Write;

use rand::RngExt;
use rayon::prelude::*;
use relm_hw::codegen::testbench::{self, Action, StimulusGenerator, Vectors};
use relm_hw::design::Design;
use relm_hw::eda::simulation::CompiledTestbench;

use crate::rtl::netlist::{build_netlist_bench, run_yosys, write_rtl};
use crate::rtl::parse_design;

const MUTANT_COUNT: usize = 150;

/// Returns a testbench with mutants, and the Yosys command of each. Mutant 0 is the unmodified core.
fn build_mutants(design: &Design, seed: u32) -> (CompiledTestbench, Vec<String>) {
    let temp_directory = write_rtl(design);
    let path = |name| temp_directory.path().join(name);
    let elaborate = "read_verilog rtl/*.v; hierarchy -top relm; proc; flatten; opt; wreduce; memory -nomap; opt_clean -purge";
    let draw = format!("mutate -list {} -seed {seed} -ctrl mutant 8 1 -o drawn.ys", MUTANT_COUNT + 30);
    run_yosys(temp_directory.path(), &format!("{elaborate}; {draw}; write_rtlil core.il"));
    // Logic in a clock would race in the simulator, even while it is disabled.
    let drawn = fs::read_to_string(path("drawn.ys")).unwrap();
    let mutants: Vec<String> =
        drawn.lines().filter(|line| !line.contains("CLK")).take(MUTANT_COUNT).map(String::from).collect();
    fs::write(path("mutants.ys"), mutants.join("\n") + "\n").unwrap();
    run_yosys(
        temp_directory.path(),
        "read_rtlil core.il; script mutants.ys; delete -input relm/mutant; write_verilog -noattr core.v",
    );
    let switch = r#"reg [7:0] mutant; initial if (!$value$plusargs("mutant=%d", mutant)) $fatal(1);"#;
    let verilog = fs::read_to_string(path("core.v")).unwrap().replace("wire [7:0] mutant;", switch);
    (build_netlist_bench(design, &verilog), mutants)
}

/// Returns the word after `flag` in a `mutate` command.
fn get_argument<'a>(mutation: &'a str, flag: &str) -> &'a str {
    mutation.split(' ').skip_while(|&word| word != flag).nth(1).unwrap_or("")
}

fn passes_job(bench: &CompiledTestbench, mutant: &str, vectors: &[u8]) -> bool {
    let (mut pipe, transcript) = bench.start_simulation(&[format!("+mutant={mutant}")]).unwrap();
    // A testbench that fails stops reading.
    let _ = pipe.write_all(vectors);
    drop(pipe);
    let result = transcript.wait_for_result();
    assert!(
        result.as_ref().map_or_else(|error| error.to_string().contains("in cycle"), |_| true),
        "{result:?}"
    );
    result.is_ok()
}

/// Returns a typical training job: batches, solves at the design's ridge, and predictions.
fn record_training_job(design: &Design) -> Vectors<Vec<u8>> {
    let mut generator = StimulusGenerator::new(design, Vectors::new(design, Vec::new()), 7, u32::MAX.into());
    for _ in 0..3 {
        let count = generator.host.random.random_range(300..900);
        for action in [
            Action::Train(count),
            Action::SolveDefaultSettings,
            Action::ReadWeights,
            Action::Predict(100),
            Action::MergeSums,
            Action::Calibrate(40),
            Action::Stream(100),
        ] {
            generator.run_action(action);
        }
    }
    generator.host.recorder
}

/// Asserts that the self-test detects 95 % of the mutants that it or a longer job detects.
fn assert_mutants_detected(options: &str) {
    let seed = std::env::var("RELM_MUTANTS").map_or(1, |seed| seed.parse().expect("RELM_MUTANTS is a seed"));
    let design = parse_design(options);
    let (bench, mutants) = build_mutants(&design, seed);
    assert_eq!(mutants.len(), MUTANT_COUNT);

    let self_test = testbench::self_test_vectors(&design);
    let random_jobs = (100..104).map(|seed| {
        StimulusGenerator::new(&design, Vectors::new(&design, Vec::new()), seed, 0).run_random(150_000)
    });
    let long_jobs: Vec<Vec<u8>> =
        random_jobs.chain([record_training_job(&design)]).map(|job| job.finish().unwrap()).collect();
    assert!(
        long_jobs.iter().chain([&self_test]).all(|job| passes_job(&bench, "0", job)),
        "the unmodified core must pass"
    );

    let survives = |mutation: &str, job: &[u8]| passes_job(&bench, mutation.split(' ').nth(4).unwrap(), job);
    let survivors: Vec<&String> =
        mutants.par_iter().filter(|mutation| survives(mutation, &self_test)).collect();
    let changes_behavior = |mutation: &&&String| {
        let is_detected = !long_jobs.iter().all(|job| survives(mutation, job));
        let location =
            ["-mode", "-cell", "-port", "-portbit", "-wire"].map(|flag| get_argument(mutation, flag));
        println!("{}: {}", if is_detected { "missed" } else { "no effect seen" }, location.join(" "));
        is_detected
    };
    let (detected_count, missed_count) =
        (MUTANT_COUNT - survivors.len(), survivors.par_iter().filter(changes_behavior).count());
    println!("{options}: detected {detected_count}, missed {missed_count}");
    assert!(detected_count >= 100 && detected_count * 100 >= 95 * (detected_count + missed_count));
}

mod extended {
    use super::*;

    #[test]
    #[ignore = "slow: runs long jobs on every mutant that survives"]
    fn the_self_test_of_a_table_core_detects_its_mutants() {
        assert_mutants_detected("inputs=3 outputs=3 pes=2 hidden=6");
    }

    #[test]
    #[ignore = "slow: runs long jobs on every mutant that survives"]
    fn the_self_test_of_a_compact_core_detects_its_mutants() {
        assert_mutants_detected(
            "inputs=3 outputs=3 pes=1 hidden=6 feature_bits=5 compact=true bus='wishbone'",
        );
    }

    #[test]
    #[ignore = "slow: runs long jobs on every mutant that survives"]
    fn the_self_test_of_an_online_core_with_a_window_detects_its_mutants() {
        assert_mutants_detected(
            "inputs=1 outputs=1 pes=2 hidden=6 window=3 target_lags=1 update_interval=8 forget_shift=3",
        );
    }

    #[test]
    #[ignore = "slow: runs long jobs on every mutant that survives"]
    fn the_self_test_of_an_anomaly_core_with_a_spectrum_detects_its_mutants() {
        assert_mutants_detected("inputs=1 task='anomaly' pes=2 hidden=6 window=64 stride=8 spectrum=3");
    }
}
