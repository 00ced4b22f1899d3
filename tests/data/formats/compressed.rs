//! gzip files and `.xlsx` workbooks.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use zip::CompressionMethod::Stored;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::ARFF;
use crate::data::memory::measure_peak_bytes;
use crate::data::*;

const CSV: &str = "mass,tag,kind\n1.5,# 1,a\n0.001,red,b\n";

fn compress_bytes(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn build_archive(entries: &[(String, String)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A workbook with these `<sheetData>` contents, in which style 1 is a date.
fn build_workbook(sheets: &[&str]) -> Vec<u8> {
    let schema = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let relate = |id: &str, kind: &str, target: &str| {
        format!("<Relationship Id='{id}' Type='{schema}/{kind}' Target='{target}'/>")
    };
    let (mut entries, mut names, mut relations) = (Vec::new(), String::new(), String::new());
    for (number, sheet) in (1..).zip(sheets) {
        names += &format!("<sheet name='Sheet{number}' sheetId='{number}' r:id='r{number}'/>");
        relations += &relate(&format!("r{number}"), "worksheet", &format!("worksheets/{number}.xml"));
        entries.push((
            format!("xl/worksheets/{number}.xml"),
            format!("<worksheet><sheetData>{sheet}</sheetData></worksheet>"),
        ));
    }
    let fixed_entries = [
        (
            "_rels/.rels",
            format!("<Relationships>{}</Relationships>", relate("r", "officeDocument", "xl/workbook.xml")),
        ),
        ("xl/workbook.xml", format!("<workbook xmlns:r='{schema}'><sheets>{names}</sheets></workbook>")),
        ("xl/_rels/workbook.xml.rels", format!("<Relationships>{relations}</Relationships>")),
        (
            "xl/styles.xml",
            "<styleSheet><cellXfs><xf numFmtId='0'/><xf numFmtId='22'/></cellXfs></styleSheet>".to_owned(),
        ),
    ];
    entries.extend(fixed_entries.map(|(name, content)| (name.to_owned(), content)));
    build_archive(&entries)
}

/// The cells of `csv`, from cell B3 on.
fn format_sheet(csv: &str) -> String {
    let format_row = |(row, line): (usize, &str)| {
        let cells = ('B'..).zip(line.split(',')).map(|(column, text)| match text.parse::<f64>() {
            Ok(_) => format!("<c r='{column}{row}'><v>{text}</v></c>"),
            Err(_) => format!("<c r='{column}{row}' t='inlineStr'><is><t>{text}</t></is></c>"),
        });
        format!("<row r='{row}'>{}</row>", cells.collect::<String>())
    };
    (3..).zip(csv.lines()).map(format_row).collect()
}

#[test]
fn gzip_wraps_every_format() {
    let csv = CSV.replace("# 1", "blue").into_bytes();
    let two_members = [compress_bytes(&csv[..20]), compress_bytes(&csv[20..])].concat();
    let read = |content: &[u8]| collect_rows(&open_whole(content, "").unwrap(), Split::Train);
    assert_eq!(read(&two_members), read(&csv));
    for content in
        [csv, ARFF.into(), "1 1:2\n0 2:3\n".into(), build_npy("|u1", false, "(2, 2)", [7, 0, 9, 1])]
    {
        let compressed = compress_bytes(&content);
        assert_eq!(read(&compressed), read(&content));
        assert_rejected(open_file(&compressed[..compressed.len() - 1], ""), &["truncated"]);
    }
}

#[test]
fn a_workbook_reads_like_its_csv() {
    let sheet = format_sheet(&format!("Fruit\n\n{CSV}"));
    for flags in ["", "--decimal comma", "--separator tab", "--skip-lines 4"] {
        let data = open_whole(build_workbook(&["", &sheet, &format_sheet("notes")]), flags).unwrap();
        assert_eq!(data.schema().list_input_names(), ["mass", "tag=# 1", "tag=red"]);
        assert_eq!(collect_rows(&data, Split::Train), (vec![1.5, 1.0, 0.0, 0.001, 0.0, 1.0], vec![0.0, 1.0]));
        assert_contains(data, &["only the worksheet \"Sheet2\""]);
    }
    let with_row = |row: &str| open_whole(build_workbook(&[&(format_sheet(CSV) + row)]), "");
    assert_rejected(with_row("<row r='9'><c r='B9'><v>2</v></c></row>"), &["line 9, column 3", "empty"]);
    assert_rejected(with_row("<row r='2'><c r='B2'><v>2</v></c></row>"), &["row 2", "out of order"]);
    assert_rejected(open_file(build_workbook(&[""]), ""), &["no rows"]);
    assert_rejected(open_file(build_archive(&[("a.csv".into(), CSV.into())]), ""), &["extract"]);
}

#[test]
fn a_date_in_a_workbook_is_not_a_number() {
    let sheet = format_sheet("x,day\n1.5,45352.75\n0.5,0.25\n")
        .replace("'C4'", "'C4' s='1'")
        .replace("'C5'", "'C5' s='1'");
    let data = open_whole(build_workbook(&[&sheet]), "--label day --task classify").unwrap();
    assert_eq!(data.schema().classes(), ["06:00:00", "2024-03-01 18:00:00"]);
}

#[test]
fn expansion_past_the_limit_is_rejected_in_bounded_memory() {
    const DISTANT_ROW: &str = "<row r='100000'><c r='ZZ100000'><v>1</v></c></row>";
    let gzip = compress_bytes("0".repeat(1 << 20)).repeat(2000);
    // The last entry's record in the central directory declares 2 GiB.
    let mut large_entry = build_workbook(&[&format_sheet(CSV)]);
    let record_offset = large_entry.array_windows().rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    large_entry[record_offset + 27] = 0x80;
    // Padding makes this workbook large enough for its cell, but gzip removes the padding.
    let mut padded = ZipWriter::new_append(Cursor::new(build_workbook(&[DISTANT_ROW]))).unwrap();
    padded.start_file("padding", SimpleFileOptions::default().compression_method(Stored)).unwrap();
    padded.write_all(&[0; 1 << 20]).unwrap();
    let nested = compress_bytes(padded.finish().unwrap().into_inner());
    for content in [gzip, build_workbook(&[DISTANT_ROW]), large_entry, nested] {
        let (outcome, peak_bytes) = measure_peak_bytes(|| open_file(&content, ""));
        assert_rejected(outcome, &["limit of 64 MiB", "CSV"]);
        assert!(peak_bytes < 8 << 20, "{peak_bytes} bytes");
    }
}
