//! The LiteX wrapper, in a SoC that LiteX generates and Icarus runs.

use std::fs;
use std::path::{Path, PathBuf};

use crate::soc::fixture::{create_scratch_directory, find_tool, generate_directory, run_command};
use crate::soc::picorv32::{create_compiler_command, list_files};
use crate::support::{assert_contains, parse_design};

const SOURCE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sim/soc/litex_soc");

#[test]
fn a_litex_soc_runs_the_driver_on_a_core_of_each_bus_and_gets_their_interrupts() {
    let directory = create_scratch_directory("litex");
    let mut compiler = create_compiler_command();
    // Both names are Python keywords.
    let wrappers = [("lambda", "axi"), ("None", "wishbone")].map(|(name, bus)| {
        let options = format!("name='{name}' bus='{bus}' inputs=2 outputs=2 pes=1 features='external'");
        let core_directory = generate_directory(&format!("litex/{bus}"), &parse_design(&options));
        compiler.arg("-I").arg(core_directory.join("sw")).args(list_files(&core_directory.join("sw"), "c"));
        core_directory.join(format!("integration/{name}_litex.py"))
    });
    compiler.arg(format!("{SOURCE_DIRECTORY}/firmware.c")).args(["-lgcc", "-o", "rom.elf"]);
    run_command(compiler.current_dir(&directory));
    let run_tool = |command_line: &str, paths: &[PathBuf]| {
        let mut words = command_line.split(' ');
        let mut command = find_tool(words.next().unwrap());
        run_command(command.args(words).args(paths).current_dir(&directory))
    };
    run_tool("riscv64-unknown-elf-objcopy -Obinary rom.elf rom.bin", &[]);
    run_tool("ruff check --no-cache", &wrappers);
    run_tool("ruff format --no-cache --check", &wrappers);
    run_tool(
        "mypy --disallow-untyped-defs --ignore-missing-imports --no-site-packages --cache-dir ../../mypy",
        &wrappers,
    );

    let arguments = [format!("{SOURCE_DIRECTORY}/build.py").into(), "rom.bin".into()];
    let output_text = run_tool("python3", &[&arguments[..], &wrappers].concat());
    let addresses = fs::read_to_string(directory.join("mem.h")).unwrap();
    assert_contains(addresses, &["LAMBDA_BASE 0x80001000", "NONE_BASE 0x80000000"]);

    // Icarus cannot run a source whose path has a quote.
    for source in output_text.lines().filter(|line| line.starts_with('/') && line.ends_with(".v")) {
        let text = fs::read(source).unwrap();
        fs::write(directory.join(Path::new(source).file_name().unwrap()), text).unwrap();
    }
    fs::copy(format!("{SOURCE_DIRECTORY}/testbench.v"), directory.join("testbench.v")).unwrap();
    run_tool("iverilog -s testbench -o soc.vvp", &list_files(&directory, "v"));
    assert_contains(run_tool("vvp -n soc.vvp", &[]), &["PASS"]);
}
