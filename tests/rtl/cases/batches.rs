//! Batches of two and four samples, which share each multiplication.

use itertools::{Itertools, repeat_n};

use super::*;

/// Sends every batch of four that `samples` can form, and asserts the sums.
fn assert_all_batches_sum_exactly(host: &mut Host, samples: &[Sample]) {
    assert_eq!(host.design().schedule().batch_size, 4);
    let batches = repeat_n(samples.iter().cloned(), 4).multi_cartesian_product().concat();
    // An error in one batch could cancel that of its mirror image, which lies in another quarter.
    for end in (1..=4).map(|quarter| quarter * batches.len() / 4) {
        send_samples(host, &batches[end - batches.len() / 4..end]);
        assert_sums(host, &batches[..end]);
    }
}

#[test]
fn full_scale_hidden_features_of_any_sign_sum_exactly_in_batches_of_four() {
    check_job("inputs=5 outputs=2 pes=3 hidden=3 gain=16.0 feature_bits=5", ICARUS, |host| {
        let core = BatchCore::new(host.design());
        let find_sample = |features: [i16; 2]| {
            let mut corners = repeat_n([-512, 511], 5).multi_cartesian_product();
            let inputs = corners.find(|inputs| core.compute_features(inputs)[..2] == features);
            [inputs.expect("a corner reaches full scale"), vec![i16::from(features[0] > 0)]].concat()
        };
        assert_all_batches_sum_exactly(host, &[[15, 15], [15, -15], [-15, 15], [-15, -15]].map(find_sample));
    });
}

#[test]
fn full_scale_external_features_of_any_sign_sum_exactly_in_batches_of_four() {
    check_job("inputs=2 outputs=1 pes=3 features='external' feature_bits=4", ICARUS, |host| {
        let samples = [[-8, -8, i16::MIN], [-8, 7, i16::MAX], [7, -8, i16::MIN], [7, 7, i16::MAX]];
        assert_all_batches_sum_exactly(host, &samples.map(Vec::from));
    });
}

/// Runs `job` on a classifier of each batch size.
fn check_both_batch_sizes(job: fn(&mut Host, usize)) {
    for (feature_bits, batch_size) in [(8, 2), (5, 4)] {
        check_job(&format!("{CLASSIFIER} feature_bits={feature_bits}"), ICARUS, |host| {
            assert_eq!(host.design().schedule().batch_size, batch_size);
            job(host, batch_size);
        });
    }
}

#[test]
fn a_partial_batch_adds_only_its_own_samples() {
    check_both_batch_sizes(|host, batch_size| {
        // The longest run comes first, so that every unused lane holds a stale sample.
        let (samples, mut end) = (generate_samples(host.design(), 45), 0);
        for count in [2 * batch_size + 1].into_iter().chain(1..=batch_size + 1) {
            send_samples(host, &samples[end..end + count]);
            end += count;
            assert_sums(host, &samples[..end]);
        }
    });
}

#[test]
#[ignore = "slow: builds several cores"]
fn half_of_the_following_sample_does_not_delay_a_result() {
    check_both_batch_sizes(|host, batch_size| {
        let samples = generate_samples(host.design(), 9);
        let core = train_core(host, &samples);
        let measure_latency = |host: &mut Host, following_words: &[i16], sample_index: usize| {
            let (start, beats) = (host.cycles, queue_predictions(host, &core, &samples[sample_index..][..1]));
            host.queue_packet(following_words, false);
            host.wait_until(u64::MAX, |host| host.results.len() == beats.len());
            assert_eq!(host.results, beats);
            host.cycles - start
        };
        let latency = measure_latency(host, &[], 0);
        for lane in 0..batch_size {
            // PREDICT restarts at lane 0, and each prediction advances by one lane.
            host.run_command(Command::Predict, 0);
            (0..lane).for_each(|index| assert_eq!(measure_latency(host, &[], index), latency));
            let following = &samples[lane + 1][..2];
            assert_eq!(measure_latency(host, &following[..1], lane), latency);

            host.results.clear();
            host.send_word(&following[1..]);
            assert_results(host, &predict_beats(&core, following));
        }
    });
}
