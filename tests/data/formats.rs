//! ARFF, LIBSVM and `.npy`.

mod compressed;
mod wav;

use super::*;

const ARFF: &str = "% it's a test\n@RELATION fruit\n\n@attribute 'net mass' NUMERIC\n@attribute\tsize {1, 2}\n\
                    @attribute kind{'a, b',\"it's\"}\n@DATA\n1.5, 2, 'it\\'s'\n  % between\n2,1,\"a, b\" % after\n";

#[test]
fn arff_follows_its_declarations() {
    let data = open_whole(ARFF, "").unwrap();
    assert_eq!(data.schema().list_input_names(), ["net mass", "size=1", "size=2"]);
    assert_eq!(data.schema().classes(), ["a, b", "it's"]);
    assert_eq!(collect_rows(&data, Split::Train), (vec![1.5, 0.0, 1.0, 2.0, 1.0, 0.0], vec![1.0, 0.0]));
    let cases = [
        ("1,3,'a, b'", "declares"),
        ("1,2", "3 attributes"),
        ("?,1,'a, b'", "--missing"),
        ("{3 1}", "outside 0..3"),
        ("1,1,'a, b', {2}", "weight"),
    ];
    for (row, cause) in cases {
        assert_rejected(open_file(format!("{ARFF}{row}\n"), ""), &["line 11", cause]);
    }
    assert_rejected(open_file("@relation x\n@attribute a real\n", ""), &["@data"]);
}

#[test]
fn arff_is_tokenized_as_weka_does() {
    let header = "@relation r\n@attribute x real % {unit}\n@attribute region {NA EU,'?',} % {codes}\n\
                  @attribute kind {no,yes}\n@data % rows\n";
    let forms = [
        "0,NA,no\n2,EU,yes\n3,'?',yes\n",
        "0\tNA\tno\n2 EU  yes\n3 , '?' yes\n",
        "0,NA,no,\n,2,,EU,yes,{1}\n3,\"?\",yes% last\n",
        "{}\n{0 2, 1 EU, 2 yes}\n{0 3,1 '?',2 yes}, {1.0}\n",
    ];
    for rows in forms {
        let data = open_whole(format!("{header}{rows}"), "").unwrap();
        assert_eq!(data.schema().list_input_names(), ["x", "region=?", "region=EU", "region=NA"]);
        let inputs = vec![0., 0., 0., 1., 2., 0., 1., 0., 3., 1., 0., 0.];
        assert_eq!(collect_rows(&data, Split::Train), (inputs, vec![0., 1., 1.]), "{rows}");
        assert_rejected(open_whole(format!("{header}{rows}4,?,no\n"), ""), &["line 9", "missing"]);
    }
}

#[test]
fn libsvm_omits_zeros() {
    let data = open_pair("-1\n+1 1:0.5 3:2 # note\n-1 qid:4 2:7 \n", "1 1:4\n", "").unwrap();
    assert_eq!(
        collect_rows(&data, Split::Train),
        (vec![0., 0., 0., 0.5, 0., 2., 0., 7., 0.], vec![0., 1., 0.])
    );
    assert_eq!(collect_rows(&data, Split::Test), (vec![4.0, 0.0, 0.0], vec![1.0]));
    let wider = open_for_prediction(data.schema(), "2:1 4:9\n", "").unwrap();
    assert_eq!(collect_rows(&wider, Split::Test), (vec![0.0, 1.0, 0.0], vec![]));
    assert_contains(wider, &["ignored \"4\""]);

    let from_zero = open_pair("1 0:5 1:6\n2 1:7\n", "1 1:8\n", "").unwrap();
    assert_eq!(collect_rows(&from_zero, Split::Test).0, [0.0, 8.0]);
    for (row, cause) in
        [("1 2:x", "index:number"), ("1 2:1 2:1", "twice"), ("1 1:inf", "finite"), ("1,2 1:1", "labels")]
    {
        assert_rejected(open_file(format!("1 1:1\n{row}\n"), ""), &["line 2", cause]);
    }
}

#[test]
fn npy_reads_in_every_type_and_order() {
    let values = [1_i8, -2, 0, 3, 4, 1];
    let halves = [0x3c00_u16, 0xc000, 0, 0x4200, 0x4400, 0x3c00];
    let arrays = [
        build_npy("<f8", false, "(2, 3)", values.into_iter().flat_map(|x| f64::from(x).to_le_bytes())),
        build_npy(">f4", false, "(2, 3)", values.into_iter().flat_map(|x| f32::from(x).to_be_bytes())),
        build_npy("<f2", false, "(2, 3)", halves.into_iter().flat_map(u16::to_le_bytes)),
        build_npy("<i8", false, "(2, 3)", values.into_iter().flat_map(|x| i64::from(x).to_le_bytes())),
        build_npy("|i1", true, "(2, 3)", [1, 3, 254, 4, 0, 1]),
    ];
    for array in arrays {
        let data = open_whole(array, "").unwrap();
        assert_eq!(collect_rows(&data, Split::Train), (vec![1.0, -2.0, 3.0, 4.0], vec![0.0, 1.0]));
        assert_eq!(data.schema().classes(), ["0", "1"]);
    }
}

#[test]
fn npy_takes_targets_from_a_second_array() {
    let (rows, columns) = (300_000, 2);
    let input = |row: usize, column: usize| (row % 251 + column) as u8;
    let by_column = (0..columns).flat_map(|column| (0..rows).map(move |row| input(row, column)));
    let inputs = write_temp_file(build_npy("|u1", true, "(300000, 2)", by_column));
    let labels =
        write_temp_file(build_npy("|u1", false, "(300000,)", (0..rows).map(|row| input(row, 0) % 2)));
    let with = |labels: &tempfile::NamedTempFile| {
        let (data, labels) = (Some(inputs.path().into()), Some(labels.path().into()));
        Dataset::open(&DataOptions { data, labels, ..parse_options("") })
    };
    let (numbers, classes) = collect_rows(&with(&labels).unwrap(), Split::Train);
    assert!(
        numbers.chunks(2).zip(classes).all(|(row, class)| row[1] == row[0] + 1.0 && class == row[0] % 2.0)
    );
    assert_rejected(
        with(&write_temp_file(build_npy("|u1", false, "(1,)", [0]))),
        &["the inputs have 300000"],
    );
}

#[test]
fn an_invalid_npy_error_names_the_cause() {
    let with =
        |x: f32| build_npy("<f4", false, "(2, 2)", [1.0, 2.0, x, 4.0].into_iter().flat_map(f32::to_le_bytes));
    assert_rejected(open_file(with(f32::NAN), ""), &["row 2, column 1", "--missing"]);
    assert_rejected(open_file(with(f32::INFINITY), ""), &["row 2, column 1", "infinite"]);
    assert_rejected(open_file(build_npy("|u1", false, "(2, 2)", [0; 3]), ""), &["needs 4 bytes"]);
    assert_rejected(open_file(build_npy("|u1", false, "(2, 2, 2)", [0; 8]), ""), &["reshape"]);
    assert_rejected(open_file(build_npy("|O", false, "(2, 2)", [0; 8]), ""), &["plain numbers"]);
}
