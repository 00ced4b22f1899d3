//! Flags, design files and their refusals.

use relm_hw::data::{Batch, DataOptions, Dataset, Targets, Task};
use relm_hw::design::DesignOptions;
use relm_hw::formats::DesignFile;
use relm_hw::training::{JobOptions, TrainingJob};

use super::*;

#[test]
fn bad_options_and_data_are_refused_by_name() {
    let directory = TestDirectory::new();
    directory.write("bad.csv", "a,b,c\n1,2,x\n3,1e400,y\n");
    let cases: [(&str, &[&str]); 14] = [
        ("--pes 0", &["--pes"]),
        ("--hidden 100000", &["--hidden"]),
        ("--ridge -1", &["--ridge"]),
        ("--ridge 1e-5 --matrix-bits 12", &["--ridge", "--matrix-bits"]),
        ("--feature-bits 3", &["--feature-bits"]),
        ("--preconditioner-rank 65", &["--preconditioner-rank 65", "0 to 64"]),
        ("--name reg", &["reg"]),
        ("--name 3elm", &["3elm"]),
        ("--sample-bits 8", &["--sample-bits", "3000", "12"]),
        ("--inputs 5 --outputs 2", &["--data", "--inputs 5"]),
        ("--data plants.csv --outputs 2", &["--outputs 2", "has 3"]),
        ("--data absent.csv", &["absent.csv"]),
        ("--data bad.csv", &["bad.csv", "line 3"]),
        ("--config absent.toml", &["absent.toml"]),
    ];
    for (flags, words) in cases {
        directory.assert_refuses(&format!("train --save m {flags}"), words);
    }
    assert_eq!(directory.list_files(), ["bad.csv", "plants.csv"]);
}

#[test]
fn flags_override_a_design_file() {
    let directory = TestDirectory::new();
    directory.write("d.toml", "\u{feff}version = 1\r\npes = 4\r\nhidden = 24\r\ngain = 2\r\n");
    let sizes = |flags: &str| {
        let report = directory.run_json(&format!("train --config d.toml {flags}"));
        ["pes", "hidden"].map(|key| report["design"][key].as_u64().unwrap())
    };
    assert_eq!([sizes(""), sizes("--pes 8"), sizes("--features external")], [[4, 24], [8, 24], [4, 22]]);
    directory.run("gen --inputs 21 --outputs 3 -o core", 0);
    let report = directory.run_json("train --config core/design.toml --hidden 16");
    assert_eq!(report["design"]["preconditioner_rank"], 8);
}

#[test]
fn an_invalid_design_file_is_refused_with_its_name_and_the_cause() {
    let directory = TestDirectory::new();
    let cases = [
        ("version = 1\npess = 4", "pess"),
        ("version = 1\npes = 'many'", "pes"),
        ("version = 1\npes = 0", "--pes"),
        ("version = 1\npes = ", "line 2"),
        ("version = 1\n[data]\ncolor = 1", "color"),
        ("version = 1\ntask = 'regress'", "--task"),
        ("version = 2\nlanes = 2", "lanes"),
        ("version = 3\nnew_key = 1", "version 3"),
        ("pes = 4", "version = 1"),
    ];
    for (text, cause) in cases {
        directory.write("d.toml", text);
        directory.assert_refuses("train --config d.toml --data plants.csv", &["d.toml", cause]);
    }
}

#[test]
fn a_design_resolves_without_data() {
    let built_in = JobOptions::default().resolve_job().unwrap();
    assert_eq!((built_in.design.spec().inputs, built_in.job.is_some()), (21, true));

    let design = DesignOptions { inputs: Some(5), outputs: Some(2), ..Default::default() };
    let data = DataOptions { task: Some(Task::Regress), ..Default::default() };
    let resolved = JobOptions { design, data, ..Default::default() }.resolve_job().unwrap();
    assert!(resolved.job.is_none() && resolved.schema.is_none() && !resolved.design.is_classifier());

    let directory = TestDirectory::new();
    for plan in [resolved, built_in] {
        directory.write("d.toml", DesignFile::new(&plan.design, plan.schema.as_ref()).to_toml());
        let mut request = JobOptions { config: Some(directory.path("d.toml")), ..Default::default() };
        let stored = request.resolve_job().unwrap();
        assert_eq!((stored.design, stored.schema), (plan.design, plan.schema));
        request.design.inputs = Some(9);
        assert_eq!(request.resolve_job().unwrap().schema, None);
    }
}

#[test]
fn the_sums_grow_for_more_rows_than_the_default_holds() {
    let batch =
        |rows| Batch { row_count: rows, inputs: vec![1.0; rows], targets: Targets::Classes(vec![0; rows]) };
    let data = Dataset::from_rows(1, 2, batch(1 << 21), batch(1)).unwrap();
    assert_eq!(TrainingJob::new(data, &DesignOptions::default()).unwrap().design.spec().sample_bits, 22);
}

#[test]
fn help_has_examples_and_shells_have_completions() {
    let directory = TestDirectory::new();
    for command in ["", "train", "predict"] {
        assert_contains(&directory.run(&format!("{command} --help"), 0).0, &["Examples:"]);
    }
    for shell in ["bash", "zsh", "fish"] {
        assert_contains(&directory.run(&format!("completions {shell}"), 0).0, &["predict", "matrix-bits"]);
    }
}

#[test]
fn the_refusal_of_an_oversized_core_suggests_only_existing_options() {
    let directory = TestDirectory::new();
    let help = directory.run("synth --help", 0).0;
    for flags in ["--device ecp5-25k --pes 40 --hidden 40", "--device ice40-up5k --pes 64 --hidden 512"] {
        let message = directory.run(&format!("synth --inputs 4 --outputs 2 {flags}"), 1).1;
        assert_contains(&message, &["does not fit", "multipliers of", "--pes"]);
        let words = message.split_whitespace().map(|word| word.trim_end_matches(','));
        assert_contains(&help, &words.filter(|word| word.starts_with("--")).collect::<Vec<_>>());
    }
}
