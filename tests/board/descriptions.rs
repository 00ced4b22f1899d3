//! Board files, and the sizes that a board selects.

use std::fs;

use assert_cmd::assert::OutputAssertExt;
use relm_hw::codegen::project::generate_project;
use relm_hw::design::{Board, Design, DesignOptions, Device, Pll};
use relm_hw::formats::DesignFile;
use relm_hw::training::JobOptions;
use serde_json::Value;

use super::{BOARD_FILE, get_stderr, get_stdout, make_command, read_text};
use crate::support::{assert_contains, parse_design_options};

fn parse_board(text: &str) -> Result<Board, String> {
    Board::new(toml::from_str(text).map_err(|error| error.to_string())?).map_err(|error| error.to_string())
}

fn resolve_design(options: &str) -> Design {
    JobOptions { design: parse_design_options(options), ..Default::default() }.resolve_job().unwrap().design
}

#[test]
fn the_built_in_boards_have_the_dividers_of_ecppll_and_icepll() {
    let ecp5 = Pll::Ecp5 { clki_div: 1, clkfb_div: 4, clkop_div: 6 };
    let ice40 = Pll::Ice40 { divr: 0, divf: 63, divq: 5, filter_range: 1 };
    assert_eq!(Board::list_built_in().map(|board| board.get_pll()), [ecp5, ecp5, ice40]);
    assert_eq!(Board::list_built_in().map(|board| board.count_cycles_per_bit()), [33, 33, 8]);
}

#[test]
fn an_invalid_board_file_is_refused_with_its_cause() {
    for (original, replacement, cause) in [
        ("own-board", "a\\n$(shell touch x)", "name \"a\\n$(shell touch x)\" must"),
        ("\"ulx3s\"", "\"--reset\"", "programmer \"--reset\" must"),
        ("CABGA381", "a; b", "package \"a; b\" must"),
        ("M1", "M1\\\";", "pin \"M1\\\";\" must"),
        ("M1", "L4", "pin L4 twice"),
        ("ecp5-45k", "xc7", "not xc7"),
        ("clock_mhz = 24", "clock_mhz = 24\nspeed_grade = 3", "use 6 (the slowest) to 8"),
        ("clock_mhz = 24", "clock_mhz = 25.3", "no PLL setting makes clock_mhz 25.3"),
        ("clock_mhz = 24", "clock_mhz = nan", "no PLL setting"),
        ("3_000_000", "4_000_000", "baud_rate 4000000 is not"),
        ("3_000_000", "2_800_000", "baud_rate 2800000 is not"),
        ("3_000_000", "0", "baud_rate 0 is not"),
        ("uart_rx", "rx", "unknown field `rx`"),
    ] {
        assert_contains(parse_board(&BOARD_FILE.replace(original, replacement)).unwrap_err(), &[cause]);
    }
}

#[test]
fn a_design_file_holds_its_whole_board_and_regenerates_the_same_directory() {
    for board in [parse_board(BOARD_FILE).unwrap(), "ulx3s-25f".parse().unwrap()] {
        let options = parse_design_options("inputs=2 outputs=2 pes=2 hidden=4");
        let design = Design::new(&DesignOptions { board: Some(board), ..options }).unwrap();
        let stored = DesignFile::from_toml(&DesignFile::new(&design, None).to_toml()).unwrap();
        let files = generate_project(&design, None);
        assert!(files == generate_project(&Design::new(&stored.options).unwrap(), None));
        assert!(files.iter().any(|file| file.path == "board/relm_board.v"));
        assert!(!files.iter().any(|file| file.path.starts_with("rtl/") && file.path.contains("uart")));
    }
}

#[test]
fn a_single_led_is_constrained_without_an_index() {
    let board = parse_board(&BOARD_FILE.replace(", \"C2\"", "")).ok();
    let options = DesignOptions { board, ..parse_design_options("inputs=2 outputs=2 pes=2 hidden=4") };
    let files = generate_project(&Design::new(&options).unwrap(), None);
    let pins = files.iter().find(|file| file.path == "board/pins.lpf").unwrap();
    assert_contains(String::from_utf8_lossy(&pins.contents), &["LOCATE COMP \"leds\" SITE \"B2\";"]);
}

#[test]
fn unset_sizes_leave_room_for_routing_and_stated_ones_stay() {
    for (board, device) in [("ulx3s-25f", Device::Ecp5_25k), ("ulx3s-85f", Device::Ecp5_85k)] {
        for shape in ["inputs=4 outputs=3", "inputs=64 outputs=10", "inputs=8 outputs=1 ridge=1e-5"] {
            let design = resolve_design(&format!("board='{board}' {shape}"));
            let used = relm_hw::estimate::estimate_resources(&design, device);
            assert!(
                device.fits(&used) && 10 * used.luts <= 6 * device.get_capacity().luts,
                "{shape}: {used}"
            );
            assert!(design.spec().nodes >= 48, "{board} {shape}: {} nodes", design.spec().nodes);
        }
    }
    let design = resolve_design("board='ulx3s-25f' inputs=4 outputs=3 pes=5 hidden=20");
    assert_eq!((design.spec().pes, design.spec().nodes), (5, 20));
}

#[test]
fn a_core_for_the_icebreaker_gets_narrow_words_and_one_pe() {
    let design = resolve_design("board='icebreaker' inputs=4 outputs=3");
    let spec = design.spec();
    assert_eq!((spec.nodes, spec.pes, spec.matrix_bits, spec.compact, spec.spram), (8, 1, 16, true, true));
}

#[test]
fn a_board_sets_the_device_and_the_clock_of_train_and_explore() {
    let directory = tempfile::tempdir().unwrap();
    let rows: String =
        (0..60).map(|row| format!("{},{},c{}\n", row % 2 * 9 + row % 3, row % 7, row % 2)).collect();
    fs::write(directory.path().join("data.csv"), format!("a,b,class\n{rows}")).unwrap();
    let run_json = |command: &str| -> Value {
        let arguments = format!("{command} --board ulx3s-25f --data data.csv --hidden 8 --json");
        serde_json::from_str(&get_stdout(&make_command(directory.path(), &arguments).assert().success()))
            .unwrap()
    };
    let report = run_json("train");
    assert_eq!((report["device"].as_str(), report["time"]["mhz"].as_f64()), (Some("ecp5-25k"), Some(100.0)));
    assert_eq!((&report["fits"], &report["design"]["pes"]), (&true.into(), &8.into()));
    assert_eq!(run_json("explore --pes 2")["device"], "ecp5-25k");
    assert_contains(read_text(directory.path(), "design.toml"), &["board = \"ulx3s-25f\""]);
}

#[test]
fn options_that_contradict_a_board_are_refused_before_any_file_is_written() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("design.toml"), "version = 2\nboard = 'ulx3s-25f'").unwrap();
    for (options, cause) in [
        ("--board ulx3s", "use one of ulx3s-25f, ulx3s-85f, icebreaker"),
        ("--board ulx3s-25f --bus wishbone", "omit --bus wishbone"),
        ("--board ulx3s-25f --device xc7", "cannot be used with"),
        ("--config design.toml --device xc7", "not the FPGA of the board ulx3s-25f"),
        ("--board ulx3s-25f --speed-grade 8", "has speed grade 6"),
        ("--board icebreaker --speed-grade 6", "only one speed grade"),
        ("--board ulx3s-25f --pes 64", "do not fit the board ulx3s-25f"),
        ("--board icebreaker --hidden 512", "do not fit the board icebreaker"),
    ] {
        let assert =
            make_command(directory.path(), &format!("gen --inputs 4 --outputs 3 {options}")).assert();
        assert_contains(get_stderr(&assert.code(2)), &[cause]);
        assert!(!directory.path().join("build").exists());
    }
}
