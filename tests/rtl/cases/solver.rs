//! The branches of the solver program that ordinary data seldom takes.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use relm_hw::design::{SolveSettings, Spec};
use relm_hw::microcode::{Machine, Program, Routine, locate_in_diagonals};

use super::*;

#[test]
fn a_pivot_that_is_not_positive_ends_with_precision_and_keeps_the_weights() {
    check_job(CLASSIFIER, VERILATOR, |host| {
        let samples = generate_samples(host.design(), 9);
        let core = train_core(host, &samples);
        let Spec { nodes, preconditioner_rank: rank, .. } = *host.design().spec();
        let trace: i64 = core.sums.words()[..nodes].iter().sum();
        // Each element exceeds the square root of its two diagonal elements' product, with the ridge added. The
        // first makes a pivot of the factorization negative, and the second a diagonal element of the Schur complement.
        for (row, column) in [(rank - 1, 0), (nodes - 1, 0)] {
            let (diagonal, index) = locate_in_diagonals(nodes, row, column);
            let mut words = core.sums.words().to_vec();
            words[diagonal * nodes + index] = trace;
            host.run_command(Command::Clear, 0);
            host.run_transfer(Command::MergeSums, 9, &words);
            assert_eq!(host.run_command(Command::Solve, 0), DONE | Event::SolveFailed.mask());
            assert_eq!(
                (read_outcome(host), host.read_register(Register::Iterations)),
                (Outcome::Precision, 0)
            );

            assert_eq!(host.run_transfer(Command::ReadWeights, 0, &[]), core.weights.as_ref().unwrap().0);
            let beats = queue_predictions(host, &core, &samples[..2]);
            assert_results(host, &beats);
        }
    });
}

/// Returns a core with random settings and a few samples, whose inputs are correlated and of unequal scale.
fn draw_problem(design: &Design, seed: u64) -> BatchCore {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let Spec { inputs, outputs, feature_bits, .. } = *design.spec();
    let amplitude = 1i16 << (feature_bits - 2);
    let shifts: Vec<[u32; 2]> =
        (0..inputs).map(|_| [(); 2].map(|()| random.random_range(0..feature_bits))).collect();
    let target_shift = random.random_range(0..17);
    let draw_sample = |_| {
        let common = random.random_range(-amplitude..amplitude);
        let mut sample: Sample = shifts
            .iter()
            .map(|[common_shift, noise_shift]| {
                (common >> (common_shift / 3))
                    + random.random_range(-amplitude..amplitude) / (1 << noise_shift)
            })
            .collect();
        sample.extend((0..outputs).map(|_| (i32::from(random.random::<i16>()) / (1 << target_shift)) as i16));
        sample
    };
    let samples: Vec<Sample> = (0..=seed % 12).map(draw_sample).collect();
    let (mut core, minimum) = (build_batch_core(design, &samples), SolveSettings::get_minimum(design));
    core.settings = SolveSettings {
        ridge: minimum.ridge << (random.random_range(0..20) >> random.random_range(0..3)),
        tolerance: minimum.tolerance << random.random_range(0..12),
        iteration_limit: 100,
    };
    core
}

/// Solves in the interpreter. Returns the labels that the program passes, and the outcome.
fn trace_solve(program: &Arc<Program>, core: &BatchCore) -> (Vec<&'static str>, Outcome) {
    let mut machine = Machine::new(program.clone());
    let rows = core.sums.words().chunks(core.design().spec().nodes);
    for (destination, row) in machine.get_rows(program.layout.sums, rows.len()).zip(rows) {
        destination.copy_from_slice(row);
    }
    machine.settings = core.settings;
    machine.start(Routine::Solve);
    let mut labels = Vec::new();
    loop {
        labels.extend(machine.get_statement().label);
        if let Some(outcome) = machine.step() {
            return (labels, outcome);
        }
    }
}

/// Loads the sums and settings of `core`, and asserts that a solve equals the batch model's.
fn assert_solves_as(host: &mut Host, core: &mut BatchCore) {
    host.run_command(Command::Clear, 0);
    host.run_transfer(Command::MergeSums, core.sums.samples as u32, core.sums.words());
    host.write_register(Register::Ridge, core.settings.ridge);
    host.write_register(Register::Tolerance, core.settings.tolerance);
    host.write_register(Register::IterationLimit, core.settings.iteration_limit);
    host.run_command(Command::Solve, 0);

    let expected = core.solve();
    assert_eq!(
        (read_outcome(host), host.read_register(Register::Iterations)),
        (expected.outcome, expected.iterations)
    );
    assert_eq!(u64::from(host.read_register(Register::SolveCycles)), expected.cycles.get_total());
    if let Some(weights) = &core.weights {
        assert_eq!(host.run_transfer(Command::ReadWeights, 0, &[]), weights.0);
    }
}

#[test]
fn the_rtl_takes_every_rare_branch_of_the_solver_program() {
    let design = crate::rtl::parse_design(
        "inputs=5 outputs=2 task='regress' pes=2 features='external' feature_bits=12",
    );
    let program = Arc::new(Program::new(&design));
    let mut pending_paths = vec![
        ("rescale", Outcome::Converged),
        ("count_resumption", Outcome::Converged),
        ("tighten", Outcome::Converged),
        ("widen_range", Outcome::Converged),
        ("retry", Outcome::Converged),
        ("zero_weights", Outcome::Converged),
        ("back_substitute", Outcome::Precision),
        ("overflow", Outcome::Overflow),
        ("iteration_limit", Outcome::IterationLimit),
    ];
    let vectors = record_job(&design, |host| {
        for seed in 0.. {
            assert!(seed < 500_000, "no problem takes the paths {pending_paths:?}");
            let mut core = draw_problem(&design, seed);
            let (labels, outcome) = trace_solve(&program, &core);
            let is_taken = |path: &mut (&str, Outcome)| labels.contains(&path.0) && path.1 == outcome;
            if pending_paths.extract_if(.., is_taken).count() > 0 {
                assert_solves_as(host, &mut core);
            }
            if pending_paths.is_empty() {
                break;
            }
        }
    });
    replay_vectors(&design, &vectors, VERILATOR);
}
