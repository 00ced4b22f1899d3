//! The clocked model against the batch model, and the commands of a running core.

use relm_hw::design::registers::{Command, Event, Register, Status};
use relm_hw::microcode::Program;
use relm_hw::model::{BatchCore, GramAccumulators, Host, OnlineCore, OnlineTiming, PacedSource, Weights};

use super::{convert_to_samples, generate_rows, list_result_words};
use crate::support::parse_design;

#[test]
fn both_models_agree_when_each_update_ends_before_the_next_sample() {
    for core in [
        "outputs=3 feature_bits=5 update_interval=7 forget_shift=2",
        "outputs=2 task='regress' update_interval=1 forget_shift=5",
        // The sums reach half of their capacity, and are halved.
        "outputs=1 update_interval=40 sample_bits=8",
        "task='anomaly' update_interval=9 forget_shift=3 false_alarm_rate=0.2",
    ] {
        let design = parse_design(&format!("pes=4 hidden=8 inputs=3 {core}"));
        let (rows, mut host) = (generate_rows(&design, 400, 2), Host::new(&design, (), 0));
        let mut source = PacedSource::new(&mut host, None);
        rows.iter().for_each(|row| _ = source.send_row(&mut host, row, false));
        source.finish(&mut host);

        let mut batch = OnlineCore::new(BatchCore::new(&design));
        let predictions = batch.process_samples(&convert_to_samples(&design, &rows));
        let expected: Vec<i32> = predictions.iter().flat_map(|row| row.iter_words(&design)).collect();
        assert_eq!(list_result_words(&host), expected, "{core}");
        assert_eq!(host.core().get_update_counts().converged, batch.updates.converged, "{core}");
        assert!(batch.updates.converged >= 10, "{core}");
        let flag_count =
            predictions.iter().filter(|row| design.is_anomaly_detector() && row.outputs[1] == 1).count();
        assert_eq!(flag_count > 0, design.is_anomaly_detector());
        assert_eq!(host.run_transfer(Command::ReadSums, 0, &[]), batch.get_all_sums().words(), "{core}");
    }
}

#[test]
fn a_sample_without_a_target_is_only_predicted() {
    let design = parse_design("pes=4 hidden=8 inputs=3 outputs=2 update_interval=4");
    let (rows, mut host) = (generate_rows(&design, 24, 3), Host::new(&design, (), 0));
    let mut source = PacedSource::new(&mut host, Some(100));
    for (index, row) in rows.iter().enumerate() {
        source.send_row(&mut host, &row[..if index % 3 == 0 { 4 } else { 3 }], false);
    }
    source.finish(&mut host);
    let mut expected = BatchCore::new(&design);
    expected
        .ingest_samples(&convert_to_samples(&design, &Vec::from_iter(rows.into_iter().step_by(3))))
        .unwrap();
    assert_eq!(host.results.len(), 24 * design.count_result_words());
    assert_eq!(host.run_transfer(Command::ReadSums, 0, &[]), expected.sums.words());
}

#[test]
fn a_failed_update_keeps_the_earlier_weights() {
    let design = parse_design("pes=4 hidden=8 inputs=3 outputs=2 update_interval=16");
    let (rows, mut host) = (generate_rows(&design, 32, 4), Host::new(&design, (), 0));
    let mut source = PacedSource::new(&mut host, None);
    let mut run_interval = |host: &mut Host<()>, rows: &[Vec<i16>]| {
        rows.iter().for_each(|row| _ = source.send_row(host, row, false));
        source.finish(host);
        (host.finish_command(), host.run_transfer(Command::ReadWeights, 0, &[]))
    };
    let (events, weights) = run_interval(&mut host, &rows[..16]);
    assert_ne!(events & Event::Updated.mask(), 0);
    assert!(host.write_register(Register::Ridge, 1));
    let (events, later_weights) = run_interval(&mut host, &rows[16..]);
    assert_eq!(events & (Event::Updated.mask() | Event::SolveFailed.mask()), Event::SolveFailed.mask());
    assert_eq!((later_weights, host.read_register(Register::Updates)), (weights, 1));
}

/// Each prediction equals that of one whole set of weights, and the sets follow each other in order.
#[test]
fn weights_change_between_two_samples_and_sums_hold_whole_samples() {
    let design = parse_design("pes=2 hidden=12 inputs=3 outputs=1 update_interval=8");
    let period = 2 * OnlineTiming::new(&Program::new(&design)).sample_period;
    let (rows, mut host) = (generate_rows(&design, 900, 5), Host::new(&design, (), 0));
    let mut source = PacedSource::new(&mut host, Some(period));
    rows[..600].iter().for_each(|row| _ = source.send_row(&mut host, row, false));

    // Without forgetting, every update solves for some prefix of the rows.
    let (mut core, samples) = (BatchCore::new(&design), convert_to_samples(&design, &rows));
    core.weights = Some(Weights::create_zero(&design));
    let (words, mut index, mut version_count) = (list_result_words(&host), 0, 0);
    for row in &rows {
        let start = index;
        while index < words.len()
            && core.predict(&samples.inputs[3 * index..][..3]).unwrap()[0].outputs[0] == words[index]
        {
            index += 1;
        }
        version_count += usize::from(index > start);
        core.ingest_samples(&convert_to_samples(&design, std::slice::from_ref(row))).unwrap();
        core.solve();
    }
    assert!(
        index == words.len() && version_count >= 4,
        "{index} of {} results, {version_count} versions",
        words.len()
    );

    // A transfer runs while samples flow, and none of them waits.
    host.write_command(Command::ReadSums, 0);
    let mut sum_words = Vec::new();
    for row in &rows[600..] {
        source.send_row(&mut host, row, false);
        if host.read_status_flag(Status::WordReady) && sum_words.len() < design.count_sum_words() {
            sum_words.extend(host.exchange_word(None));
            if sum_words.len() == 1 {
                let count = host.read_register(Register::Samples) as usize;
                core.sums = GramAccumulators::new(&design);
                core.ingest_samples(&convert_to_samples(&design, &rows[..count])).unwrap();
            }
        }
    }
    assert_eq!((&sum_words[..], source.stalled_row_count), (core.sums.words(), 0));
}
