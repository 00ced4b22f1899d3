//! Corrupted files of every format give finite rows or a rejection, in bounded memory.

use proptest::prelude::*;
use proptest::sample::select;

use super::memory::measure_peak_bytes;
use super::*;
use crate::support::fuzz::{Edits, run_fuzzer};

const TOKENS: &str =
    "|,|;|\t| |\n|\r|\"|'|\\|#|%|:|{|}|(|?|.|-|0|1|4096|99999999999999999999|1e999|nan|é|\u{feff}|@data";
const FLAGS: [&str; 11] = [
    "",
    "--missing fill",
    "--missing drop",
    "--label 1",
    "--header no",
    "--header yes",
    "--task classify",
    "--categorical 1 --missing fill",
    "--skip-lines 1",
    "--separator space",
    "--decimal comma",
];

fn fuzz_reader(originals: &[impl AsRef<[u8]>]) {
    let originals: Vec<_> = originals.iter().map(|original| original.as_ref().to_vec()).collect();
    let edits = Edits::draw(TOKENS.split('|').map(Vec::from).collect());
    run_fuzzer((select(originals), edits, select(&FLAGS)), |(original, edits, flags)| {
        let corrupted = edits.splice_into(&original);
        let (outcomes, peak_bytes) =
            measure_peak_bytes(|| [open_file(&corrupted, flags), open_pair(&original, &corrupted, flags)]);
        prop_assert!(peak_bytes < 24 << 20, "{peak_bytes} bytes");
        for outcome in outcomes {
            match outcome {
                Err(error) => prop_assert_eq!(error.exit_status(), 2),
                Ok(data) => assert_consistent(&data),
            }
        }
        Ok(())
    });
}

fn assert_consistent(data: &Dataset) {
    let (train, test) = (collect_rows(data, Split::Train), collect_rows(data, Split::Test));
    assert!([&train.0, &train.1, &test.0, &test.1].into_iter().flatten().all(|value| value.is_finite()));
    let class_count = data.schema().classes().len() as f64;
    assert!(class_count == 0.0 || train.1.iter().all(|&class| class < class_count));
    let stored = serde_json::to_string(data.schema()).unwrap();
    assert_eq!(&serde_json::from_str::<Schema>(&stored).unwrap(), data.schema());
}

#[test]
fn corrupted_text_is_read_or_rejected() {
    fuzz_reader(&[
        "Title\n\na,b,label\n1.5,red,x\n2,\"dark blue\",y\n-3e2,red,x\n4,red,y\n",
        "1,5;2;7\r\n2,25;3;7\r\n;;\r\n0,5;4;9\r\n",
        "# u v w\n 1  2 0.5\n 3\t4 1.5\n 5  6 2.5\n",
        "Log,7,a,b\nX,U,I,Start,\nn,V,A,0.5\n3,1.5,2,\n1,2.5,4,\nX,U,I,Start,\n7,0.5,3,\n",
        "\"u\" \"v\"\n\"1\" 2.5 3\n\"2\" 1.5 4\n\"3\" 0.5 3\n",
        "Length,5,,0.1,2\nSource,CH1,,0.4,3\nUnits,V,,0.2,2\n,,,0.7,3\n,,,0.3,2\n",
    ]);
}

#[test]
fn corrupted_arff_is_read_or_rejected() {
    fuzz_reader(&[
        "@relation r\n@attribute 'a b' real\n@attribute c {x,'y z'}\n@data\n1,x\n2,'y z'\n3,x\n",
        "@relation r\n@attribute a real\n@attribute c {NA,y}\n@data\n{0 1}\n{0 2,1 y}\n3\tNA,{1}\n",
    ]);
}

#[test]
fn corrupted_libsvm_is_read_or_rejected() {
    fuzz_reader(&[
        "+1 1:0.5 3:2\n-1 2:7\n+1 1:1 # note\n",
        "0.5 qid:1 0:1 7:-2e1\n1.5 2:7\n-3\n2.5 0:4 1:1\n",
    ]);
}

#[test]
fn corrupted_arrays_and_recordings_are_read_or_rejected() {
    fuzz_reader(&[
        build_npy("<f2", false, "(3, 2)", 0..12),
        build_npy("|i1", true, "(4, 3)", [1; 12]),
        build_wav(2, 16, SampleFormat::Int, &[1, -2, 3, 5, 2, 4]),
        build_wav(3, 32, SampleFormat::Float, &[0.5_f32, 0.1, 0.2, -0.3, 0.4, 0.6]),
    ]);
}
