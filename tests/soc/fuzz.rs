//! Corrupted checkpoints in both readers: the library's, and the C driver's under sanitizers.

use std::cell::RefCell;
use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

use proptest::prelude::*;
use relm_hw::formats::checkpoint;

use crate::soc::fixture::{EXTERNAL, create_scratch_directory, find_tool, run_command};
use crate::support::fuzz::{Edits, run_fuzzer};

fn spawn_driver() -> Child {
    let (program, sources) = (create_scratch_directory("fuzz").join("fuzz"), EXTERNAL.directory.join("sw"));
    let mut compiler = find_tool("cc");
    compiler.args(["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-I"]).arg(&sources);
    compiler.args(["checkpoint", "driver"].map(|name| sources.join(format!("head_{name}.c"))));
    run_command(compiler.arg("tests/soc/fuzz.c").arg("-o").arg(&program));
    // The leak checker needs ptrace, which containers often lack, and the driver allocates nothing.
    let mut command = Command::new(program);
    command
        .env("ASAN_OPTIONS", "detect_leaks=0")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

/// Returns whether the driver restores `bytes`.
fn restore_in_driver(driver: &mut Child, bytes: &[u8]) -> bool {
    driver.stdin.as_mut().unwrap().write_all(&[&(bytes.len() as u32).to_ne_bytes(), bytes].concat()).unwrap();
    let mut error = [0];
    driver.stdout.as_mut().unwrap().read_exact(&mut error).expect("the driver crashed");
    error == [0]
}

#[test]
fn a_corrupted_checkpoint_is_restored_or_rejected() {
    let (schema, (original_core, _)) =
        (EXTERNAL.job.data.schema(), EXTERNAL.job.fit_core(&mut |_| {}).unwrap());
    let (original, driver) = (checkpoint::to_bytes(&original_core, schema), RefCell::new(spawn_driver()));
    assert!(restore_in_driver(&mut driver.borrow_mut(), &original));

    let tokens = [&[0][..], &[1], &[0x7f], &[0x80], &[0xff], &[0; 4], &[0xff; 4], &[0; 8], &[0xff; 8]];
    let cases = (Edits::draw(tokens.map(Vec::from).into()), any::<[bool; 2]>());
    run_fuzzer(cases, |(edits, [keeps_offsets, has_valid_crc])| {
        let mut bytes =
            if keeps_offsets { edits.overwrite_in(&original) } else { edits.splice_into(&original) };
        if has_valid_crc && let Some((contents, crc)) = bytes.split_last_chunk_mut() {
            *crc = crc32fast::hash(contents).to_le_bytes();
        }
        // The driver ignores bytes after the checkpoint, which may be in a larger page of flash.
        let is_restored = restore_in_driver(&mut driver.borrow_mut(), &bytes);
        prop_assert!(!is_restored || has_valid_crc || bytes.starts_with(&original));

        let mut core = original_core.clone();
        if checkpoint::restore_core(&mut core, schema, &bytes).is_ok() {
            prop_assert!(has_valid_crc || bytes == original);
            core.predict(&[i16::MIN, i16::MAX]).unwrap();
            core.solve();
        } else {
            prop_assert!(core.sums == original_core.sums && core.weights == original_core.weights);
        }
        Ok(())
    });
    assert!(driver.into_inner().wait().unwrap().success());
}
