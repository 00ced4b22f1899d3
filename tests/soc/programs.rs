//! Whole C programs on generated directories.

use std::fs;

use relm_hw::codegen::project;
use relm_hw::data::{Split, Task};
use relm_hw::design::{Design, DesignOptions, Features};

use crate::soc::firmware::{get_result_words, split_packets};
use crate::soc::fixture::{
    CLASSES, EXTERNAL, RAW, create_make_command, create_scratch_directory, find_tool, run_command,
};

#[test]
fn the_example_learns_and_predicts() {
    for (fixture, metric) in [(&*CLASSES, "accuracy: "), (&*RAW, "R2: "), (&*EXTERNAL, "accuracy: ")] {
        fixture.build_shell();
        let output_text = run_command(create_make_command(&fixture.directory).arg("example"));
        let scores: Vec<f64> =
            output_text.lines().filter_map(|line| line.strip_prefix(metric)?.parse().ok()).collect();
        assert!(scores.len() == 2 && scores[0] > 0.9 && output_text.ends_with("PASS\n"), "{output_text}");
    }
}

#[test]
fn every_kind_of_driver_compiles_cleanly_as_c_and_its_header_as_cpp() {
    let directory = create_scratch_directory("kinds");
    for (task, raw, features) in [
        (Task::Classify, true, Features::Random),
        (Task::Regress, false, Features::Random),
        (Task::Regress, true, Features::External),
    ] {
        let hidden = (features == Features::Random).then_some(2);
        let (task, raw_inputs, features) = (Some(task), Some(raw), Some(features));
        let small = DesignOptions { inputs: Some(1), outputs: Some(1), pes: Some(1), ..Default::default() };
        let design = Design::new(&DesignOptions { task, raw_inputs, features, hidden, ..small }).unwrap();
        project::write_project(&directory, &project::generate_project(&design, None)).unwrap();
        let flags = "-Wall -Wextra -pedantic -Werror -fsyntax-only -Isw";
        let script = format!(
            "cc -std=c99 {flags} sw/*.c sw/example/main.c && c++ -std=c++11 {flags} -x c++ sw/relm_driver.h"
        );
        run_command(find_tool("sh").args(["-c", &script]).current_dir(&directory));
    }
}

#[test]
fn the_driver_needs_nothing_but_memcpy() {
    let directory = create_scratch_directory("symbols");
    let script =
        r#"cc -std=c99 -ffreestanding -fno-stack-protector -r -nostdlib "$0"/sw/*.c -o all.o && nm -u all.o"#;
    let undefined_symbols =
        run_command(find_tool("sh").args(["-c", script]).arg(&RAW.directory).current_dir(directory));
    assert!(
        undefined_symbols.lines().all(|line| line.ends_with("memcpy") || line.ends_with("_TABLE_")),
        "{undefined_symbols}"
    );
}

#[test]
#[ignore = "slow: builds two cores"]
fn two_cores_and_their_drivers_work_side_by_side() {
    let directory = create_scratch_directory("pair");
    let (mut rows, mut expected) =
        (format!("#define ROWS {}\n", RAW.job.data.get_row_count(Split::Train)), String::new());
    let (mut rtl, mut sources) = ("RTL=../pair.v".to_owned(), "EXAMPLE=../pair.c".to_owned());
    for (fixture, side) in [(&*CLASSES, "first"), (&*RAW, "second")] {
        let (design, batch) = (fixture.design(), fixture.get_rows(Split::Train));
        let files = project::generate_project(design, Some(fixture.job.data.schema()));
        project::write_project(&directory.join(side), &files).unwrap();
        for path in files.iter().map(|file| format!(" ../{side}/{}", file.path)) {
            if path.contains("/rtl/") {
                rtl += &path;
            } else if path.contains("second/sw/left_") && path.ends_with(".c") {
                sources += &path;
            }
        }
        let packets = split_packets(&fixture.job.scaling.encode_samples(&batch), batch.row_count);
        let words: String = packets.concat().iter().map(|word| format!("{word},")).collect();
        rows += &format!("static const int16_t {}_rows[] = {{{words}}};\n", design.spec().name);
        let core = fixture.job.fit_core(&mut |_| {}).unwrap().0;
        let prediction = &core.predict(&packets[0][..design.spec().inputs]).unwrap()[0];
        expected.extend(
            get_result_words(prediction, design.is_classifier()).iter().map(|word| format!("{word} ")),
        );
    }
    for (name, text) in
        [("rows.h", &*rows), ("pair.c", include_str!("pair.c")), ("pair.v", include_str!("pair.v"))]
    {
        fs::write(directory.join(name), text).unwrap();
    }
    let arguments = ["example", "TOP=pair", &rtl, &sources];
    assert_eq!(
        run_command(
            create_make_command(&directory.join("first")).args(arguments).env("CPATH", "../second/sw")
        ),
        expected
    );
}
