//! Random designs under random commands and stalls, compared with the model in every cycle.
//!
//! `RELM_SWEEP=FIRST..END` chooses the seeds.

use std::process::Command;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use relm_hw::Result;
use relm_hw::codegen::project;
use relm_hw::codegen::testbench::{Action, StimulusGenerator, Vectors};
use relm_hw::data::Task;
use relm_hw::design::registers::{self, MAX_FORGET_SHIFT, Status};
use relm_hw::design::{
    Activation, Bus, ClassWeight, Design, DesignOptions, Features, MAX_NODE_SHIFT, MAX_TRAINED_WEIGHT,
    TrainedLayer, TrainedNode, Window,
};
use relm_hw::eda::simulation::{CompiledTestbench, Simulator};
use relm_hw::support::process;

use crate::rtl::quick_build::replay_in_verilator;

/// The cycles of random actions that follow a seed's training job.
const RANDOM_CYCLES: u64 = 40_000;
/// Icarus detects an X, but is a hundred times slower, so it runs only the training job of one seed in this many.
const ICARUS_INTERVAL: u64 = 32;

fn draw_choice<T: Copy>(random: &mut ChaCha8Rng, choices: &[T]) -> T {
    *choices.choose(random).unwrap()
}

/// Returns `None`, which selects the option's default, for half of the draws.
fn draw_or_default<T: Copy>(random: &mut ChaCha8Rng, choices: &[T]) -> Option<T> {
    let choice = draw_choice(random, choices);
    random.random::<bool>().then_some(choice)
}

/// Returns a layer in which some nodes have the largest weights and biases.
fn draw_layer(random: &mut ChaCha8Rng, node_count: usize, input_count: usize) -> TrainedLayer {
    let (max_weight, max_bias) = (MAX_TRAINED_WEIGHT, TrainedLayer::get_max_bias(input_count));
    let draw_node = |_| {
        let extreme_sign = draw_choice(random, &[0, 0, 0, 0, 1, -1]);
        let mut node = TrainedNode {
            weights: (0..input_count).map(|_| random.random_range(-max_weight..=max_weight)).collect(),
            bias: random.random_range(-max_bias / 8..=max_bias / 8),
            shift: random.random_range(0..=MAX_NODE_SHIFT),
        };
        if extreme_sign != 0 {
            node.weights.fill(extreme_sign * max_weight);
            node.bias = i32::from(extreme_sign) * max_bias;
        }
        node
    };
    TrainedLayer {
        nodes: (0..node_count).map(draw_node).collect(),
        weight_step: draw_choice(random, &[0.003, 0.1, 0.3, 2.0]),
    }
}

/// Sizes stay small, because faults depend on their remainders and limits.
fn draw_options(random: &mut ChaCha8Rng) -> DesignOptions {
    let is_external = random.random_ratio(1, 4);
    let nodes: usize = draw_choice(random, &[2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 16, 17]);
    let pes = random.random_range(nodes.div_ceil(4)..=nodes + 2);
    let rank = random.random_range(0..=nodes / 2);
    let outputs = draw_choice(random, if nodes < 6 { &[1, 2, 3, 4, 9, 17] } else { &[1, 1, 2, 2, 3, 5] });
    let is_wide = random.random_ratio(1, 4);
    let inputs = if is_external { nodes - 1 } else { draw_choice(random, &[1, 2, 3, 4, 7, 8, 9, 23]) };
    let direct_links = !is_external && inputs + 3 <= nodes && random.random_ratio(2, 3);
    let hidden = nodes - if direct_links { inputs + 1 } else { 0 };
    let task = draw_choice(random, &[Task::Classify, Task::Regress]);
    DesignOptions {
        layer: (!is_external && random.random_ratio(1, 3)).then(|| draw_layer(random, hidden, inputs)),
        direct_links: Some(direct_links),
        hidden_shift: draw_or_default(random, &[1, 3]),
        class_weight: (task == Task::Classify && random.random()).then_some(ClassWeight::Balanced),
        name: draw_or_default(random, &["core", "relm_x", "N1"]).map(String::from),
        pes: Some(if nodes < 8 && random.random_ratio(1, 3) { 1 } else { pes }),
        hidden: (!is_external).then_some(hidden),
        preconditioner_rank: Some(draw_choice(random, &[0, rank, rank, nodes / 2, nodes / 2])),
        inputs: Some(inputs),
        outputs: Some(outputs),
        task: Some(task),
        features: is_external.then_some(Features::External),
        activation: draw_or_default(random, &[Activation::Sigmoid, Activation::Relu]),
        gain: draw_or_default(random, &[0.1, 0.7, 4.0, 16.0]),
        seed: Some(random.random()),
        ridge: draw_or_default(random, &[1e-6, 1e-4, 0.02, 1.0, 15.0]),
        tolerance: draw_or_default(random, &[1e-5, 1e-3, 0.05, 0.5]),
        iteration_limit: draw_or_default(random, &[1, 77, (1 << 20) - 1]),
        theta: draw_or_default(random, &[1.0, 0.5]),
        input_bits: draw_or_default(random, &[4, 5, 8, 15, 16]).filter(|_| !is_external),
        feature_bits: Some(draw_choice(random, &[4, 4, 5, 5, 5, 6, 7, 8, 8, 9, 12])),
        matrix_bits: match is_wide {
            true => draw_or_default(random, &[19, 20, 25, 31]),
            false => Some(draw_choice(random, &[12, 16, 17, 18, 18, 18, 18, 18])),
        },
        state_bits: draw_or_default(random, if is_wide { &[20, 33, 36, 48] } else { &[18, 20, 24, 33, 35] }),
        sample_bits: draw_or_default(random, &[4, 5, 12, 30]),
        sum_fraction: draw_or_default(random, &[0, 0, 7, 9, 16, 17]),
        raw_inputs: Some(random.random_ratio(1, 4)),
        distributed_ram: Some(random.random()),
        compact: Some(random.random_ratio(1, 3)),
        spram: Some(random.random_ratio(1, 4)),
        bus: random.random_ratio(1, 4).then_some(Bus::Wishbone),
        ..Default::default()
    }
}

/// Adds the options of streams to some of the draws: the anomaly task, a window and online operation.
fn draw_stream_options(random: &mut ChaCha8Rng, mut options: DesignOptions) -> DesignOptions {
    let is_anomaly = random.random_ratio(1, 4);
    if is_anomaly {
        (options.task, options.outputs) = (Some(Task::Anomaly), None);
        (options.preconditioner_rank, options.class_weight) = (None, None);
        options.threshold = draw_or_default(random, &[0.0, 1.5, 1e5]);
        options.false_alarm_rate = draw_or_default(random, &[0.5, 1e-6]);
    }
    // A window multiplies the inputs, which a layer's weights and external features are sized for.
    if random.random_ratio(1, 2)
        && options.layer.is_none()
        && options.features.is_none()
        && options.direct_links != Some(true)
    {
        let window = Window::draw_random(random, !is_anomaly);
        options = window.apply_to(options);
        options.inputs = Some(draw_choice(random, &[usize::from(window.target_lags == 0), 1, 2, 3]));
        options.raw_inputs = options.raw_inputs.filter(|_| !window.has_spectrum());
    }
    if random.random_ratio(2, 5) {
        options.update_interval = Some(draw_choice(random, &[1, 3, 8, 63]));
        options.forget_shift = draw_or_default(random, &[1, 6, 14]);
        options.sample_bits = draw_or_default(random, &[8, 8, 9, 30]);
        if options.raw_inputs == Some(true) && options.window.is_none() {
            options.input_table =
                options.inputs.map(|count| (0..count).map(|_| random.random::<u32>() >> 3).collect());
        }
    }
    options
}

/// Returns the design of a seed. Options that are refused are drawn again.
fn draw_design(seed: u64) -> Design {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let draw_design = || {
        let options = draw_options(&mut random);
        Design::new(&draw_stream_options(&mut random, options))
    };
    std::iter::repeat_with(draw_design).find_map(Result::ok).unwrap()
}

/// Runs `check` on the design of each seed, and returns its results.
fn check_seeds<T: Send>(check: fn(&Design, u64) -> Result<T>) -> Vec<T> {
    let seeds = std::env::var("RELM_SWEEP").unwrap_or_else(|_| "0..16".to_owned());
    let (first, end) = seeds.split_once("..").expect("RELM_SWEEP is FIRST..END");
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let check_seed = |seed: u64| {
        let design = draw_design(seed);
        check(&design, seed).inspect_err(|error| {
            let options =
                toml::to_string(&design.to_options()).unwrap().replace(" = ", "=").replace('\n', " ");
            let command = format!("RELM_SWEEP={seed}..{} cargo test random_designs", seed + 1);
            println!("{error}\n{options}\nrepeat: {command}\n");
        })
    };
    let results: Vec<Result<T>> = seeds.into_par_iter().map(check_seed).collect();
    assert!(!results.is_empty() && results.iter().all(Result::is_ok), "see the commands above");
    results.into_iter().flatten().collect()
}

pub(super) fn lint_design(design: &Design) -> Result<String> {
    let (temp_directory, files) = (tempfile::tempdir().unwrap(), project::generate_rtl_files(design));
    project::write_project(temp_directory.path(), &files)?;
    let mut command = Command::new("verilator");
    command.current_dir(&temp_directory).args(["--lint-only", "-Wall", "--top-module"]);
    command.arg(&design.spec().name).args(files.iter().map(|file| &file.path));
    process::capture_output(command)
}

#[test]
#[ignore = "slow: runs Verilator on 16 cores"]
fn random_designs_lint_clean() {
    check_seeds(|design, _| lint_design(design));
}

/// Returns a generator that has trained, forgotten, merged, solved and predicted.
fn run_training_job(design: &Design, seed: u64) -> StimulusGenerator<Vectors<Vec<u8>>> {
    let mut generator =
        StimulusGenerator::new(design, Vectors::new(design, Vec::new()), seed, u32::MAX.into());
    let random = &mut generator.host.random;
    let (sample_count, shift) = (random.random_range(5..14), random.random_range(1..=MAX_FORGET_SHIFT));
    let actions = [
        Action::Scale,
        Action::Train(sample_count),
        Action::Forget(shift),
        Action::MergeSums,
        Action::Solve(registers::Command::Solve),
        Action::Predict(design.schedule().batch_size + 1),
        Action::ReadWeights,
        Action::Calibrate(3),
        Action::Stream(sample_count),
    ];
    actions.into_iter().for_each(|action| generator.run_action(action));
    generator
}

/// Simulates a training job and then random actions. Returns the cycles, and whether the job's solve converged.
pub(super) fn simulate_design(design: &Design, seed: u64) -> Result<(u64, bool)> {
    if seed % ICARUS_INTERVAL == 7 {
        let vectors = run_training_job(design, seed).host.recorder.finish().unwrap();
        CompiledTestbench::new(design, Simulator::Icarus, false)?.replay_vectors(&vectors)?;
    }
    let mut generator = run_training_job(design, seed);
    let has_converged = generator.host.read_status_flag(Status::WeightsValid);
    let vectors = generator.run_random(RANDOM_CYCLES).finish().unwrap();
    Ok((replay_in_verilator(design, &vectors)?, has_converged))
}

#[test]
fn an_unwritten_lane_spreads_no_x_to_the_first_sample() {
    let design =
        crate::support::parse_design("inputs=4 outputs=2 pes=4 hidden=4 feature_bits=5 update_interval=8");
    assert!(design.schedule().tap_count > 1);
    let mut generator =
        StimulusGenerator::new(&design, Vectors::new(&design, Vec::new()), 1, u32::MAX.into());
    generator.run_action(Action::Train(1));
    generator.run_action(Action::Stream(2));
    let vectors = generator.host.recorder.finish().unwrap();
    CompiledTestbench::new(&design, Simulator::Icarus, false).unwrap().replay_vectors(&vectors).unwrap();
}

#[test]
fn random_designs_equal_the_model() {
    let results = check_seeds(simulate_design);
    let cycles: u64 = results.iter().map(|(cycles, _)| cycles).sum();
    let converged_count = results.iter().filter(|(_, has_converged)| *has_converged).count();
    println!("{} designs, {cycles} cycles, {converged_count} with a converged solve", results.len());
    // A few designs have words too narrow for their tolerance, and end with PRECISION.
    assert!(converged_count >= results.len() * 3 / 4, "only {converged_count} solves converged");
}
