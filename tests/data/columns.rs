//! Inputs, targets, the task, and cells that are not numbers.

use std::assert_matches;

use relm_hw::Error;
use relm_hw::data::Task;
use relm_hw::support::error::{ColumnError, ColumnLabel, DataError, FileErrorKind, RowLabel};

use super::*;

fn create_target_table(name: &str, targets: impl IntoIterator<Item = usize>) -> String {
    targets.into_iter().fold(format!("x,{name}\n"), |text, target| text + &format!("0.5,{target}\n"))
}

#[test]
fn a_non_numeric_cell_error_names_its_line_and_column() {
    for invalid in ["NaN", "inf", "-inf", "1e400", "?", "", "NA", "abc", "5%", "1 200"] {
        for (row, column) in
            [(format!("1,{invalid},3.5"), "column 2"), (format!("1,2,{invalid}"), "column 3")]
        {
            let (valid, corrupt) = ("a,b,y\n1,2,3.5\n4,5,6.5\n", format!("a,b,y\n1,2,3.5\n{row}\n4,5,6.5\n"));
            assert_rejected(open_file(&corrupt, ""), &["line 3", column, invalid]);
            assert_rejected(open_pair(valid, &corrupt, ""), &["line 3", column, invalid]);
        }
        assert_rejected(
            open_file(format!("1,{invalid},3.5\n1,2,3.5\n4,5,6.5\n"), ""),
            &["line 1", "column 2"],
        );
    }
}

#[test]
fn an_error_carries_its_location_and_values() {
    let file = write_temp_file("a,b,y\n1,2,3.5\n1,abc,3.5\n4,5,6.5\n");
    let result = Dataset::open(&DataOptions { data: Some(file.path().into()), ..Default::default() });
    let Err(Error::Data(DataError::File(error))) = result else { panic!("{result:?}") };
    assert_eq!(error.location.path, file.path());
    assert_matches!(error.location.row, Some(RowLabel::Line(3)));
    assert_matches!(&error.location.column, Some(ColumnLabel { number: 2, name: Some(name) }) if name == "b");
    assert_matches!(error.kind, FileErrorKind::Column(ColumnError::NonNumericInput { cell, .. }) if cell.text == "abc");
}

#[test]
fn missing_cells_are_dropped_or_filled_on_request() {
    let (train, test) = ("x,c,y\n1,p,a\n?,q,b\n3,,a\n100,p,\n", "x,c,y\n,q,a\n9,p,b\n");
    assert_rejected(open_pair(train, test, ""), &["line 3", "--missing drop", "--missing fill"]);

    let dropped = open_pair(train, test, "--missing drop").unwrap();
    assert_eq!((dropped.get_row_count(Split::Train), dropped.get_row_count(Split::Test)), (1, 1));
    assert_contains(dropped, &["3 rows dropped", "1 row dropped"]);

    let filled = open_pair(train, test, "--missing fill").unwrap();
    assert_eq!(collect_rows(&filled, Split::Train).0, [1.0, 1.0, 0.0, 2.0, 0.0, 1.0, 3.0, 0.5, 0.5]);
    assert_eq!(collect_rows(&filled, Split::Test).0, [2.0, 0.0, 1.0, 9.0, 1.0, 0.0]);
    assert_contains(filled, &["1 row dropped", "2 missing cells filled"]);

    assert_eq!(open_whole("x,z,y\n1,?,a\n2,?,b\n", "--drop z").unwrap().get_row_count(Split::Train), 2);
    assert_rejected(
        open_file("x,z,y\n1,?,a\n2,?,b\n", "--missing fill"),
        &["\"z\"", "every cell is missing"],
    );
    assert_rejected(open_file("x,z,y\n1,?,a\n2,?,b\n", "--missing drop"), &["every row has a missing cell"]);
}

#[test]
fn a_marker_is_missing_by_value_or_by_text() {
    let text = "x,y\n1,a\n-77.0,a\nOVER,b\n3,b\n";
    let flags = "--missing-value -77 --missing-value over";
    assert_rejected(open_whole(text, flags), &["line 3", "marks a missing value"]);
    let filled = open_whole(text, &format!("{flags} --missing fill")).unwrap();
    assert_eq!(collect_rows(&filled, Split::Train).0, [1.0, 2.0, 2.0, 3.0]);
}

#[test]
fn a_mostly_empty_column_is_to_be_dropped_rather_than_its_rows() {
    let text = "x,y,remark\n1,0.5,\n2,1.5,checked\n3,2.5,\n4,3.5,\n";
    for flags in ["", "--label y"] {
        let error = open_whole(text, flags).unwrap_err().to_string();
        assert!(error.contains("--drop 3") && !error.contains("--missing"), "{error}");
        assert_eq!(open_whole(text, &format!("{flags} --drop 3")).unwrap().get_row_count(Split::Train), 4);
    }
}

#[test]
fn class_codes_with_one_value_stay_distinct() {
    let data =
        open_pair("1,2.1\n2,2.10\n3,2.2\n4,2.1\n", "1;2,10\n2;2,1\n3;2,20\n", "--task classify").unwrap();
    assert_eq!(data.schema().classes(), ["2.1", "2.10", "2.2"]);
    assert_eq!(collect_rows(&data, Split::Test).1, [1.0, 0.0, 2.0]);
}

#[test]
fn a_truncated_last_row_is_no_new_class() {
    for (complete, truncated) in [("blocked", "blo"), ("12", "1")] {
        let rows = format!("1,{complete}\n2,{complete}0\n3,{complete}\n4,{complete}0\n");
        assert_rejected(
            open_file(format!("{rows}5,{truncated}"), "--task classify"),
            &["line 5", "truncated", "move it up"],
        );
        assert_eq!(
            open_file(format!("5,{truncated}\n{rows}"), "--task classify").unwrap().schema().count_outputs(),
            3
        );
    }
}

#[test]
fn text_is_one_hot_coded() {
    let data = open_pair("c,x,y\nred,1,a\nblue,2,b\n", "c,x,y\npink,3,a\nred,4,a\n", "").unwrap();
    assert_eq!(data.schema().list_input_names(), ["c=blue", "c=red", "x"]);
    assert_eq!(collect_rows(&data, Split::Test).0, [0.0, 0.0, 3.0, 0.0, 1.0, 4.0]);
    assert_contains(data, &["one-hot coded: \"c\"", "never saw", "pink"]);

    let doors = "doors,y\n2,a\n5more,b\n10,a\n";
    assert_rejected(open_file(doors, ""), &["line 3", "5more", "--categorical 1"]);
    let names = open_file(doors, "--categorical doors").unwrap().schema().list_input_names();
    assert_eq!(names, ["doors=2", "doors=10", "doors=5more"]);
}

#[test]
fn text_that_is_no_category_is_rejected() {
    for price in ["$5", "5 kg", "5%", "1'200", "inf"] {
        assert_rejected(open_file(format!("price,y\n{price},a\n{price},b\n"), ""), &["line 2", price]);
    }
    let names: String = (0..70).map(|row| format!("name{},1,a\n", row % 40)).collect();
    assert_rejected(open_file(&names, ""), &["names or dates", "--drop 1"]);
    assert_eq!(open_file(&names, "--drop 1").unwrap().schema().count_inputs(), 1);
    for typo in ["Rosé", "rosé.", "ｒosé"] {
        assert_rejected(
            open_file(format!("1,rosé\n2,{typo}\n3,rosé\n"), ""),
            &["differ only", "--task classify"],
        );
        assert_rejected(open_pair("1,rosé\n2,red\n", format!("1,{typo}\n"), ""), &["line 1", "is spelled"]);
    }
}

#[test]
fn classes_keep_their_spelling_in_a_stable_order() {
    let cases: [(&[&str], &[&str]); 6] = [
        (&["only"], &["only"]),
        (&["+1", "-1", "1.0"], &["-1", "+1"]),
        (&["9", "1", "5"], &["1", "5", "9"]),
        (&["10", "2", "0"], &["0", "2", "10"]),
        (&["pear", "Äpfel", "None"], &["None", "pear", "Äpfel"]),
        (&["a", "A", "7"], &["7", "A", "a"]),
    ];
    for (labels, classes) in cases {
        let text: String = labels.iter().map(|label| format!("0.5,{label}\n")).collect();
        let data = open_whole(text.repeat(3), "").unwrap();
        assert_eq!(data.schema().classes(), classes);
        let first = collect_rows(&data, Split::Train).1[0] as usize;
        assert_eq!(classes[first], labels[0]);
    }
    assert_eq!(open_file("1,rosé\n2,rose\u{301}\n", "").unwrap().schema().classes(), ["rosé"]);
    let with_commas = open_whole("0,5;1,0\n0,5;1\n0,5;2\n", "").unwrap();
    assert_eq!(collect_rows(&with_commas, Split::Train).1, [0.0, 0.0, 1.0]);
}

#[test]
fn the_task_is_inferred_or_requires_the_option() {
    let infer_task = |text: &str, flags| open_whole(text, flags).unwrap().schema().task();
    let even = || (0..300).map(|row| row % 30);
    assert_eq!(infer_task("1,0.5\n2,1\n", ""), Task::Regress);
    assert_eq!(infer_task("1,0.5\n2,1\n", "--task classify"), Task::Classify);
    assert_eq!(infer_task(&create_target_table("y", (0..30).map(|row| row % 3)), ""), Task::Classify);
    assert_eq!(
        infer_task(&create_target_table("y", (0..30).map(|row| row % 3)), "--task regress"),
        Task::Regress
    );
    assert_eq!(infer_task(&create_target_table("y", 0..1000), ""), Task::Regress);
    assert_eq!(infer_task(&create_target_table("label", even()), ""), Task::Classify);
    assert_rejected(open_file(create_target_table("y", even()), ""), &["--task classify or --task regress"]);
    assert_contains(
        open_file(create_target_table("y", (0..600).map(usize::isqrt)), "").unwrap(),
        &["regress", "a guess"],
    );
    assert_rejected(open_file("1,a\n2,b\n", "--task regress"), &["line 1", "not a number"]);
}

#[test]
fn columns_are_selected_by_name_or_number() {
    let text = "key,u,v,w\n7,1,2,3\n9,4,5,6\n";
    let data = open_whole(text, "--drop 1 --label w --label 2").unwrap();
    assert_eq!(data.schema().list_target_names(), ["w", "u"]);
    assert_eq!(collect_rows(&data, Split::Train), (vec![2.0, 5.0], vec![3.0, 1.0, 6.0, 4.0]));
    assert_eq!(open_whole(text, "--drop w").unwrap().schema().list_target_names(), ["v"]);
    assert_contains(open_whole("class,x\na,1\nb,2.5\n", "").unwrap(), &["--label 1"]);
    for flags in ["--label 0", "--label 5", "--drop z"] {
        assert_rejected(open_file(text, flags), &["none of its 4 columns", "\"key\""]);
    }
    assert_rejected(open_file(text, "--label u --drop 2"), &["both"]);
    assert_rejected(open_file(text, "--label u --label v --task classify"), &["one target"]);
}

#[test]
fn a_file_of_only_times_has_no_target() {
    let text = "start,end\n09:05,09:10\n09:15,09:20\n09:25,09:30\n";
    assert_rejected(open_file(text, "--categorical start"), &["none is the target", "--label"]);
}
