// Clocks soc.v until its firmware exits.
#include <cstdio>

#include "Vsoc.h"

int main(int argc, char **argv) {
    constexpr long RESET_CYCLES = 4, TIMEOUT_CYCLES = 50000000;
    Verilated::commandArgs(argc, argv);
    Vsoc soc;
    for (long cycle = 0; cycle < TIMEOUT_CYCLES; cycle++) {
        soc.reset = cycle < RESET_CYCLES;
        soc.clk = 0;
        soc.eval();
        soc.clk = 1;
        soc.eval();
        if (Verilated::gotFinish()) return 0;
    }
    std::printf("FAIL: the firmware did not exit within %ld cycles\n", TIMEOUT_CYCLES);
    return 1;
}
