"""Generates a LiteX SoC with PicoRV32 and two cores: `build.py ROM.bin WRAPPER.py WRAPPER.py`.

It writes sim.v and mem.h, and prints each Verilog source's path.
"""

import runpy
import sys
from pathlib import Path

from litex.build.generic_platform import Pins
from litex.build.io import CRG
from litex.build.sim import SimPlatform
from litex.soc.integration.common import get_mem_data
from litex.soc.integration.export import get_mem_header
from litex.soc.integration.soc_core import SoCCore
from migen import Cat

# firmware.c has the same addresses. The second core's is LiteX's choice.
FIRST_ORIGIN = 0x8000_1000
FIRST_CSR_PAGE = 4


def main() -> None:
    rom, *wrappers = sys.argv[1:]
    pins = [("clk", 0, Pins(1)), ("interrupts", 0, Pins(len(wrappers)))]
    platform = SimPlatform("sim", pins)
    soc = SoCCore(
        platform,
        clk_freq=1_000_000,
        cpu_type="picorv32",
        integrated_rom_size=0x2000,
        integrated_rom_init=get_mem_data(rom, endianness="little"),
        integrated_sram_size=0x400,
        with_uart=False,
        with_timer=False,
    )
    soc.crg = CRG(platform.request("clk"))
    interrupts = []
    for index, (path, origin) in enumerate(zip(wrappers, [FIRST_ORIGIN, None])):
        wrapper = runpy.run_path(path)
        name = wrapper["TOP_MODULE"]
        wrapper["add_core"](soc, origin=origin)
        soc.csr.add(name, FIRST_CSR_PAGE + index)
        interrupts.append(soc.cpu.interrupt[soc.irq.locs[name]])
    soc.comb += platform.request("interrupts").eq(Cat(interrupts))
    # These are the steps of `soc.build` that need none of LiteX's optional packages.
    fragment = soc.get_fragment()
    platform.finalize(fragment)
    platform.get_verilog(fragment, name="sim", regular_comb=False).write("sim.v")
    platform.add_source("sim.v")
    Path("mem.h").write_text(get_mem_header(soc.mem_regions))
    for source, *_ in platform.sources:
        print(Path(source).resolve())


if __name__ == "__main__":
    main()
