`default_nettype none

// Transmits 8N1 bytes.
module relm_uart_transmitter #(
    parameter CYCLES_PER_BIT = 8  // at least 2
) (
    input  wire       clk,
    input  wire       reset,
    input  wire       valid,
    output reg        ready,
    input  wire [7:0] data,
    output wire       line
);

    localparam        TIMER_BITS = $clog2(CYCLES_PER_BIT);
    localparam [31:0] FULL_BIT   = CYCLES_PER_BIT - 1;
    localparam [3:0]  STOP_INDEX = 4'd9;

    // Inverted, so that the line is idle while the flip-flops hold their power-on zeros.
    reg [8:0]            inverted_bits;
    reg [TIMER_BITS-1:0] timer;
    reg [3:0]            bit_index;

    wire shifts = timer == {TIMER_BITS{1'b0}};

    assign line = !inverted_bits[0];

    always @(posedge clk) begin
        if (reset)       ready <= 1'b1;
        else if (ready)  ready <= !valid;
        else if (shifts) ready <= bit_index == STOP_INDEX;

        if (reset)       inverted_bits <= 9'd0;
        else if (ready)  inverted_bits <= {~data, valid};
        else if (shifts) inverted_bits <= inverted_bits >> 1;

        timer <= ready || shifts ? FULL_BIT[TIMER_BITS-1:0] : timer - 1'b1;

        if (ready)       bit_index <= 4'd0;
        else if (shifts) bit_index <= bit_index + 1'b1;
    end

endmodule

`default_nettype wire
