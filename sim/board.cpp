// Runs the board's top module in Verilator, with its UART pins on a pseudo-terminal. Prints the terminal's path, and
// runs until it is terminated. SIGUSR1 presses the reset button.
//
// The Makefile defines CYCLES_PER_BIT and, if the board has a reset button, RELEASED_LEVEL.
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <vector>

#include "board_model.h"
#include "verilated.h"

namespace {

constexpr unsigned BYTE_CYCLES = 10 * CYCLES_PER_BIT;
// The bytes of line time from one access of the terminal to the next.
constexpr unsigned SLICE_BYTES = 8;
constexpr unsigned SLICE_CYCLES = SLICE_BYTES * BYTE_CYCLES;
constexpr unsigned RESET_CYCLES = 16;
// After this many cycles without traffic, the simulation sleeps between slices.
constexpr uint64_t MAX_IDLE_CYCLES = 1 << 20;
constexpr int SLEEP_MILLISECONDS = 20;

volatile std::sig_atomic_t is_button_pressed = 0;

// The host's end of the serial line.
class Uart {
  public:
    std::deque<uint8_t> to_board;
    std::vector<uint8_t> from_board;

    // Returns the level of the board's input in the next cycle.
    bool drive_line() {
        if (tx_cycle == 0 && to_board.empty()) return true;
        const unsigned bits = 1u << 9 | to_board.front() << 1;
        const bool level = bits >> (tx_cycle / CYCLES_PER_BIT) & 1;
        tx_cycle = (tx_cycle + 1) % BYTE_CYCLES;
        if (tx_cycle == 0) to_board.pop_front();
        return level;
    }

    // Takes the level of the board's output in one cycle.
    void sample_line(bool level) {
        if (rx_cycle == 0 && level) return;
        if (rx_cycle++ % CYCLES_PER_BIT != CYCLES_PER_BIT / 2) return;
        rx_bits = rx_bits >> 1 | level << 9;
        if (rx_cycle > 9 * CYCLES_PER_BIT) {
            if (level) from_board.push_back(static_cast<uint8_t>(rx_bits >> 1));
            rx_cycle = 0;
        }
    }

  private:
    unsigned tx_cycle = 0, rx_cycle = 0, rx_bits = 0;
};

int check_call(int result, const char *function) {
    if (result >= 0) return result;
    std::perror(function);
    std::exit(EXIT_FAILURE);
}

void run_cycles(board_model &board, Uart &uart, unsigned count) {
    for (; count > 0; count--) {
        board.uart_rx = uart.drive_line();
        board.oscillator = 0;
        board.eval();
        board.oscillator = 1;
        board.eval();
        uart.sample_line(board.uart_tx);
    }
}

void set_button([[maybe_unused]] board_model &board, [[maybe_unused]] bool is_pressed) {
#ifdef RELEASED_LEVEL
    board.reset_button = is_pressed != RELEASED_LEVEL;
#endif
}

}  // namespace

int main() {
    const int controller = check_call(posix_openpt(O_RDWR | O_NOCTTY), "posix_openpt");
    check_call(grantpt(controller), "grantpt");
    check_call(unlockpt(controller), "unlockpt");
    check_call(fcntl(controller, F_SETFL, O_NONBLOCK), "fcntl");
    // While this descriptor is open, the terminal outlives each client.
    const int terminal = check_call(open(ptsname(controller), O_RDWR | O_NOCTTY), "open");
    termios settings;
    check_call(tcgetattr(terminal, &settings), "tcgetattr");
    cfmakeraw(&settings);
    check_call(tcsetattr(terminal, TCSANOW, &settings), "tcsetattr");
    std::signal(SIGUSR1, [](int) { is_button_pressed = 1; });

    VerilatedContext context;
    context.randReset(2);
    context.randSeed(1);
    board_model board(&context);
    Uart uart, power_on_uart;
    set_button(board, false);
    run_cycles(board, power_on_uart, RESET_CYCLES);
    std::printf("%s\n", ptsname(controller));
    std::fflush(stdout);

    for (uint64_t idle_cycles = 0;; idle_cycles += SLICE_CYCLES) {
        if (idle_cycles > MAX_IDLE_CYCLES) {
            // A client that was killed leaves the terminal in exclusive mode.
            ioctl(terminal, TIOCNXCL);
            pollfd input = {controller, POLLIN, 0};
            poll(&input, 1, SLEEP_MILLISECONDS);
        }
        if (is_button_pressed) {
            is_button_pressed = 0;
            set_button(board, true);
            run_cycles(board, uart, RESET_CYCLES);
            set_button(board, false);
        }
        if (uart.to_board.size() <= SLICE_BYTES) {
            uint8_t bytes[2 * SLICE_BYTES];
            const ssize_t count = read(controller, bytes, sizeof bytes);
            if (count > 0) uart.to_board.insert(uart.to_board.end(), bytes, bytes + count);
        }
        if (!uart.to_board.empty()) idle_cycles = 0;
        run_cycles(board, uart, SLICE_CYCLES);
        // As on a real line, bytes that the host has no room for are lost.
        if (!uart.from_board.empty() && write(controller, uart.from_board.data(), uart.from_board.size()) > 0)
            idle_cycles = 0;
        uart.from_board.clear();
    }
}
