//! A long drifting stream, with the faults of a sensor in the field.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use relm_hw::model::{BatchCore, OnlineCore, Samples};

use crate::support::parse_design;

const INTERVAL: usize = 1024;
/// The boundary between the classes turns once in this many intervals.
const ROTATION_INTERVALS: usize = 400;
/// A fault starts once in this many intervals, lasts a tenth of them, and is over by the second half.
const FAULT_PERIOD: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    StuckSensor,
    OneClass,
    /// It stays until the next fault.
    LevelStep,
}

fn generate_interval(random: &mut ChaCha8Rng, index: usize) -> Samples {
    let fault = [Fault::StuckSensor, Fault::OneClass, Fault::LevelStep][index / FAULT_PERIOD % 3];
    let has_fault =
        |kind| fault == kind && (index % FAULT_PERIOD < FAULT_PERIOD / 10 || kind == Fault::LevelStep);
    let (sine, cosine) = (index as f64 / ROTATION_INTERVALS as f64 * std::f64::consts::TAU).sin_cos();
    let mut samples = Samples::default();
    for _ in 0..INTERVAL {
        let mut point: [i16; 2] = [(); 2].map(|()| random.random_range(-128..128));
        let mut class = cosine * f64::from(point[0]) + sine * f64::from(point[1]) > 0.0;
        if has_fault(Fault::OneClass) && class {
            (point, class) = (point.map(|input| -input), false);
        }
        point[0] = if has_fault(Fault::StuckSensor) {
            511
        } else {
            point[0] + 100 * i16::from(has_fault(Fault::LevelStep))
        };
        samples.inputs.extend(point);
        samples.targets.push(class.into());
    }
    samples
}

/// Checks the accuracy in the second half of each fault period, and that the last third is no worse than the first.
fn check_recovery(sample_count: usize) {
    let design = parse_design(&format!(
        "pes=4 hidden=16 inputs=2 outputs=2 feature_bits=5 update_interval={INTERVAL} forget_shift=2"
    ));
    let (mut core, mut random) = (OnlineCore::new(BatchCore::new(&design)), ChaCha8Rng::seed_from_u64(1));
    let mut accuracies = Vec::new();
    for period in 0..sample_count.div_ceil(INTERVAL * FAULT_PERIOD).next_multiple_of(6) {
        let mut correct_count = 0;
        for index in 0..FAULT_PERIOD {
            let samples = generate_interval(&mut random, period * FAULT_PERIOD + index);
            let predictions = core.process_samples(&samples);
            assert!(predictions.iter().all(|prediction| prediction.saturated.is_empty()));
            let pairs = predictions.iter().zip(&samples.targets).filter(|_| index >= FAULT_PERIOD / 2);
            correct_count +=
                pairs.filter(|&(prediction, &class)| prediction.get_class() == class as usize).count();
        }
        accuracies.push(correct_count as f64 / (INTERVAL * FAULT_PERIOD / 2) as f64);
        // Forgetting a quarter holds the count at four intervals, far from any overflow.
        assert!(
            core.core.sums.samples.abs_diff(4 * INTERVAL as u64) <= 4,
            "{} samples",
            core.core.sums.samples
        );
    }
    let [first, last] =
        [&accuracies[..6], &accuracies[accuracies.len() - 6..]].map(|part| part.iter().sum::<f64>() / 6.0);
    println!(
        "{} samples: accuracy {first:.4} at first, {last:.4} at last; {:?}",
        accuracies.len() * INTERVAL * FAULT_PERIOD,
        core.updates
    );
    assert_eq!(core.updates.failed, 0, "{:?}", core.updates);
    assert!(accuracies.iter().all(|&accuracy| accuracy > 0.95) && last > first - 0.002, "{accuracies:?}");
}

#[test]
fn a_drifting_stream_recovers_from_each_fault() {
    check_recovery(2_000_000);
}

mod extended {
    #[test]
    #[ignore = "runs for minutes"]
    fn a_hundred_million_samples_leave_no_growing_error() {
        super::check_recovery(100_000_000);
    }
}
