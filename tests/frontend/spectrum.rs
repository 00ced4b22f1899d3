//! The spectrum's arithmetic, against a float64 FFT.

use std::f64::consts::TAU;

use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use relm_hw::data::Spectrum;
use relm_hw::design::Window;
use rustfft::FftPlanner;
use rustfft::num_complex::Complex64;

use crate::support::make_seeded_config;

const FULL_SCALE: f64 = 32_767.0;
const LENGTHS: [usize; 6] = [64, 128, 256, 512, 1024, 2048];

fn compute_reference(words: &[i16]) -> Vec<Complex64> {
    let get_weight = |index: usize| 0.5 - 0.5 * (TAU * index as f64 / words.len() as f64).cos();
    let mut bins: Vec<Complex64> =
        words.iter().enumerate().map(|(index, &word)| (f64::from(word) * get_weight(index)).into()).collect();
    FftPlanner::new().plan_fft_forward(words.len()).process(&mut bins);
    bins
}

/// Returns the energy of the whole transform, and that of its error.
fn measure_energies(words: &[i16]) -> (f64, f64) {
    let mut spectrum = Spectrum::new(Window { length: words.len(), band_count: 1, ..Window::default() });
    let (mantissas, exponent) = spectrum.compute_transform(words);
    let pairs = compute_reference(words).into_iter().zip(mantissas);
    pairs.fold((0.0, 0.0), |(signal, noise), (bin, &mantissa)| {
        let error = bin.re - bin.im - f64::from(mantissa) * f64::from(1 << exponent);
        (signal + bin.norm_sqr(), noise + error * error)
    })
}

fn measure_snr_db(words: &[i16]) -> f64 {
    let (signal, noise) = measure_energies(words);
    10.0 * (signal / noise).log10()
}

/// Returns a sine, or uniform noise, whose peak is `amplitude`.
fn draw_signal(random: &mut ChaCha8Rng, length: usize, amplitude: f64, is_noise: bool) -> Vec<i16> {
    let (frequency, phase) = (random.random_range(0.05..0.45), random.random::<f64>());
    let get_value = |index: usize| match is_noise {
        true => random.random_range(-1.0..1.0),
        false => (TAU * (frequency * index as f64 + phase)).sin(),
    };
    (0..length).map(get_value).map(|value| (amplitude * value).round() as i16).collect()
}

#[test]
fn the_signal_to_noise_ratio_is_as_stated() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for length in LENGTHS {
        for (level_db, min_snr_db) in [(0.0, 65.0), (-40.0, 49.0)] {
            let amplitude = FULL_SCALE * 10f64.powf(level_db / 20.0);
            let signals = (0..40).map(|index| draw_signal(&mut random, length, amplitude, index % 2 == 0));
            let snr_db = signals.map(|words| measure_snr_db(&words)).fold(f64::INFINITY, f64::min);
            println!("{length} points at {level_db} dBFS: at least {snr_db:.1} dB");
            assert!(snr_db >= min_snr_db, "{length} points at {level_db} dBFS: {snr_db} dB");
        }
    }
}

/// The square wave of a bin's own phase maximizes that bin. One wrapped word would cost 30 dB or more.
#[test]
fn no_full_scale_input_overflows() {
    for length in LENGTHS {
        for bin in (0..=32).map(|index| index * length / 64).chain([1, 3, length / 2 - 1]) {
            for phase in (0..8).map(|eighth| f64::from(eighth) / 8.0 + 1e-6) {
                let is_high = |index| (TAU * ((bin * index) as f64 / length as f64 + phase)).cos() > 0.0;
                let words: Vec<i16> =
                    (0..length).map(|index| if is_high(index) { i16::MAX } else { i16::MIN }).collect();
                let snr_db = measure_snr_db(&words);
                assert!(snr_db > 55.0, "{length} points, bin {bin}, phase {phase}: {snr_db} dB");
            }
        }
    }
}

#[test]
fn silence_gives_the_lowest_word_in_every_band() {
    let mut bands = vec![-1];
    Spectrum::new(Window { length: 64, band_count: 3, ..Window::default() })
        .compute_bands(&[0; 64], &mut bands);
    assert_eq!(bands, [-1, 3, 3, 3]);
}

proptest! {
    #![proptest_config(make_seeded_config(64))]

    /// By the triangle inequality, a band's magnitude errs by at most that of the whole transform's error.
    #[test]
    fn band_words_are_the_logarithms_of_the_band_energies(seed in any::<u64>(), length_bits in 6u32..=11) {
        let (mut random, length) = (ChaCha8Rng::seed_from_u64(seed), 1usize << length_bits);
        let band_count = random.random_range(1..=(length / 2) >> (seed % 5));
        let amplitude = FULL_SCALE * 10f64.powf(random.random_range(-2.0..0.0));
        let words = draw_signal(&mut random, length, amplitude, true);
        let mut bands = Vec::new();
        Spectrum::new(Window { length, band_count, ..Window::default() }).compute_bands(&words, &mut bands);

        let mut energies = vec![0.0; band_count];
        for (index, bin) in compute_reference(&words)[1..=length / 2].iter().enumerate() {
            energies[index * band_count / (length / 2)] += 2.0 * bin.norm_sqr();
        }
        let max_error = (2.0 * measure_energies(&words).1).sqrt();
        prop_assert_eq!(bands.len(), band_count);
        for (&word, energy) in bands.iter().zip(energies) {
            let magnitude = (f64::from(word) / f64::from(2 << Spectrum::BAND_FRACTION)).exp2();
            // The logarithm errs by at most 0.06 dB.
            prop_assert!((magnitude - energy.sqrt()).abs() <= max_error + 0.007 * magnitude, "{word} for {energy}");
        }
    }
}
