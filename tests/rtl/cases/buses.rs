//! Bad framing, and stalls on every channel.

use relm_hw::design::registers::{ADDRESS_BITS, Config, RegisterKind};
use relm_hw::model::ClockedCore;

use super::*;

#[test]
fn a_wrong_tlast_is_reported_and_leaves_the_sums_right() {
    check_job(CLASSIFIER, ICARUS, |host| {
        let samples = generate_samples(host.design(), 9);
        let (early, late) = (samples[8][..2].to_vec(), [&samples[8][..], &[0]].concat());
        let missing = [&samples[7][..], &samples[8]].concat();
        for (kept, packet) in [early, late, missing].iter().enumerate() {
            host.send_word(packet);
            host.send_word(&samples[kept]);
            assert_sums(host, &samples[..=kept]);
            assert_eq!(host.finish_command(), DONE | Event::Framing.mask());
        }

        // A TLAST that never comes blocks no command.
        host.queue_packet(&samples[8], false);
        host.wait_until(u64::MAX, Host::is_queue_empty);
        assert_sums(host, &samples[..3]);
        assert_eq!(host.run_command(Command::Abort, 0), DONE | Event::Framing.mask());

        host.write_register(Register::Config, Config::Burst.mask());
        send_samples(host, &[samples[3..6].concat(), samples[6].clone(), samples[7..].concat()]);
        assert_sums(host, &samples);
        assert_eq!(host.finish_command(), DONE);
    });
}

#[test]
fn a_stall_at_any_beat_loses_and_repeats_nothing() {
    check_job(CLASSIFIER, ICARUS, |host| {
        let samples = generate_samples(host.design(), 9);
        let core = train_core(host, &samples);
        for (beat, cycles) in (0..9).flat_map(|beat| [(beat, 1), (beat, 70)]) {
            let beats = queue_predictions(host, &core, &samples[..3]);
            host.wait_until(u64::MAX, |host| host.results.len() == beat && host.outputs().m_axis_tvalid);
            host.stalls.results = 1.0;
            host.wait_cycles(cycles);
            assert_eq!(host.results.len(), beat);
            host.stalls.results = 0.0;
            assert_results(host, &beats);
        }
    });
}

#[test]
fn a_new_job_leaves_a_stalled_result_whole() {
    check_job(CLASSIFIER, ICARUS, |host| {
        let samples = generate_samples(host.design(), 9);
        let core = train_core(host, &samples[..5]);
        for taken in 0..3 {
            host.run_command(Command::Predict, 0);
            let beats = queue_predictions(host, &core, &samples[..1]);
            host.wait_until(u64::MAX, |host| host.results.len() == taken && host.outputs().m_axis_tvalid);
            host.stalls.results = 1.0;
            host.write_command(Command::Train, 0);
            host.queue_packet(&samples[5 + taken], true);
            host.wait_cycles(200);
            host.stalls.results = 0.0;
            assert_results(host, &beats);
            assert_sums(host, &samples[..6 + taken]);
        }
    });
}

/// The model's ports, for patterns that the host never makes.
struct Pins {
    core: ClockedCore,
    inputs: Inputs,
    trace: Trace,
}

impl Pins {
    /// Runs a job as [`check_job`] does, from the state that `host` has reached.
    fn check_job(host: Host, job: impl FnOnce(&mut Self)) {
        let mut core = ClockedCore::new(host.design());
        host.recorder.0.iter().for_each(|(inputs, _)| core.tick(inputs));
        let mut pins =
            Self { core, inputs: Inputs { aresetn: true, ..Default::default() }, trace: host.recorder };
        job(&mut pins);
        replay_vectors(pins.core.design(), &pins.trace.encode_vectors(pins.core.design()), ICARUS);
    }

    /// Runs one cycle. Each channel's valid falls once it has been taken.
    fn tick(&mut self) -> Outputs {
        let outputs = self.core.outputs();
        self.trace.record(&self.inputs, &outputs);
        self.core.tick(&self.inputs);
        self.inputs.s_axi_awvalid &= !outputs.s_axi_awready;
        self.inputs.s_axi_wvalid &= !outputs.s_axi_wready;
        self.inputs.s_axi_arvalid &= !outputs.s_axi_arready;
        outputs
    }

    /// Waits for a channel's word, asserts that it is stable for `delay` cycles, and then accepts it.
    fn receive_beat<T: PartialEq>(
        &mut self,
        delay: u32,
        word: fn(Outputs) -> Option<T>,
        ready: fn(&mut Inputs) -> &mut bool,
    ) -> T {
        let first = std::iter::repeat_with(|| self.tick()).find_map(word);
        for cycle in 0..=delay {
            *ready(&mut self.inputs) = cycle == delay;
            assert!(word(self.tick()) == first, "a stalled word changed");
        }
        *ready(&mut self.inputs) = false;
        first.unwrap()
    }

    /// Writes with the address `lead` cycles before the data. Returns whether that was OKAY.
    fn write(&mut self, address: u32, value: u32, lead: i32) -> bool {
        (self.inputs.s_axi_awaddr, self.inputs.s_axi_wdata, self.inputs.s_axi_wstrb) =
            (address as u8, value, 0xf);
        for cycle in 0..=lead.abs() {
            self.inputs.s_axi_awvalid |= cycle == (-lead).max(0);
            self.inputs.s_axi_wvalid |= cycle == lead.max(0);
            assert!(!self.tick().s_axi_bvalid);
        }
        self.receive_beat(
            20,
            |out| out.s_axi_bvalid.then_some(out.s_axi_bresp == 0),
            |inputs| &mut inputs.s_axi_bready,
        )
    }

    fn read(&mut self, address: u32) -> Option<u32> {
        (self.inputs.s_axi_araddr, self.inputs.s_axi_arvalid) = (address as u8, true);
        let word =
            |out: Outputs| out.s_axi_rvalid.then_some((out.s_axi_rresp == 0).then_some(out.s_axi_rdata));
        self.receive_beat(20, word, |inputs| &mut inputs.s_axi_rready)
    }
}

fn make_idle_host() -> Host {
    let mut host = Host::new(&crate::rtl::parse_design(CLASSIFIER), Trace::default(), 0);
    host.wait_idle();
    host
}

#[test]
fn results_come_to_a_sink_that_is_ready_only_after_valid() {
    let mut host = make_idle_host();
    let samples = generate_samples(host.design(), 9);
    let core = train_core(&mut host, &samples);
    let beats = queue_predictions(&mut host, &core, &samples[..2]);
    host.stalls.results = 1.0;
    host.wait_until(u64::MAX, Host::is_queue_empty);
    Pins::check_job(host, |pins| {
        for beat in beats {
            let word = |out: Outputs| out.m_axis_tvalid.then_some((out.m_axis_tdata, out.m_axis_tlast));
            assert_eq!(pins.receive_beat(0, word, |inputs| &mut inputs.m_axis_tready), beat);
        }
        assert!((0..100).all(|_| !pins.tick().m_axis_tvalid));
    });
}

#[test]
fn the_next_register_access_works_after_any_stall_order_or_bad_address() {
    Pins::check_job(make_idle_host(), |pins| {
        let ridge = Register::Ridge.get_address();
        for (address, lead) in (0..1 << ADDRESS_BITS).step_by(4).zip([0, 5, -5].into_iter().cycle()) {
            let design = pins.core.design();
            let register = Register::from_number(address / 4).filter(|register| register.is_present(design));
            let kind = register.map(|register| register.get_kind(design));
            if matches!(kind, None | Some(RegisterKind::Constant(_) | RegisterKind::ReadOnly)) {
                let before = pins.read(address);
                assert_eq!(before.is_some(), kind.is_some());
                assert!(!pins.write(address, u32::MAX, lead));
                assert_eq!(pins.read(address), before);
            }
            assert!(pins.write(ridge, 1000 + address, lead));
            assert_eq!(pins.read(ridge), Some(1000 + address));
        }
    });
}
