`default_nettype none

// Steps the hidden layer through one batch.
module relm_hidden_counter #(
    parameter CYCLES     = 128,  // at least 2
    parameter CHUNKS     = 1,    // cycles of one node
    parameter CHUNK_BITS = 1,
    parameter CYCLE_BITS = $clog2(CYCLES)
) (
    input  wire                  clk,
    input  wire                  reset,
    input  wire                  start,  // not before the last cycle of the previous batch
    output reg                   is_running,
    output reg                   is_last_cycle,
    output reg  [CYCLE_BITS-1:0] cycle,
    output reg  [CHUNK_BITS-1:0] chunk,
    output wire                  is_last_chunk
);

    localparam [31:0] SECOND_LAST_CYCLE = CYCLES - 2, LAST_CHUNK = CHUNKS - 1;

    wire continues = is_running && !is_last_cycle;

    assign is_last_chunk = chunk == LAST_CHUNK[CHUNK_BITS-1:0];

    always @(posedge clk) begin
        is_running    <= !reset && (start || continues);
        is_last_cycle <= !reset && is_running && cycle == SECOND_LAST_CYCLE[CYCLE_BITS-1:0];
        cycle         <= continues ? cycle + 1'b1 : {CYCLE_BITS{1'b0}};
        chunk         <= continues && !is_last_chunk ? chunk + 1'b1 : {CHUNK_BITS{1'b0}};
    end

endmodule

`default_nettype wire
