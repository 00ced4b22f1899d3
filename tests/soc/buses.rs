//! The core under tools that others wrote: FuseSoC, and cocotb with cocotbext-axi.

use std::fs;

use relm_hw::codegen::project;
use relm_hw::data::Split;
use relm_hw::design::registers::{Command, Event, MapEntry, Outcome, Register, Status};
use serde_json::{Map, Value, json};

use crate::soc::firmware::{get_result_words, split_packets};
use crate::soc::fixture::{CLASSES, EXTERNAL, create_scratch_directory, find_tool, run_command, try_command};

#[test]
#[ignore = "slow: a whole self-test in Icarus"]
fn fusesoc_lints_and_simulates_the_core() {
    let directory = create_scratch_directory("fusesoc");
    project::write_project(&directory.join("core"), &project::generate_project(EXTERNAL.design(), None))
        .unwrap();
    let fusesoc = |target: &str| {
        let mut command = find_tool("fusesoc");
        command.args(["--cores-root", "core", "run", "--clean", "--target", target, "::head"]);
        try_command(
            command
                .current_dir(&directory)
                .env("XDG_CACHE_HOME", &directory)
                .env("XDG_DATA_HOME", &directory),
        )
    };
    let (passed, output_text) = fusesoc("lint");
    assert!(passed, "{output_text}");
    let (passed, output_text) = fusesoc("sim");
    assert!(passed && output_text.contains("PASS"), "{output_text}");

    fs::write(directory.join("core/tb/vectors.hex"), "").unwrap();
    let top = fs::read_to_string(directory.join("core/rtl/head.v")).unwrap();
    fs::write(directory.join("core/rtl/head.v"), top.replace("endmodule", "wire spare;\nendmodule")).unwrap();
    for (target, cause) in [("lint", "spare"), ("sim", "FAIL")] {
        let (passed, output_text) = fusesoc(target);
        assert!(!passed && output_text.contains(cause), "{output_text}");
    }
}

fn to_number_map(entries: Vec<MapEntry>) -> Map<String, Value> {
    entries.into_iter().map(|entry| (entry.name, entry.number.into())).collect()
}

#[test]
#[ignore = "slow: runs cocotb"]
fn cocotbext_axi_gets_the_models_results_with_pauses_on_every_channel() {
    let (job, design) = (&CLASSES.job, CLASSES.design());
    let (train, test) =
        (CLASSES.get_rows(Split::Train), job.scaling.encode_samples(&CLASSES.get_rows(Split::Test)).inputs);
    let (core, solved) = job.fit_core(&mut |_| {}).unwrap();
    let results: Vec<_> =
        core.predict(&test).unwrap().iter().map(|row| get_result_words(row, true)).collect();
    let job = json!({
        "registers": to_number_map(Register::entries()),
        "commands": to_number_map(Command::entries()),
        "status": to_number_map(Status::entries()),
        "events": to_number_map(Event::entries()),
        "hash": design.compute_hash(),
        "training": split_packets(&job.scaling.encode_samples(&train), train.row_count),
        "sums": core.sums.words(),
        "iterations": solved.iterations,
        "weights": core.weights,
        "tests": test.chunks(design.spec().inputs).collect::<Vec<_>>(),
        "results": results,
    });
    assert_eq!(solved.outcome, Outcome::Converged);
    let directory = create_scratch_directory("cocotb");
    fs::write(directory.join("job.json"), job.to_string()).unwrap();
    find_tool("iverilog");
    let python = run_command(find_tool("cocotb-config").arg("--python-bin"));
    let mut runner = std::process::Command::new(python.trim());
    runner
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/sim/check_buses.py"))
        .env("PYTHONDONTWRITEBYTECODE", "1");
    let output_text = run_command(
        runner.arg(CLASSES.directory.join("rtl")).arg(&design.spec().name).arg(directory.join("job.json")),
    );
    assert!(output_text.contains("TESTS=2 PASS=2"), "{output_text}");
}
