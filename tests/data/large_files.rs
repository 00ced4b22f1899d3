//! A large file takes faster paths, which must give the same result.

use super::*;

const ROW_COUNT: usize = 20_000;

/// A chunk that has a comment goes to the general parser.
fn make_csv(has_comments: bool) -> String {
    let format_row = |index: usize| {
        let comment = if has_comments && index.is_multiple_of(1000) { "# note\n" } else { "" };
        let level = if index == 15_000 { "NA".into() } else { format!("{:.3}", (index as f64).sin()) };
        let (code, color) = (index * 7 % 11, ["red", "\"dark blue\""][index % 3 / 2]);
        format!("{comment}{code},{level},{color},{:e},{}\r\n", (index as f64).cos(), ["a", "b"][index % 2])
    };
    "code,level,color,phase,kind\r\n".to_owned() + &(0..ROW_COUNT).map(format_row).collect::<String>()
}

#[test]
fn both_parsers_give_the_same_schema_and_rows() {
    let [plain, commented] = [false, true].map(make_csv);
    for flags in ["--missing fill", "--missing drop --drop code", "--missing drop --missing-value 3"] {
        let [actual, expected] = [&plain, &commented].map(|csv| open_file(csv, flags).unwrap());
        assert_eq!(actual.schema(), expected.schema(), "{flags}");
        assert!(collect_rows(&actual, Split::Train) == collect_rows(&expected, Split::Train), "{flags}");
    }
}

#[test]
fn an_error_in_a_late_chunk_has_its_location() {
    let csv = make_csv(false);
    assert_rejected(open_file(&csv, ""), &["line 15002, column 2"]);
    assert_rejected(open_pair(csv.replace("NA", "0"), &csv, ""), &["line 15002, column 2"]);
    assert_rejected(open_file(csv.replace("NA", "0,0"), ""), &["line 15002", "6 cells"]);
    assert_rejected(open_file(csv.replace("NA", "high"), ""), &["line 15002, column 2", "high"]);
}
