//! Words at their limits, and singular systems.

use relm_hw::design::registers::Status;

use super::*;

const FULL: u32 = Event::SumsFull.mask();

/// Sends `sample` repeatedly, up to the limit of nine bits and past it.
fn fill_sums(host: &mut Host, sample: Sample) {
    let samples = vec![sample; 512];
    for (sent, count) in [(0, 255), (255, 256), (256, 257), (257, 511)] {
        send_samples(host, &samples[sent..count]);
        assert_sums(host, &samples[..count]);
        assert_eq!(host.finish_command(), DONE);
    }
    send_samples(host, &samples[511..]);
    assert_sums(host, &samples[..511]);
    assert_eq!(host.finish_command(), DONE | FULL);
    assert!(host.read_status_flag(Status::SumsOverflow));
}

#[test]
#[ignore = "slow: builds several cores"]
fn each_activation_sums_exactly_at_full_scale_up_to_the_limit() {
    for activation in ["tanh", "sigmoid", "relu"] {
        let options =
            format!("inputs=5 outputs=2 pes=2 hidden=4 activation='{activation}' gain=16.0 sample_bits=9");
        check_job(&options, ICARUS, |host| {
            let core = BatchCore::new(host.design());
            let corner =
                |signs: u32| (0..5).map(|index| if signs >> index & 1 == 0 { 511 } else { -512 }).collect();
            let full_scale =
                |inputs: &Sample| core.compute_features(inputs).iter().any(|feature| feature.abs() == 127);
            let inputs = (0..32).map(corner).find(full_scale).expect("a corner reaches full scale");
            fill_sums(host, [inputs, vec![1]].concat());
        });
    }
}

#[test]
fn the_most_negative_products_sum_exactly_up_to_the_limit() {
    check_job(&format!("{REGRESSOR} sample_bits=9"), ICARUS, |host| {
        fill_sums(host, vec![-128, -128, 127, i16::MIN]);
        assert_eq!(host.run_transfer(Command::ReadSums, 0, &[])[0], 511 * 128 * 128);
    });
}

#[test]
fn the_default_sums_hold_their_stated_limit_and_refuse_more() {
    check_job(REGRESSOR, BOTH, |host| {
        let (max_count, sample) = ((1 << 21) - 1, [vec![-128, -128, 127, i16::MIN]]);
        let sample_sums = compute_exact_sums(host.design(), &sample);
        let multiply_sums =
            |count: u32| sample_sums.iter().map(|word| word * i64::from(count)).collect::<Vec<_>>();
        host.run_transfer(Command::MergeSums, max_count - 1, &multiply_sums(max_count - 1));
        for events in [DONE, DONE | FULL] {
            send_samples(host, &sample);
            assert_eq!(host.run_transfer(Command::ReadSums, 0, &[]), multiply_sums(max_count));
            assert_eq!((host.finish_command(), host.read_register(Register::Samples)), (events, max_count));
        }
        host.run_transfer(Command::MergeSums, 1, &sample_sums);
        assert_eq!(host.finish_command(), DONE | FULL | Event::Refused.mask());
        assert_eq!(host.run_transfer(Command::ReadSums, 0, &[]), multiply_sums(max_count));
    });
}

/// Returns the vectors of a job for [`REGRESSOR`] in which every word is negative.
pub fn record_negative_job() -> Vec<u8> {
    let samples = [
        [-1, -1, -1, -1],
        [-128, -1, -77, -32768],
        [-1, -128, -3, -9000],
        [-50, -2, -128, -20_001],
        [-128, -128, -128, -32767],
        [-3, -90, -1, -1],
        [-64, -33, -17, -16_384],
    ];
    record_job(&crate::rtl::parse_design(REGRESSOR), |host| {
        assert_learns(host, &samples.map(Vec::from));
        assert!(host.results.iter().all(|&(word, _)| (word as i32) < 0), "{:?}", host.results);
    })
}

#[test]
fn negative_words_keep_their_sign_in_both_simulators() {
    replay_vectors(&crate::rtl::parse_design(REGRESSOR), &record_negative_job(), BOTH);
}

#[test]
#[ignore = "slow: builds several cores"]
fn the_smallest_and_largest_widths_give_correct_cores() {
    let smallest = "input_bits=4 feature_bits=4 matrix_bits=12 state_bits=18 sample_bits=4 sum_fraction=0 tolerance=0.05";
    let largest = "input_bits=16 feature_bits=12 matrix_bits=31 state_bits=48 sample_bits=30 sum_fraction=17";
    for widths in [smallest, largest] {
        check_job(&format!("{CLASSIFIER} {widths}"), VERILATOR, |host| {
            let samples = generate_samples(host.design(), 15);
            assert_learns(host, &samples);
        });
    }
}

#[test]
fn too_few_samples_and_any_ridge_end_with_the_documented_outcome() {
    check_job("inputs=2 outputs=2 pes=4 hidden=8 ridge=0.05 iteration_limit=100", VERILATOR, |host| {
        let default_ridge = host.read_register(Register::Ridge);
        for count in [0, 1, 5] {
            let samples = generate_samples(host.design(), count);
            let mut core = build_batch_core(host.design(), &samples);
            host.apply_reset();
            send_samples(host, &samples);
            host.wait_idle();
            for ridge in [0, 1, u32::MAX, default_ridge] {
                host.write_register(Register::Ridge, ridge);
                core.settings.ridge = ridge;
                let (events, outcome) = (host.run_command(Command::Solve, 0), read_outcome(host));
                let expected = match (count, ridge) {
                    (0, _) => Outcome::Empty,
                    (_, 0 | 1) => Outcome::Precision,
                    _ => Outcome::Converged,
                };
                assert_eq!(outcome, expected, "{count} samples, ridge {ridge}");
                assert_eq!(outcome, core.solve().outcome);
                assert_eq!(events & Event::SolveFailed.mask() != 0, outcome != Outcome::Converged);
                let weights = core.weights.clone().map_or_else(Vec::new, |weights| weights.0);
                assert_eq!(host.run_transfer(Command::ReadWeights, 0, &[]), weights);
                host.finish_command();
            }
        }
    });
}

#[test]
fn forgetting_rounds_each_way_in_turn_and_clearing_restarts_its_dither() {
    check_job(CLASSIFIER, BOTH, |host| {
        let samples = generate_samples(host.design(), 9);
        for shifts in [&[3, 3, 3][..], &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 5, 5, 5, 5]] {
            send_samples(host, &samples);
            let mut sums = compute_exact_sums(host.design(), &samples);
            for (count, &shift) in (1..).zip(shifts) {
                let dither = (0..shift).fold(0, |dither, bit| dither << 1 | count >> bit & 1);
                sums.iter_mut().for_each(|sum| *sum -= (*sum + dither).div_euclid(1 << shift));
                assert_eq!(host.run_command(Command::Forget, shift), DONE);
            }
            assert_eq!(host.run_transfer(Command::ReadSums, 0, &[]), sums);
            host.run_command(Command::Clear, 0);
        }
    });
}
