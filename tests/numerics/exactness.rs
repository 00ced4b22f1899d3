//! The vectorized kernels give the bits of the definitions, however the samples are batched.

use relm_hw::design::widths::OUTPUT_FRACTION;
use relm_hw::model::arithmetic::fits_in_word;
use relm_hw::model::{AffineScale, RawScale};

use super::*;

/// Returns a function that computes one sample's features by their definition.
fn create_reference_features(design: &Design) -> impl Fn(&[i16]) -> Vec<i64> {
    let (layer, limit, intercept) =
        (design.generate_hidden_layer(), 1 << (design.spec().input_bits - 1), design.get_intercept());
    move |sample| {
        let inputs = sample.iter().map(|&word| i64::from(word).clamp(-limit, limit - 1));
        let Some(layer) = &layer else { return inputs.chain([intercept.into()]).collect() };
        let half = layer.table.len() as i64 / 2;
        let feature = |node: &relm_hw::design::HiddenNode| {
            let sum: i64 =
                node.iter_weights().zip(inputs.clone()).map(|(weight, x)| i64::from(weight) * x).sum();
            let address = (sum + i64::from(node.bias)).div_euclid(1 << layer.shape.shift);
            i64::from(layer.table[(address.clamp(-half, half - 1) + half) as usize])
        };
        layer.nodes.iter().map(feature).collect()
    }
}

fn assert_exact_sums(core: &BatchCore, samples: &Samples) {
    let (spec, widths) = (core.design().spec(), core.design().widths());
    let h: Vec<_> =
        samples.inputs.chunks(spec.inputs).map(create_reference_features(core.design())).collect();
    let target = |m: usize, l: usize| match core.design().is_classifier() {
        true => i64::from(samples.targets[m] as usize == l) << widths.target_fraction,
        false => samples.targets[m * spec.outputs + l].into(),
    };
    let guard_bits = widths.gram_fraction - 2 * widths.feature_fraction;
    for i in 0..spec.nodes {
        for j in 0..=i {
            let sum = h.iter().map(|row| row[i] * row[j]).sum::<i64>() << guard_bits;
            assert!(
                core.sums.get_gram_element(i, j) == sum && fits_in_word(sum, widths.gram),
                "G({i}, {j}) of {spec:?}"
            );
        }
        for l in 0..spec.outputs {
            let sum: i64 = h.iter().enumerate().map(|(m, row)| row[i] * target(m, l)).sum();
            assert!(
                core.sums.get_cross_column(l)[i] == sum && fits_in_word(sum, widths.cross),
                "C({i}, {l}) of {spec:?}"
            );
        }
    }
}

fn draw_case(seed: u64) -> (Design, Samples, ChaCha8Rng) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut draw = |min: usize, max| rng.random_range(min..=max);
    let (inputs, outputs, count) = (draw(1, 40), draw(1, 5), [draw(1, 40), draw(1, 1500)][draw(0, 1)]);
    let layer = match ACTIVATIONS.get(draw(0, 3)) {
        Some(activation) => format!("{activation}, hidden = {}, input_bits = {}", draw(2, 40), draw(4, 16)),
        None => "features = 'external'".to_owned(),
    };
    let design = parse_design(&format!(
        "inputs = {inputs}, outputs = {outputs}, task = '{}', feature_bits = {}, state_bits = {}, {layer}",
        ["classify", "regress"][draw(0, 1)],
        draw(4, 12),
        draw(30, 48)
    ));
    // One extra bit makes some words saturate.
    let samples = draw_samples(&design, count, (design.spec().input_bits + 1).min(16), &mut rng);
    (design, samples, rng)
}

#[test]
fn any_batching_and_merging_gives_the_exact_sums() {
    for seed in 0..100 {
        let (design, samples, mut rng) = draw_case(seed);
        let mut unbatched = BatchCore::new(&design);
        unbatched.ingest_samples(&samples).unwrap();
        assert_exact_sums(&unbatched, &samples);

        let mut cores = [(); 3].map(|()| BatchCore::new(&design));
        let (inputs, target_words) = (design.spec().inputs, design.schedule().target_word_count);
        let mut remaining = samples;
        while !remaining.targets.is_empty() {
            let split_index = rng.random_range(0..=remaining.inputs.len() / inputs);
            let batch = Samples {
                inputs: remaining.inputs.split_off(split_index * inputs),
                targets: remaining.targets.split_off(split_index * target_words),
            };
            cores[rng.random_range(0..3)].ingest_samples(&batch).unwrap();
        }
        let [mut merged, second, third] = cores.map(|core| core.sums);
        merged.merge(&third);
        merged.merge(&second);
        assert_eq!(merged, unbatched.sums, "seed {seed}");
    }
}

#[test]
fn a_prediction_is_the_exact_product_rounded_once() {
    for seed in 0..100 {
        let (design, samples, mut rng) = draw_case(seed);
        let weights = draw_weights(&design, design.spec().state_bits, &mut rng);
        let mut core = BatchCore::new(&design);
        core.weights = Some(weights.clone());
        let fraction = design.widths().weight_fraction + design.widths().feature_fraction;
        let rows = samples.inputs.chunks(design.spec().inputs).map(create_reference_features(&design));
        for (features, prediction) in rows.zip(core.predict(&samples.inputs).unwrap()) {
            for (output, column) in weights.0.chunks(design.spec().nodes).enumerate() {
                let sum: i128 =
                    column.iter().zip(&features).map(|(&w, &h)| i128::from(w) * i128::from(h)).sum();
                let exact = ((sum << OUTPUT_FRACTION) + (1 << (fraction - 1))).div_euclid(1 << fraction);
                let word = exact.clamp(i32::MIN.into(), i32::MAX.into());
                let actual = (prediction.outputs[output].into(), prediction.saturated.contains(&output));
                assert_eq!(actual, (word, word != exact), "seed {seed}");
            }
        }
    }
}

#[test]
fn sums_are_exact_at_full_scale_up_to_the_limit_and_one_more_sample_is_refused() {
    let external = ["features = 'external'", "features = 'external', feature_bits = 12"];
    let layers = ACTIVATIONS.map(|activation| format!("{activation}, hidden = 9"));
    for layer in layers.iter().map(String::as_str).chain(external) {
        for (count, bits) in [(255, 8), (256, 9), (257, 9), (4095, 12)] {
            for word in [i16::MIN, -1, i16::MAX] {
                let design = parse_design(&format!("inputs = 2, outputs = 1, sample_bits = {bits}, {layer}"));
                let repeat_sample =
                    |count| Samples { inputs: vec![word; 2 * count], targets: vec![word; count] };
                let mut core = BatchCore::new(&design);
                core.ingest_samples(&repeat_sample(count)).unwrap();
                let overflow_count = design.get_max_samples() as usize - count + 1;
                assert!(
                    core.ingest_samples(&repeat_sample(overflow_count))
                        .unwrap_err()
                        .to_string()
                        .contains("--sample-bits")
                );
                assert_exact_sums(&core, &repeat_sample(count));
            }
        }
    }
}

#[test]
fn the_default_sums_hold_two_million_of_the_most_negative_products() {
    let design = parse_design("inputs = 1, outputs = 1, features = 'external'");
    let count = design.get_max_samples() as usize;
    let mut core = BatchCore::new(&design);
    core.ingest_samples(&Samples { inputs: vec![i16::MIN; count], targets: vec![i16::MIN; count] }).unwrap();
    let (gram, cross) = (core.sums.get_gram_element(0, 0), core.sums.get_cross_column(0)[0]);
    assert_eq!((count, gram, cross), (2_097_151, 2_097_151 << 14, 2_097_151 << 22));
    assert!(fits_in_word(gram, design.widths().gram) && fits_in_word(cross, design.widths().cross));
    assert_eq!(core.solve().outcome, Outcome::Converged);
    assert!(compute_solver_error(&core).unwrap() <= 0.01);
}

#[test]
fn the_host_and_the_core_round_ties_upwards_and_never_wrap() {
    let halves = [-257, -5, -3, -1, 1, 3, 5, 253, 255];
    let expected = [-128, -2, -1, 0, 1, 2, 3, 127, 127];
    let scale = AffineScale { offset: 0.0, gain: 0.5 };
    assert_eq!(halves.map(|half| scale.to_word(half.into(), 8)), expected);
    assert_eq!(halves.map(|half| RawScale::from_affine_scale(scale).scale_input(half, 8)), expected);
}
