`default_nettype none

// Receives 8N1 bytes. A byte without a stop bit is dropped.
module relm_uart_receiver #(
    parameter CYCLES_PER_BIT = 8  // at least 8
) (
    input  wire       clk,
    input  wire       reset,
    input  wire       line,       // asynchronous
    output reg        valid,
    output reg  [7:0] data
);

    localparam        TIMER_BITS = $clog2(CYCLES_PER_BIT);
    localparam [31:0] FULL_BIT = CYCLES_PER_BIT - 1, HALF_BIT = CYCLES_PER_BIT / 2 - 1;
    localparam [3:0]  START_INDEX = 4'd0, STOP_INDEX = 4'd9;

    (* async_reg = "true" *) reg [1:0] synchronizer;

    reg                  is_receiving;
    reg [TIMER_BITS-1:0] timer;
    reg [3:0]            bit_index;

    wire level   = synchronizer[1];
    wire samples = is_receiving && timer == {TIMER_BITS{1'b0}};

    always @(posedge clk) begin
        synchronizer <= {synchronizer[0], line};
        valid        <= !reset && samples && bit_index == STOP_INDEX && level;

        if (reset)              is_receiving <= 1'b0;
        else if (!is_receiving) is_receiving <= !level;
        else if (samples)       is_receiving <= bit_index == START_INDEX ? !level : bit_index != STOP_INDEX;

        if (!is_receiving) timer <= HALF_BIT[TIMER_BITS-1:0];
        else if (samples)  timer <= FULL_BIT[TIMER_BITS-1:0];
        else               timer <= timer - 1'b1;

        if (!is_receiving) bit_index <= START_INDEX;
        else if (samples)  bit_index <= bit_index + 1'b1;

        if (samples && bit_index != STOP_INDEX) data <= {level, data[7:1]};
    end

endmodule

`default_nettype wire
