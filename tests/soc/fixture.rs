//! The cores that the tests share, each generated and built once.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, OnceLock};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use relm_hw::codegen::project;
use relm_hw::data::{Batch, Split};
use relm_hw::design::Design;
use relm_hw::training::{JobOptions, TrainingJob};

use crate::support::parse_arguments;

/// Names that would end a string or a comment, be a trigraph or a format, or be taken for the prefix.
pub const LABELS: [&str; 3] = ["*/ \"a\" \\n %s", "relm_b??/", "été7"];

/// A file name that a shell, Tcl, Python or XML would split, expand or run.
pub const METACHARACTER_TEXT: &str = "a b [exit 3] $HOME {c \"d' e;f <g>&h \\n";

const STRICT_C: &str = "CFLAGS=-O1 -Wall -Wextra -Wshadow -pedantic -Werror";

/// Classes with names that need escaping, on an even number of nodes.
pub static CLASSES: LazyLock<Fixture> = LazyLock::new(|| {
    let row = |[x, y, z]: [f64; 3]| {
        let label = LABELS[usize::from(x > 0.0) + usize::from(x + y > 0.5)].replace('"', "\"\"");
        format!("{},{},{z},\"{label}\"\n", 100.0 + 7.0 * x, y * 1e-3)
    };
    let flags = "--name Left --pes 3 --hidden 10 --sample-bits 8";
    Fixture::new("two words/classes", "x,\"y \"\"*/\",z,kind\n", row, flags, true)
});

/// Regression on raw inputs and an odd number of nodes. Its name differs from the last only in case.
pub static RAW: LazyLock<Fixture> = LazyLock::new(|| {
    let row = |[x, y, z]: [f64; 3]| {
        format!("{},{y},5,{},{}\n", (2048.0 + 900.0 * x).round(), x * y + 3.0, 40.0 * x - z)
    };
    let flags = "--name left --pes 2 --hidden 7 --raw-inputs --label t --label u --task regress";
    Fixture::new("raw", "x,y,fixed,t,u\n", row, flags, true)
});

/// External features, in a directory that was made without the data.
pub static EXTERNAL: LazyLock<Fixture> = LazyLock::new(|| {
    let row = |[x, y, _]: [f64; 3]| format!("{},{y},{}\n", 50.0 + 20.0 * x, u8::from(x > y));
    Fixture::new("external", "x,y,class\n", row, EXTERNAL_FLAGS, false)
});

/// With every option that the design hash depends on, since a stored checkpoint is of this design.
const EXTERNAL_FLAGS: &str =
    "--name head --pes 2 --features external --feature-bits 8 --state-bits 32 --sum-fraction 0 --ridge 1e-3";

pub struct Fixture {
    pub job: TrainingJob,
    pub directory: PathBuf,
    /// The flags that give the job.
    pub flags: Vec<String>,
    shell: OnceLock<PathBuf>,
}

impl Fixture {
    fn new(
        directory_name: &str,
        header: &str,
        row: impl Fn([f64; 3]) -> String,
        flags: &str,
        with_data: bool,
    ) -> Self {
        let directory = create_scratch_directory(directory_name);
        let mut random = ChaCha8Rng::seed_from_u64(4);
        // With a test file, `train` saves the fit that it scores.
        let [data, test] = [("data.csv", 98), ("test.csv", 42)].map(|(name, row_count)| {
            let rows: String =
                (0..row_count).map(|_| row([(); 3].map(|()| random.random_range(-1.0..1.0)))).collect();
            fs::write(directory.join(name), format!("{header}{rows}")).unwrap();
            directory.join(name).to_str().unwrap().to_owned()
        });
        let flags: Vec<_> =
            flags.split(' ').chain(["--data", &data, "--test", &test]).map(String::from).collect();
        let job = parse_arguments::<JobOptions>(flags.iter().map(String::as_str)).build_job().unwrap();
        project::write_project(
            &directory,
            &project::generate_project(&job.design, with_data.then(|| job.data.schema())),
        )
        .unwrap();
        Self { job, directory, flags, shell: OnceLock::new() }
    }

    pub fn design(&self) -> &Design {
        &self.job.design
    }

    pub fn get_rows(&self, part: Split) -> Batch {
        let mut batches = Vec::new();
        let keep = |batch: &Batch| {
            batches.push(batch.clone());
            Ok(())
        };
        self.job.data.scan_batches(part, keep).unwrap();
        assert_eq!(batches.len(), 1);
        batches.remove(0)
    }

    /// The test's shell around the driver. Once it is built, the directory is free for `make example`.
    pub fn build_shell(&self) -> &Path {
        self.shell.get_or_init(|| {
            let source = include_str!("shell.c").replace("relm_", &format!("{}_", self.design().spec().name));
            fs::write(self.directory.join("shell.c"), source).unwrap();
            run_command(create_make_command(&self.directory).args(["out/example", "EXAMPLE=shell.c"]));
            let shell = self.directory.join("shell");
            fs::rename(self.directory.join("out/example"), &shell).unwrap();
            shell
        })
    }
}

/// An empty directory, which stays after the test for debugging.
pub fn create_scratch_directory(name: &str) -> PathBuf {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("soc").join(name);
    if directory.exists() {
        fs::remove_dir_all(&directory).unwrap();
    }
    fs::create_dir_all(&directory).unwrap();
    directory
}

/// Generates a core without data, in a directory whose name is [`METACHARACTER_TEXT`].
pub fn generate_directory(parent_name: &str, design: &Design) -> PathBuf {
    let directory = create_scratch_directory(parent_name).join(METACHARACTER_TEXT);
    project::write_project(&directory, &project::generate_project(design, None)).unwrap();
    directory
}

/// A command for a program on the PATH.
pub fn find_tool(name: &str) -> Command {
    let advice = match name {
        "fusesoc" | "cocotb-config" => "pip install cocotb cocotbext-axi fusesoc",
        "ruff" | "mypy" => "pip install ruff mypy",
        "tclsh" => "apt install tcl",
        "riscv64-unknown-elf-gcc" | "riscv64-unknown-elf-objcopy" => "apt install gcc-riscv64-unknown-elf",
        "clang" | "avr-gcc" => "apt install clang gcc-avr avr-libc",
        _ => "apt install build-essential verilator iverilog",
    };
    Command::new(which::which(name).unwrap_or_else(|_| panic!("{name} is not on the PATH: run `{advice}`")))
}

/// `make` in a generated directory, with quick builds of C++ and every warning about C as an error.
pub fn create_make_command(directory: &Path) -> Command {
    find_tool("verilator");
    let mut make = find_tool("make");
    make.arg("-s").arg("-C").arg(directory).args(["CXXFLAGS=-O0", STRICT_C]);
    make
}

/// Runs a command that must succeed, and returns its output.
pub fn run_command(command: &mut Command) -> String {
    let (succeeded, output_text) = try_command(command);
    assert!(succeeded, "{command:?} failed:\n{output_text}");
    output_text
}

pub fn try_command(command: &mut Command) -> (bool, String) {
    let output = command.output().unwrap();
    (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}
