//! The driver on processors whose `int` and `size_t` have 16 bits. On AVR, `double` also has only 32.

use std::fs;
use std::path::Path;

use relm_hw::codegen::project;
use relm_hw::data::Task;
use relm_hw::design::{Design, DesignOptions};
use relm_hw::formats::checkpoint;

use crate::soc::fixture::{CLASSES, RAW, create_scratch_directory, find_tool, run_command, try_command};

const MSP430: &str = "clang --target=msp430 -ffreestanding";
const AVR: &str = "avr-gcc -mmcu=atmega2560";

/// Compiles one C file to assembly. Returns whether that succeeded, and the diagnostics.
fn compile_source(compiler: &str, flags: &str, directory: &Path, source: &Path) -> (bool, String) {
    let (program, target_flags) = compiler.split_once(' ').unwrap();
    let arguments = format!("{target_flags} -std=c99 -Os -Isw -S -o /dev/null {flags}");
    try_command(find_tool(program).args(arguments.split_whitespace()).arg(source).current_dir(directory))
}

fn write_driver(directory: &Path, node_count: usize, outputs: usize, task: Task) -> Design {
    let (hidden, outputs, task) = (Some(node_count), Some(outputs), Some(task));
    let options =
        DesignOptions { inputs: Some(3), pes: Some(1), hidden, outputs, task, ..Default::default() };
    let design = Design::new(&options).unwrap();
    for file in
        project::generate_project(&design, None).into_iter().filter(|file| file.path.starts_with("sw/relm_"))
    {
        fs::create_dir_all(directory.join("sw")).unwrap();
        fs::write(directory.join(file.path), file.contents).unwrap();
    }
    design
}

#[test]
fn the_driver_compiles_without_overflow_or_narrowing() {
    // Its sums have more words than a 16-bit `size_t` counts.
    let large = create_scratch_directory("large_driver");
    write_driver(&large, 400, 2, Task::Regress);
    for directory in [&CLASSES.directory, &RAW.directory, &large] {
        let paths = fs::read_dir(directory.join("sw")).unwrap().map(|entry| entry.unwrap().path());
        let sources: Vec<_> =
            paths.filter(|path| path.extension().is_some_and(|suffix| suffix == "c")).collect();
        assert!(sources.len() >= 3);
        for (source, compiler) in sources.iter().flat_map(|source| [(source, MSP430), (source, AVR)]) {
            let (compiled, diagnostics) =
                compile_source(compiler, "-Wall -Wextra -Wconversion -pedantic -Werror", directory, source);
            assert!(compiled, "{compiler}: {diagnostics}");
        }
    }
}

#[test]
fn sizes_are_exact_and_what_cannot_fit_is_a_compile_error() {
    let directory = create_scratch_directory("small_targets");
    let design = write_driver(&directory, 128, 6, Task::Classify);
    let compile_text = |compiler: &str, text: &str| {
        fs::write(directory.join("main.c"), format!("#include \"relm_driver.h\"\n{text}\n")).unwrap();
        compile_source(compiler, "", &directory, Path::new("main.c"))
    };
    let weight_bytes = 32 + 8 * 128 * 6;
    let total_bytes = weight_bytes + 8 * design.count_sum_words();
    for compiler in [MSP430, AVR] {
        let size_checks = format!(
            "char weights[relm_CHECKPOINT_BYTES(relm_WEIGHTS) == {weight_bytes} ? 1 : -1];
             char total[relm_CHECKPOINT_BYTES_32(relm_SUMS | relm_WEIGHTS) == {total_bytes} ? 1 : -1];"
        );
        assert_eq!(compile_text(compiler, &size_checks), (true, String::new()));
        let (compiled, diagnostics) =
            compile_text(compiler, "size_t size = relm_CHECKPOINT_BYTES(relm_SUMS);");
        assert!(!compiled && diagnostics.contains("too large"), "{compiler}: {diagnostics}");
    }
    let training = "int train(relm_core *core, const double *inputs) { return relm_train(core, inputs, 0); }";
    assert_eq!(compile_text(MSP430, training), (true, String::new()));
    let (compiled, diagnostics) = compile_text(AVR, training);
    assert!(!compiled && diagnostics.contains("needs_a_64_bit_double"), "{diagnostics}");
}

#[test]
fn a_driver_without_a_64_bit_double_accepts_the_fingerprint_of_a_checkpoint() {
    for fixture in [&*CLASSES, &*RAW] {
        let (directory, prefix) =
            (create_scratch_directory("without_double"), format!("{}_", fixture.design().spec().name));
        let bytes = checkpoint::to_bytes(&fixture.job.create_core(), fixture.job.data.schema());
        let initializer: String = bytes.iter().map(|byte| format!("{byte},")).collect();
        let source = include_str!("restore.c").replace("relm_", &prefix).replace("CHECKPOINT", &initializer);
        fs::write(directory.join("restore.c"), source).unwrap();
        let script = r#"cc -std=c99 -D"$1"HAS_DOUBLE=0 -I"$0"/sw "$0"/sw/*.c restore.c && ./a.out"#;
        run_command(
            find_tool("sh").args(["-c", script]).arg(&fixture.directory).arg(&prefix).current_dir(directory),
        );
    }
}
