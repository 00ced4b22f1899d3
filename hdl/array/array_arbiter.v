`default_nettype none

// Shares the array of an online core between samples and the program. Samples go first, between two instructions.
//
// Samples that leave the program less than a ninth of the cycles exceed the core's stated rate. They then pause
// for 2^PAUSE_BITS cycles at a time, so that updates still finish.
module relm_array_arbiter #(
    parameter TRAIN_GAP  = 21,  // idle cycles after which no write of the program can meet one of training
    parameter PAUSE_BITS = 13
) (
    input  wire clk,
    input  wire reset,

    input  wire is_routine_running,
    input  wire holds_array,
    output reg  is_claimed,

    input  wire requests_array,
    input  wire is_computing,
    output reg  may_predict,
    output reg  may_train,
    output wire may_start_batch
);

    localparam GAP_BITS = $clog2(TRAIN_GAP + 1);

    // The program's last addend must be read before a prediction's first operand.
    localparam [GAP_BITS-1:0] PREDICT_GAP = 2;

    reg [GAP_BITS-1:0] idle_cycles;
    reg [PAUSE_BITS:0] excess;

    wire is_free    = requests_array && is_claimed && !holds_array;
    wire is_drained = idle_cycles == TRAIN_GAP[GAP_BITS-1:0];

    assign may_start_batch = !excess[PAUSE_BITS];

    always @(posedge clk) begin
        is_claimed  <= !reset && requests_array;
        may_predict <= !reset && is_free && idle_cycles >= PREDICT_GAP;
        may_train   <= !reset && is_free && is_drained;

        if (reset || holds_array) idle_cycles <= {GAP_BITS{1'b0}};
        else if (!is_drained)     idle_cycles <= idle_cycles + 1'b1;

        if (reset || !is_routine_running)            excess <= {PAUSE_BITS+1{1'b0}};
        else if (is_computing || excess[PAUSE_BITS]) excess <= excess + 1'b1;
        else if (excess[PAUSE_BITS:3] != 0)          excess <= {excess[PAUSE_BITS:3] - 1'b1, excess[2:0]};
    end

endmodule

`default_nettype wire
