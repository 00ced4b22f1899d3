//! The datasheet's figures, against the clocked model.

use std::fs;

use relm_hw::codegen::project::Timing;
use relm_hw::codegen::testbench::{Host, Recorder};
use relm_hw::data::Split;
use relm_hw::design::registers::{Command, Register};
use relm_hw::model::{Inputs, Outputs};

use crate::soc::firmware::split_packets;
use crate::soc::fixture::{CLASSES, EXTERNAL, Fixture, RAW};

/// The cycles in which something happened at a port.
#[derive(Default)]
struct PortEventLog {
    now: u64,
    words_in: Vec<u64>,
    results_out: Vec<u64>,
    write: u64,
    interrupt: Option<u64>,
}

impl Recorder for PortEventLog {
    fn record(&mut self, inputs: &Inputs, outputs: &Outputs) {
        self.now += 1;
        self.words_in.extend((inputs.s_axis_tvalid && outputs.s_axis_tready).then_some(self.now));
        self.results_out.extend((outputs.m_axis_tvalid && outputs.m_axis_tlast).then_some(self.now));
        if outputs.s_axi_awready {
            (self.write, self.interrupt) = (self.now, None);
        } else if outputs.irq {
            self.interrupt.get_or_insert(self.now);
        }
    }
}

/// The cycles from writing a command to its interrupt.
fn measure_command_cycles(host: &mut Host<PortEventLog>, command: Command, argument: u32) -> u64 {
    host.write_command(command, argument);
    host.wait_idle();
    host.wait_cycles(4);
    let cycles = host.recorder.interrupt.unwrap() - host.recorder.write;
    host.finish_command();
    cycles
}

fn read_datasheet(fixture: &Fixture) -> String {
    fs::read_to_string(fixture.directory.join("README.md")).unwrap()
}

#[test]
fn the_cycle_counts_are_those_of_the_clocked_model() {
    for fixture in [&*CLASSES, &*RAW, &*EXTERNAL] {
        let (design, text, batch) =
            (fixture.design(), read_datasheet(fixture), fixture.get_rows(Split::Train));
        let get_stated_cycles = |what: &str| -> f64 {
            let row = text.lines().find(|line| line.starts_with(&format!("| {what}"))).unwrap();
            row.split('|').nth(2).unwrap().trim().parse().unwrap()
        };
        let packets = split_packets(&fixture.job.scaling.encode_samples(&batch), batch.row_count);
        let mut host = Host::new(design, PortEventLog::default(), 0);
        host.enable_done_interrupt();
        host.wait_idle();
        packets.iter().for_each(|packet| host.send_word(packet));
        let start = |sample: usize| host.recorder.words_in[sample * packets[0].len()];
        assert_eq!((start(80) - start(56)) as f64 / 24.0, get_stated_cycles("each training sample"));

        let timing = Timing::new(design);
        assert!(
            text.contains(&format!(
                "{} + {} × ITERATIONS",
                timing.max_solve.setup, timing.max_solve.iteration
            ))
        );
        for (command, limit) in
            [(Command::Solve, 1), (Command::Refine, 3), (Command::Solve, design.spec().iteration_limit)]
        {
            host.write_register(Register::IterationLimit, limit);
            host.run_command(command, 0);
            assert!(
                u64::from(host.read_register(Register::SolveCycles))
                    <= timing.max_solve.count_cycles(host.read_register(Register::Iterations))
            );
        }
        let estimate = get_stated_cycles("SOLVE, setup")
            + f64::from(host.read_register(Register::Iterations))
                * get_stated_cycles("SOLVE, each iteration");
        let ratio = f64::from(host.read_register(Register::SolveCycles)) / estimate;
        assert!((0.75..1.5).contains(&ratio), "measured over stated cycles: {ratio}");

        let overhead = measure_command_cycles(&mut host, Command::Predict, 0);
        assert!(overhead < 10);
        host.recorder.words_in.clear();
        host.send_word(&packets[0][..design.spec().inputs]);
        host.wait_cycles(1000);
        let latency = host.recorder.results_out[0] - host.recorder.words_in[0] + 1;
        assert_eq!(latency as f64, get_stated_cycles("one prediction"));
        packets.iter().for_each(|packet| host.send_word(&packet[..design.spec().inputs]));
        host.run_command(Command::Train, 0);
        let results = &host.recorder.results_out;
        assert_eq!((results[80] - results[56]) as f64 / 24.0, get_stated_cycles("each prediction"));

        // A routine takes a cycle to start and one to end.
        for shift in [1, 14] {
            assert_eq!(
                (measure_command_cycles(&mut host, Command::Forget, shift) - overhead - 2) as f64,
                get_stated_cycles(&format!("FORGET {shift} "))
            );
        }
        assert_eq!(
            (measure_command_cycles(&mut host, Command::Clear, 0) - overhead - 2) as f64,
            get_stated_cycles("CLEAR")
        );
    }
}

#[test]
fn every_register_and_port_is_listed() {
    let text = read_datasheet(&CLASSES);
    for register in Register::list_present(CLASSES.design()) {
        assert!(text.contains(&format!("| {:#04x} | {} |", register.get_address(), register.entry().name)));
    }
    for port in Inputs::PORTS.iter().chain(Outputs::PORTS) {
        let (prefix, signal) = port.name.split_at(port.name.rfind('_').map_or(0, |at| at + 1));
        let listed =
            |line: &str| line.contains(&format!("`{prefix}")) && line.contains(&format!("`{signal}"));
        assert!(text.lines().any(listed), "{}", port.name);
    }
}
