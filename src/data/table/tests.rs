//! Tables that are opened for a stored schema, and tables that are parsed in chunks.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use tempfile::NamedTempFile;

use super::*;
use crate::data::Dataset;

fn write_file(text: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

fn open_after_training(training_text: &str, text: &str) -> Result<Table> {
    let training_file = write_file(training_text);
    let options =
        DataOptions { data: Some(training_file.path().into()), header: Some(true), ..Default::default() };
    let data = Dataset::open(&options).unwrap();
    Table::open_with_schema(Some(data.schema()), write_file(text).path(), None, &DataOptions::default())
}

/// The line of each row, or `None` for an empty one.
fn collect_lines(table: &Table) -> Vec<Option<u64>> {
    let mut lines = Vec::new();
    let mut visit = |row: Option<&Row>| {
        lines.push(row.map(|row| row.line));
        Ok(())
    };
    table.for_each_row_or_empty(&mut visit).unwrap();
    lines
}

#[test]
fn stored_names_are_a_header_and_empty_rows_are_visited() {
    let training_text = "7,9,y\n1,4,0.5\n8,2,1.5\n3,9,0.25\n";
    let cases: [(&str, &[Option<u64>]); 4] = [
        ("9,7\n1,2\n", &[Some(2)]),
        ("1,2\n3,4\n\n \n", &[Some(1), Some(2)]),
        ("7,9\n,\n1,2\n\n3,4\n,\n\n", &[None, Some(3), None, Some(5), None]),
        ("7,9,text\n1,2,\"a\nb\"\n3,4,c\n", &[Some(3), Some(4)]),
    ];
    for (text, expected) in cases {
        assert_eq!(collect_lines(&open_after_training(training_text, text).unwrap()), expected, "{text}");
    }
    let one_column = open_after_training("x,y\n1,0.5\n8,1.5\n3,0.25\n", "x\n\n1\n\"\"\n").unwrap();
    assert_eq!(collect_lines(&one_column), [None, Some(3), None]);
}

#[test]
fn libsvm_indices_from_the_other_base_are_refused() {
    let from_zero = "1 0:5 1:6\n2 1:7\n1 0:2\n2 0:4 1:1\n";
    let from_one = "1 1:5 2:6\n2 2:7\n1 1:2\n2 1:4 2:1\n";
    for (training_text, text, remedy) in [(from_one, from_zero, "add 1"), (from_zero, from_one, "subtract 1")]
    {
        let message = open_after_training(training_text, text).err().unwrap().to_string();
        assert!(message.contains(remedy), "{message}");
        assert!(open_after_training(training_text, training_text).is_ok());
        assert!(open_after_training(training_text, "1 1:8\n").is_ok());
    }
}

/// Every row with its line, cells and texts, and then the notes or the error. Also the count of plain rows.
fn trace_scan(table: &Table, chunk_bytes: Option<usize>) -> (Vec<String>, usize) {
    let Format::Delimited(layout) = &table.format else { panic!("the table is not delimited text") };
    let (mut trace, mut plain_count) = (Vec::new(), 0);
    let outcome = layout.scan_rows(table, chunk_bytes, &mut |row| {
        trace.push(row.map_or_else(String::new, |row| {
            plain_count += usize::from(matches!(row.cells, Cells::Plain(_)));
            let cells =
                (0..table.columns.len()).map(|position| (row.get_cell(position), row.get_text(position)));
            format!("{}: {:?}", row.line, cells.collect::<Vec<_>>())
        }));
        Ok(())
    });
    trace.push(format!("{:?}", outcome.map_err(|error| error.to_string())));
    (trace, plain_count)
}

/// A line in which `~` stands for the delimiter.
fn generate_line() -> impl Strategy<Value = String> {
    let cells = "7|-0|+1.5|.5|2.|1e3|1e|1e999|0.30000000000000004|1.250|1,5|nan|inf|NA||é| 3 |red|\"4\"|\"a~b\"|\"\"|\
                 \"a\"\"b\"|\"a\nb\"|5\"|\"a\"b| \"c\"|\"\u{200b}d\"|\u{feff}8|# x|#N/A";
    let lines = "| |~~|a~b~c|# note|1~2~3~|1~2~3~4|1~2|\"|\0|\u{feff}\"1~2\"~3";
    let choose = |texts: &'static str| select(texts.split('|').collect::<Vec<_>>());
    prop_oneof![9 => vec(choose(cells), 3).prop_map(|cells| cells.join("~")), 1 => choose(lines).prop_map(String::from)]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1500, ..Default::default() })]

    #[test]
    fn chunks_give_the_rows_and_errors_of_the_general_parser(
        lines in vec(generate_line(), 1..8),
        separator in select(vec![Separator::Comma, Separator::Semicolon, Separator::Space, Separator::Tab]),
        decimal in select(vec![None, Some(DecimalMark::Point), Some(DecimalMark::Comma)]),
        line_end in select(vec!["\n", "\r\n", "\r"]),
        chunk_bytes in 1..40_usize,
    ) {
        let delimiter = char::from(records::get_delimiter(separator)).to_string();
        let convert = |text: &str| text.replace('~', &delimiter).replace('\n', line_end);
        // The layout is inferred from regular rows alone, so that the scan meets every irregular one.
        let start = convert(&format!("a~b~c\n{}", "1~2~3\n".repeat(12)));
        let options = DataOptions { separator: Some(separator), decimal, ..Default::default() };
        let mut table = Table::open(write_file(&start).path(), None, &options).unwrap();
        table.file = DataFile::open(write_file(&(start + &convert(&lines.join("\n")))).path()).unwrap();
        let (trace, plain_count) = trace_scan(&table, Some(chunk_bytes));
        prop_assert_eq!(trace, trace_scan(&table, None).0);
        prop_assert!(plain_count > 0);
    }
}

#[test]
fn a_parallel_map_keeps_the_order_and_reads_at_most_eight_items_ahead() {
    let (read_count, mut results) = (std::cell::Cell::new(0), Vec::new());
    let items = (0..).inspect(|_| read_count.set(read_count.get() + 1));
    let outcome = parallel::map_in_order(
        items,
        |item: usize| 2 * item,
        |result| {
            assert!(read_count.get() <= results.len() + 8);
            results.push(result);
            if results.len() < 100 { Ok(()) } else { Err("stopped") }
        },
    );
    assert_eq!((outcome, results), (Err("stopped"), (0..200).step_by(2).collect()));
}

#[test]
fn a_spill_replays_a_complete_pass_unless_it_exceeds_its_limit() {
    let file = write_file(&"1,2\n".repeat(2 << 20));
    let table = Table::open(file.path(), None, &DataOptions::default()).unwrap();
    // The rows of the first case straddle the blocks, and those of the second take 6 times the file's size.
    for (width, expected_encode_count) in [(37, 2), (7000, 3)] {
        let make_row = |index: usize| (!index.is_multiple_of(10)).then(|| vec![index as f64; width]);
        let (spill, mut encode_count) = (RowSpill::default(), 0);
        // An error ends the first pass early.
        for last_index in [500, 1000, 1000] {
            let mut index = 0;
            let outcome = spill.for_each_row(
                &table,
                |visit| {
                    encode_count += 1;
                    (0..=last_index).try_for_each(|index| visit(make_row(index).as_deref()))?;
                    table.check_row_counts(last_index - 500, 1).map(|()| vec!["note".to_owned()])
                },
                &mut |row| {
                    assert_eq!(row, make_row(index).as_deref());
                    index += 1;
                    Ok(())
                },
            );
            assert_eq!(
                (index, outcome.ok()),
                (last_index + 1, (last_index > 500).then(|| vec!["note".to_owned()]))
            );
        }
        assert_eq!(encode_count, expected_encode_count);
    }
}
