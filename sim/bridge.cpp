// Drives the Verilated core's ports for the driver. A bus error ends the program, as it would fault a processor.
#include <cstdio>
#include <cstdlib>
#include <deque>

#include "relm_model.h"
#include "relm_sim.h"

namespace {

// The result sink accepts this many beats before a transfer is requested, as AXI DMA does.
constexpr size_t PREFETCH_BEATS = 4;

struct Beat {
    uint32_t data;
    bool last;
};

struct Board {
    relm_model core;
    bool has_sink = false;
    // A reset of the core does not empty it.
    std::deque<Beat> sink_fifo;

    void run_cycle() {
        core.m_axis_tready = has_sink && core.aresetn && sink_fifo.size() < PREFETCH_BEATS;
        if (core.m_axis_tready && core.m_axis_tvalid)
            sink_fifo.push_back({core.m_axis_tdata, core.m_axis_tlast != 0});
        core.aclk = 0;
        core.eval();
        core.aclk = 1;
        core.eval();
    }

    // No output depends on an input of the same cycle, so a flag can be read before the edge.
    bool wait_until_high(const CData &flag) {
        for (uint32_t cycles = 0; !flag && cycles < relm_WAIT_CYCLES; cycles++) run_cycle();
        return flag;
    }

    // Holds one side of a handshake high until the other side responds.
    bool run_handshake(CData &request, const CData &response) {
        request = 1;
        const bool responded = wait_until_high(response);
        if (responded) run_cycle();
        request = 0;
        return responded;
    }
};

Board &get_board(void *context) { return *static_cast<Board *>(context); }

void check_bus_response(bool condition, const char *access, uint32_t address) {
    if (condition) return;
    std::fprintf(stderr, "FAIL: bus error in a %s at 0x%02x\n", access, static_cast<unsigned>(address));
    std::exit(EXIT_FAILURE);
}

#if relm_WISHBONE

void release_bus(relm_model &core) { core.s_wb_cyc = core.s_wb_stb = 0; }

uint32_t run_transfer(Board &board, bool is_write, uint32_t address, uint32_t value) {
    relm_model &core = board.core;
    core.s_wb_cyc = core.s_wb_stb = 1;
    core.s_wb_we = is_write;
    core.s_wb_adr = address;
    core.s_wb_sel = 0xf;
    core.s_wb_dat_w = value;
    for (uint32_t cycles = 0; !core.s_wb_ack && !core.s_wb_err && cycles < relm_WAIT_CYCLES; cycles++) board.run_cycle();
    check_bus_response(core.s_wb_ack, is_write ? "write" : "read", address);
    const uint32_t response = core.s_wb_dat_r;
    board.run_cycle();
    release_bus(core);
    return response;
}

uint32_t read_register(void *context, uint32_t address) { return run_transfer(get_board(context), false, address, 0); }

void write_register(void *context, uint32_t address, uint32_t value) {
    run_transfer(get_board(context), true, address, value);
}

#else

void release_bus(relm_model &core) {
    core.s_axi_awvalid = core.s_axi_wvalid = core.s_axi_bready = core.s_axi_arvalid = core.s_axi_rready = 0;
}

uint32_t read_register(void *context, uint32_t address) {
    Board &board = get_board(context);
    board.core.s_axi_araddr = address;
    const bool responded = board.run_handshake(board.core.s_axi_arvalid, board.core.s_axi_arready) &&
                           board.wait_until_high(board.core.s_axi_rvalid);
    check_bus_response(responded && board.core.s_axi_rresp == 0, "read", address);
    const uint32_t value = board.core.s_axi_rdata;
    board.run_handshake(board.core.s_axi_rready, board.core.s_axi_rvalid);
    return value;
}

void write_register(void *context, uint32_t address, uint32_t value) {
    Board &board = get_board(context);
    board.core.s_axi_awaddr = address;
    board.core.s_axi_wdata = value;
    board.core.s_axi_wstrb = 0xf;
    // The core takes the address and the data in the same cycle.
    board.core.s_axi_wvalid = 1;
    const bool accepted = board.run_handshake(board.core.s_axi_awvalid, board.core.s_axi_awready);
    board.core.s_axi_wvalid = 0;
    check_bus_response(accepted && board.wait_until_high(board.core.s_axi_bvalid) && board.core.s_axi_bresp == 0, "write", address);
    board.run_handshake(board.core.s_axi_bready, board.core.s_axi_bvalid);
}

#endif

int send_packet(void *context, const int16_t *words, size_t count) {
    Board &board = get_board(context);
    for (size_t index = 0; index < count; index++) {
        board.core.s_axis_tdata = static_cast<uint16_t>(words[index]);
        board.core.s_axis_tlast = index + 1 == count;
        if (!board.run_handshake(board.core.s_axis_tvalid, board.core.s_axis_tready)) return 1;
    }
    return 0;
}

// Consumes beats up to TLAST. Fails on a timeout, or if the packet does not have `count` words.
int receive_packet(void *context, int32_t *words, size_t count) {
    Board &board = get_board(context);
    for (size_t index = 0;; index++) {
        for (uint32_t cycles = 0; board.sink_fifo.empty() && cycles < relm_WAIT_CYCLES; cycles++) board.run_cycle();
        if (board.sink_fifo.empty()) return 1;
        const Beat beat = board.sink_fifo.front();
        board.sink_fifo.pop_front();
        if (index < count) words[index] = static_cast<int32_t>(beat.data);
        if (beat.last) return index + 1 != count;
    }
}

}  // namespace

relm_bus relm_sim_open(int streams) {
    // Registers and memories start with random bits, as after any earlier use.
    Verilated::randReset(2);
    Board *board = new Board;
    release_bus(board->core);
    board->core.s_axis_tvalid = 0;
    board->has_sink = streams != 0;
    const relm_bus bus = {board, read_register, write_register, streams ? send_packet : nullptr,
                          streams ? receive_packet : nullptr};
    relm_sim_reset(&bus);
    return bus;
}

void relm_sim_reset(const relm_bus *bus) {
    Board &board = get_board(bus->context);
    board.core.aresetn = 0;
    board.run_cycle();
    board.core.aresetn = 1;
}

void relm_sim_close(const relm_bus *bus) {
    get_board(bus->context).core.final();
    delete &get_board(bus->context);
}
