//! The core's ports, apart from the clock.

use crate::design::Design;
use crate::design::registers::ADDRESS_BITS;

/// One port of the top module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Port {
    /// Its name in Verilog.
    pub name: &'static str,
    /// Its width.
    pub bits: u32,
}

macro_rules! ports {
    ($(#[doc = $about:literal])* $name:ident { $($port:ident: $type:ty = $bits:expr,)* }) => {
        $(#[doc = $about])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name { $(#[doc = concat!("The port `", stringify!($port), "`.")] pub $port: $type,)* }

        impl $name {
            const PACKED_PORTS: &[Port] = &[$(Port { name: stringify!($port), bits: $bits }),*];

            /// All ports in one word, the first of them highest.
            pub fn pack_ports(&self) -> u128 {
                let word = 0;
                $(let word = word << $bits | u128::from(self.$port);)*
                word
            }
        }
    };
}

ports! {
    /// What is driven into a core in one cycle.
    Inputs {
        aresetn: bool = 1,
        s_axis_tdata: u16 = 16,
        s_axis_tlast: bool = 1,
        s_axis_tvalid: bool = 1,
        m_axis_tready: bool = 1,
        s_axi_awaddr: u8 = ADDRESS_BITS,
        s_axi_awvalid: bool = 1,
        s_axi_wdata: u32 = 32,
        s_axi_wstrb: u8 = 4,
        s_axi_wvalid: bool = 1,
        s_axi_bready: bool = 1,
        s_axi_araddr: u8 = ADDRESS_BITS,
        s_axi_arvalid: bool = 1,
        s_axi_rready: bool = 1,
    }
}

ports! {
    /// What a core drives in one cycle. None of it depends on that cycle's inputs.
    Outputs {
        alarm: bool = 1,
        s_axis_tready: bool = 1,
        m_axis_tdata: u32 = 32,
        m_axis_tlast: bool = 1,
        m_axis_tvalid: bool = 1,
        s_axi_awready: bool = 1,
        s_axi_wready: bool = 1,
        s_axi_bresp: u8 = 2,
        s_axi_bvalid: bool = 1,
        s_axi_arready: bool = 1,
        s_axi_rdata: u32 = 32,
        s_axi_rresp: u8 = 2,
        s_axi_rvalid: bool = 1,
        irq: bool = 1,
    }
}

impl Inputs {
    /// The ports, in the order in which they are packed.
    pub const PORTS: &[Port] = Self::PACKED_PORTS;
}

impl Outputs {
    /// The ports of every core, in the order in which they are packed.
    pub const PORTS: &[Port] = Self::PACKED_PORTS.split_at(1).1;

    /// Returns the ports that a core has. Only an anomaly core has `alarm`, which is packed highest.
    pub fn list_ports(design: &Design) -> &'static [Port] {
        if design.is_anomaly_detector() { Self::PACKED_PORTS } else { Self::PORTS }
    }
}
