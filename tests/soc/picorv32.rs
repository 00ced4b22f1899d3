//! Firmware on PicoRV32 beside the core, in Verilator. With `--nocapture` it prints the benchmark's cycle counts.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use itertools::Itertools;
use relm_hw::codegen::project::Timing;
use relm_hw::design::Design;
use relm_hw::formats::DesignFile;

use crate::soc::fixture::{create_scratch_directory, find_tool, run_command};
use crate::soc::guide::{GUIDE, extract_blocks, run_script};

const SOURCE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sim/soc");

static AXI_SOC: LazyLock<Soc> = LazyLock::new(|| Soc::build("axi", 2));

/// The guide's core and files, and a simulator of soc.v with that core.
struct Soc {
    directory: PathBuf,
}

/// A compiler for firmware without a C library. The caller adds the sources, `-lgcc` and `-o`.
pub fn create_compiler_command() -> Command {
    let mut compiler = find_tool("riscv64-unknown-elf-gcc");
    let flags = "-march=rv32im -mabi=ilp32 -std=c99 -O2 -Wall -Wextra -Werror -ffreestanding -nostdlib \
                 -ffunction-sections -Wl,--gc-sections,--no-warn-rwx-segments";
    compiler.args(flags.split_whitespace()).arg(format!("-T{SOURCE_DIRECTORY}/firmware.ld"));
    compiler
}

/// The paths of the files in `directory` that have `extension`.
pub fn list_files(directory: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|other| other == extension)).sorted().collect()
}

impl Soc {
    fn build(bus: &str, pe_count: u32) -> Self {
        let directory = create_scratch_directory(&format!("picorv32_{bus}_{pe_count}"));
        let commands = extract_blocks(GUIDE, "sh").concat();
        let last_line = commands.lines().position(|line| line.ends_with("> pump.inc")).unwrap();
        let script =
            commands.lines().take(last_line + 1).filter(|line| !line.starts_with("make ")).join("\n");
        assert!(script.contains("--pes 2 "), "{script}");
        run_script(&directory, &script.replace("--pes 2 ", &format!("--pes {pe_count} --bus {bus} ")));
        fs::write(directory.join("firmware.c"), extract_blocks(GUIDE, "c")[0]).unwrap();
        for header in ["stdio.h", "stdlib.h", "string.h"] {
            fs::write(directory.join(header), "#include \"runtime.h\"\n").unwrap();
        }

        // Verilator cannot build in a path with a space.
        let build_directory = tempfile::tempdir().unwrap();
        fs::copy(format!("{SOURCE_DIRECTORY}/main.cpp"), build_directory.path().join("main.cpp")).unwrap();
        let find_cpu = "import pythondata_cpu_picorv32 as cpu; print(cpu.data_file('picorv32.v'))";
        let cpu_source = run_command(find_tool("python3").args(["-c", find_cpu]));
        let flags =
            "--cc --exe --build --top-module soc --timescale 1ns/1ps -Wno-lint -Wno-style --Mdir . main.cpp";
        let mut verilator = find_tool("verilator");
        verilator
            .args(flags.split(' '))
            .args(["-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0"]);
        verilator.arg(format!("-D{}", bus.to_uppercase())).arg(format!("{SOURCE_DIRECTORY}/soc.v"));
        verilator.args(list_files(&directory.join("core/rtl"), "v")).arg(cpu_source.trim_end());
        run_command(verilator.current_dir(&build_directory));
        fs::copy(build_directory.path().join("Vsoc"), directory.join("simulator")).unwrap();
        Self { directory }
    }

    /// Links `sources` with the driver, runs them until they exit with status 0, and returns the console's text.
    fn run_firmware(&self, name: &str, sources: &[&str]) -> String {
        let (directory, image) = (&self.directory, format!("{name}.hex"));
        let mut compiler = create_compiler_command();
        compiler.args(["-I.", "-Icore/sw", "-Icore/sw/example", "-I", SOURCE_DIRECTORY]).args(sources);
        compiler
            .arg(format!("{SOURCE_DIRECTORY}/runtime.c"))
            .args(list_files(&directory.join("core/sw"), "c"));
        run_command(compiler.args(["-lgcc", "-o", name]).current_dir(directory));
        run_command(
            find_tool("riscv64-unknown-elf-objcopy").args(["-Overilog", name, &image]).current_dir(directory),
        );
        run_command(
            Command::new(directory.join("simulator"))
                .arg(format!("+firmware={image}"))
                .current_dir(directory),
        )
    }

    fn check_guide_firmware(&self) {
        let console_text = self.run_firmware("guide", &["firmware.c"]);
        assert!(console_text.starts_with(extract_blocks(GUIDE, "text")[0]), "{console_text}");
    }

    fn load_design(&self) -> Design {
        Design::new(&DesignFile::load(&self.directory.join("core/design.toml")).unwrap().options).unwrap()
    }

    /// Returns the cycles of each line of the benchmark.
    fn run_benchmark(&self) -> BTreeMap<String, u32> {
        fs::write(self.directory.join("hidden_layer.h"), format_hidden_layer(&self.load_design())).unwrap();
        let [benchmark, software] =
            ["benchmark", "software"].map(|name| format!("{SOURCE_DIRECTORY}/{name}.c"));
        let console_text = self.run_firmware("benchmark", &[&benchmark, &software]);
        println!("{console_text}");
        let parse_line = |line: &str| {
            let (operation, cycles) = line.split_once(": ")?;
            Some((operation.to_owned(), cycles.parse().ok()?))
        };
        console_text.lines().filter_map(parse_line).collect()
    }
}

/// The constants that software.c needs to compute the core's features.
fn format_hidden_layer(design: &Design) -> String {
    let layer = design.generate_hidden_layer().unwrap();
    let weights = layer.nodes.iter().flat_map(|node| node.iter_weights()).join(",");
    let biases = layer.nodes.iter().map(|node| node.bias).join(",");
    let activations = layer.table.iter().map(|value| value << layer.activation_shift).join(",");
    format!(
        "static const int32_t hidden_weights[] = {{{weights}}}, biases[] = {{{biases}}};\n\
         static const int16_t activations[] = {{{activations}}};\n\
         #define ACTIVATION_SHIFT {}\n#define RIDGE {:e}f\n",
        layer.shape.shift,
        design.spec().ridge
    )
}

#[test]
#[ignore = "slow: builds a SoC"]
fn the_guides_firmware_prints_the_guides_output() {
    AXI_SOC.check_guide_firmware();
}

#[test]
#[ignore = "slow: builds a SoC"]
fn the_word_functions_train_in_300_cycles_and_add_at_most_240_to_a_prediction() {
    let cycles = AXI_SOC.run_benchmark();
    assert!(cycles["train, mapped"] <= 300 && cycles["train in one call, mapped"] <= 300, "{cycles:#?}");
    let latency = Timing::new(&AXI_SOC.load_design()).latency;
    assert!(u64::from(cycles["predict, mapped"]) <= latency + 240, "the latency is {latency}: {cycles:#?}");
    for operation in ["train", "solve", "predict"] {
        let get_cycles = |method: &str| cycles[&format!("{operation}, {method}")];
        assert!(get_cycles("mapped").max(get_cycles("bus functions")) < get_cycles("plain C"), "{cycles:#?}");
    }
}

mod extended {
    use super::*;

    #[test]
    #[ignore = "slow: a second Verilator build"]
    fn with_8_pes_a_prediction_takes_at_most_400_cycles() {
        let cycles = Soc::build("axi", 8).run_benchmark();
        assert!(cycles["predict, mapped"] <= 400, "{cycles:#?}");
    }

    #[test]
    #[ignore = "slow: a second Verilator build"]
    fn the_same_firmware_runs_over_wishbone() {
        let soc = Soc::build("wishbone", 2);
        soc.check_guide_firmware();
        assert!(soc.run_benchmark().contains_key("predict, mapped"));
    }
}
