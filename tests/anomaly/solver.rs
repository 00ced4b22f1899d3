//! The solve of an anomaly core, against float64.

use faer::Mat;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use relm_hw::design::registers::Outcome;
use relm_hw::design::widths::{RIDGE_FRACTION, SCORE_FRACTION};
use relm_hw::design::{Design, MAX_SCORE};
use relm_hw::microcode::Program;
use relm_hw::model::{BatchCore, Samples};
use relm_hw::training::{compute_solver_error, dequantize_weights};

use crate::support::{make_seeded_config, parse_design};

fn parse_detector(lines: &str) -> Design {
    parse_design(&format!("task = 'anomaly' {lines}"))
}

/// Draws input words within `spread` of the word's range, and never at its limits.
fn draw_inputs(design: &Design, sample_count: usize, spread: f64, seed: u64) -> Vec<i16> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let limit = (spread * f64::from((1 << (design.spec().input_bits - 1)) - 2)) as i16;
    (0..sample_count * design.spec().inputs).map(|_| random.random_range(-limit..=limit)).collect()
}

fn create_loaded_core(design: &Design, inputs: Vec<i16>) -> BatchCore {
    let mut core = BatchCore::new(design);
    core.ingest_samples(&Samples { inputs, targets: Vec::new() }).unwrap();
    core
}

fn create_solved_core(lines: &str) -> BatchCore {
    let design = parse_detector(lines);
    let mut core = create_loaded_core(&design, draw_inputs(&design, 300, 0.3, 1));
    assert_eq!(core.solve().outcome, Outcome::Converged);
    core
}

/// Returns the Cholesky factor of G / mean diagonal + ridge × I.
fn compute_float_factor(core: &BatchCore) -> Mat<f64> {
    let (nodes, ridge) = (core.design().spec().nodes, core.design().spec().ridge);
    let mean = (0..nodes).map(|i| core.sums.get_gram_element(i, i) as f64).sum::<f64>() / nodes as f64;
    let mut factor = Mat::zeros(nodes, nodes);
    for (i, j) in (0..nodes).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        let products: f64 = (0..j).map(|k| factor[(i, k)] * factor[(j, k)]).sum();
        let reduced = core.sums.get_gram_element(i, j) as f64 / mean - products;
        factor[(i, j)] = if i == j { (reduced + ridge).sqrt() } else { reduced / factor[(j, j)] };
    }
    factor
}

/// Returns L⁻¹ times `vector`.
fn solve_lower(factor: &Mat<f64>, vector: impl Iterator<Item = f64>) -> Vec<f64> {
    vector.enumerate().fold(Vec::new(), |mut solution, (i, value)| {
        let products: f64 = solution.iter().enumerate().map(|(k, x)| factor[(i, k)] * x).sum();
        solution.push((value - products) / factor[(i, i)]);
        solution
    })
}

/// Returns ‖L⁻¹h‖² for each sample.
fn compute_leverages(core: &BatchCore, factor: &Mat<f64>, inputs: &[i16]) -> Vec<f64> {
    let unit = f64::from(1 << core.design().widths().feature_fraction);
    let compute_leverage = |sample| {
        let features = core.compute_features(sample).into_iter().map(|word| f64::from(word) / unit);
        solve_lower(factor, features).iter().map(|z| z * z).sum()
    };
    inputs.chunks(core.design().spec().inputs).map(compute_leverage).collect()
}

proptest! {
    #![proptest_config(make_seeded_config(60))]

    #[test]
    fn weights_and_scores_match_float64(
        (pes, hidden, inputs) in (1..20usize, 2..80usize, 1..12usize),
        ridge in prop::sample::select(vec![1e-5, 1e-4, 1e-3, 1.0 / 256.0, 0.1, 15.0]),
        features in prop::sample::select(vec!["feature_bits = 5", "feature_bits = 12", "direct_links = true", "activation = 'relu'", "activation = 'sigmoid'", "update_interval = 200"]),
        (sample_count, spread, seed) in (1..400usize, 0.02..1.0, 0..1000u64),
    ) {
        let design = parse_detector(&format!("pes = {pes} hidden = {hidden} inputs = {inputs} ridge = {ridge:e} {features}"));
        let mut core = create_loaded_core(&design, draw_inputs(&design, sample_count, spread, seed));
        prop_assert_eq!(core.solve().outcome, Outcome::Converged);
        let solver_error = compute_solver_error(&core).unwrap();
        prop_assert!(solver_error <= 2.0 * design.spec().tolerance, "solver error {solver_error}");
        let factor = compute_float_factor(&core);
        let weights = dequantize_weights(&design, core.weights.as_ref().unwrap());
        for column in 0..weights.nrows() {
            let expected = solve_lower(&factor, (0..weights.nrows()).map(|row| f64::from(row == column)));
            for (row, expected) in expected.into_iter().enumerate() {
                let actual = weights[(column, row)];
                prop_assert!((actual - expected).abs() <= 0.02 / f64::sqrt(ridge), "{actual} for {expected}");
                prop_assert!(row >= column || actual == 0.0);
            }
        }

        let samples = draw_inputs(&design, 20, spread, seed + 1);
        for (prediction, expected) in core.predict(&samples).unwrap().iter().zip(compute_leverages(&core, &factor, &samples)) {
            let score = f64::from(prediction.outputs[0]) / f64::from(1 << SCORE_FRACTION);
            let is_beyond_word = prediction.outputs[0] == MAX_SCORE && expected > 2.5e5;
            prop_assert!(is_beyond_word || (score - expected).abs() <= 0.03 * expected + 0.03, "{score} for {expected}");
        }
    }

    #[test]
    fn converged_solve_is_within_twice_the_tolerance(
        (hidden, inputs, matrix_bits) in (prop::sample::select(vec![4, 16, 32, 64, 128]), 1..30usize, 16..21u32),
        (ridge_octaves, sample_count, spread, seed) in (0.0..6.0, 1..400usize, 0.02..1.0, 0..1000u64),
    ) {
        let design = parse_detector(&format!("hidden = {hidden} inputs = {inputs} matrix_bits = {matrix_bits} state_bits = 30 ridge = 4e-3"));
        let mut core = create_loaded_core(&design, draw_inputs(&design, sample_count, spread, seed));
        core.settings.ridge = (f64::from(core.settings.ridge) / f64::exp2(ridge_octaves)) as u32;
        if core.solve().outcome == Outcome::Converged {
            let solver_error = compute_solver_error(&core).unwrap();
            prop_assert!(solver_error <= 2.0 * design.spec().tolerance, "solver error {solver_error}");
        } else {
            let min_octaves = if (hidden, matrix_bits) == (128, 16) { 1.0 } else { 1.5 };
            prop_assert!(core.weights.is_none() && ridge_octaves > min_octaves);
        }
    }
}

#[test]
fn scores_do_not_depend_on_the_sample_count() {
    let mut core = create_solved_core("inputs = 3 hidden = 16 pes = 4");
    let samples = draw_inputs(core.design(), 50, 0.5, 2);
    let expected = core.predict(&samples).unwrap();
    let sums = core.sums.clone();
    (0..6).for_each(|_| core.sums.merge(&sums));
    core.sums.forget(2);
    assert_eq!(core.solve().outcome, Outcome::Converged);
    for (actual, expected) in core.predict(&samples).unwrap().iter().zip(expected) {
        assert!((f64::from(actual.outputs[0]) / f64::from(expected.outputs[0]) - 1.0).abs() < 0.02);
    }
}

#[test]
fn failed_solve_keeps_the_weights() {
    let core = create_solved_core("inputs = 3 hidden = 16 pes = 4");
    let (design, word_count) = (core.design().clone(), core.sums.words().len());
    let solve_after = |change: &dyn Fn(&mut BatchCore)| {
        let mut changed = core.clone();
        change(&mut changed);
        let outcome = changed.solve().outcome;
        assert_eq!(changed.weights, core.weights);
        outcome
    };
    assert_eq!(solve_after(&|core| core.sums = BatchCore::new(&design).sums), Outcome::Empty);
    assert_eq!(solve_after(&|core| core.settings.ridge = 1), Outcome::Precision);
    let negated: Vec<i64> = core.sums.words().iter().map(|word| -word).collect();
    assert_eq!(solve_after(&|core| core.sums.add_words(&design, &negated)), Outcome::Precision);
    let mut off_diagonal = vec![0; word_count];
    off_diagonal[16 + 5] = 2 * core.sums.get_gram_element(5, 5);
    assert_eq!(solve_after(&|core| core.sums.add_words(&design, &off_diagonal)), Outcome::Precision);
}

#[test]
fn weight_beyond_its_word_is_an_overflow() {
    let design = parse_detector("inputs = 1 hidden = 16 pes = 4 ridge = 1.0 matrix_bits = 24");
    let mut core = create_loaded_core(&design, draw_inputs(&design, 100, 0.3, 1));
    core.settings.ridge = 1 << (RIDGE_FRACTION - 12);
    assert_eq!((core.solve().outcome, core.weights), (Outcome::Overflow, None));
}

#[test]
fn input_at_a_limit_has_the_maximum_score() {
    let core = create_solved_core("inputs = 2 hidden = 16 pes = 4");
    let predictions = core.predict(&[511, 0, 0, -512, 0, i16::MAX, 510, -511]).unwrap();
    let results: Vec<_> =
        predictions.iter().map(|row| (row.outputs[0] == MAX_SCORE, row.outputs[1])).collect();
    assert_eq!(results, [(true, 1), (true, 1), (true, 1), (false, 0)]);
}

#[test]
fn raw_word_at_full_scale_has_the_maximum_score() {
    let mut core = create_solved_core("inputs = 1 hidden = 16 pes = 4 raw_inputs = true");
    // The whole raw word maps to half of the input's range.
    core.raw_scales[0].shift += 7;
    let predictions = core.predict(&[i16::MAX, -i16::MAX, i16::MIN, i16::MAX - 1, 1 - i16::MAX]).unwrap();
    let is_max: Vec<_> = predictions.iter().map(|row| row.outputs[0] == MAX_SCORE).collect();
    assert_eq!(is_max, [true, true, true, false, false]);
}

#[test]
fn words_too_narrow_for_any_solve_are_refused() {
    let options = "task = 'anomaly'\ninputs = 3\nhidden = 128\nmatrix_bits = 16\nstate_bits = 30";
    let message = Design::new(&toml::from_str(options).unwrap()).unwrap_err().to_string();
    assert!(message.contains("too small for 16-bit matrix words at 128 nodes"), "{message}");
}

#[test]
fn the_largest_core_solves_at_the_default_widths() {
    assert!(compute_solver_error(&create_solved_core("inputs = 8 hidden = 256")).unwrap() <= 0.02);
}

#[test]
fn online_monitor_needs_no_memory_beyond_its_sums_and_weights() {
    let program = Program::new(&parse_detector("inputs = 48 pes = 8 update_interval = 64"));
    assert_eq!(program.layout.depth * 8, (2 * 34 + 2 * 64) * 64);
    assert!(!program.to_string().contains("iterate"));
}
