//! Test files, and files to predict on.

use relm_hw::data::Score;

use super::*;

const TRAIN: &str = "key,kind,u,v\n7,a,1,10\n9,b,3,30\n";

fn infer_schema() -> Schema {
    open_whole(TRAIN, "--drop key --label kind").unwrap().schema().clone()
}

#[test]
fn a_test_file_is_matched_by_name_and_does_not_change_the_statistics() {
    let data = open_pair(TRAIN, "V;note;kind;u\n500;late;b;0,5\n", "--drop key --label kind").unwrap();
    assert_eq!(collect_rows(&data, Split::Test), (vec![0.5, 500.0], vec![1.0]));
    assert_eq!(data.schema(), &infer_schema());
    assert_rejected(open_pair(TRAIN, "kind,u,w\na,1,2\n", "--drop key --label kind"), &["lacks", "\"v\""]);
    assert_rejected(open_pair(TRAIN, "u,v\n1,2\n", "--drop key --label kind"), &["target \"kind\""]);
}

#[test]
fn a_file_to_predict_on_may_lack_header_or_target() {
    let labeled = ["v,u,kind\n6,5,b\n", "0,b,5,6\n"];
    let unlabeled = ["v,u\n6,5\n", "0,5,6\n", "5,6\n", "u,v,kind\n5,6,\n", "0,?,5,6\n"];
    for text in labeled.iter().chain(&unlabeled) {
        let data = open_for_prediction(&infer_schema(), text, "").unwrap();
        let targets = if labeled.contains(text) { vec![1.0] } else { vec![] };
        assert_eq!(collect_rows(&data, Split::Test), (vec![5.0, 6.0], targets), "{text}");
        assert_eq!((data.get_row_count(Split::Train), data.has_targets()), (0, labeled.contains(text)));
        assert_eq!(data.schema(), &infer_schema());
    }
    assert_rejected(open_for_prediction(&infer_schema(), "1,2,3,4,5\n", ""), &["5 columns", "has 4"]);
    assert_eq!(
        collect_rows(
            &open_for_prediction(&infer_schema(), "u,v\n?,6\n", "--missing fill").unwrap(),
            Split::Test
        )
        .0,
        [2.0, 6.0]
    );

    let one_input = open_whole("x,y\n1,a\n2,b\n", "").unwrap();
    assert_eq!(
        collect_rows(&open_for_prediction(one_input.schema(), "x\n4\n5\n", "").unwrap(), Split::Test).0,
        [4.0, 5.0]
    );
}

#[test]
fn a_layout_with_two_readings_is_an_error_whose_remedies_work() {
    let trained = open_whole("key,u,v,y\n7,1,10,0\n9,3,30,1\n", "--drop key").unwrap();
    let get_inputs =
        |text| collect_rows(&open_for_prediction(trained.schema(), text, "").unwrap(), Split::Test).0;
    assert_rejected(
        open_for_prediction(trained.schema(), "2,20,1\n", ""),
        &["without the target", "without the ignored columns"],
    );
    // 20 is not a class, so the third file has only one reading.
    for text in ["u,v,y\n2,20,1\n", "8,2,20,1\n", "8,2,20\n"] {
        assert_eq!(get_inputs(text), [2.0, 20.0]);
    }
}

#[test]
fn a_class_seen_only_in_the_test_file_counts_as_wrong() {
    let data = open_pair("1,a\n2,b\n", "1,a\n2,c\n", "").unwrap();
    assert_contains(&data, &["1 row of a class that training never saw", "\"c\""]);
    let mut score = Score::new(data.schema());
    data.scan_batches(Split::Test, |batch| {
        score.add(&Targets::Classes(vec![0, 1]), &batch.targets);
        Ok(())
    })
    .unwrap();
    assert_eq!(score.compute_value(), 0.5);
    assert_eq!(score.confusion(), [[1, 0], [0, 0], [0, 1]]);
}

#[test]
fn a_corrupt_schema_is_rejected() {
    let stored = toml::to_string(&infer_schema()).unwrap();
    let changes = [
        ("width = 4", "width = 1"),
        ("width = 4", "width = 4\ncolor = 1"),
        ("position = 3", "position = 2"),
        ("\"classify\"", "\"regress\""),
        ("mean = 2.0", "mean = nan"),
    ];
    for (from, to) in changes {
        assert!(toml::from_str::<Schema>(&stored.replace(from, to)).is_err(), "{to}");
    }
}
