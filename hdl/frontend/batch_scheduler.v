`default_nettype none

// Forms batches from the buffered samples, and allocates the four banks that hold a batch's features and results.
//
// A batch is a run of lanes in one bank of the input buffer. Training samples wait until they reach the bank's end,
// unless a command waits. Samples to predict for never wait for later ones.
module relm_batch_scheduler #(
    parameter BATCH_SIZE = 4,
    parameter LANE_BITS  = $clog2(BATCH_SIZE)
) (
    input  wire                  clk,
    input  wire                  reset,
    input  wire                  realign,
    input  wire                  is_predicting,
    input  wire                  is_draining,

    input  wire                  sample_kept,
    input  wire                  sample_stored,
    output wire                  is_buffer_full,
    output wire                  is_active,

    // The batch in the hidden layer.
    output wire                  start,
    input  wire                  is_running,
    input  wire                  is_last_cycle,
    output reg                   read_bank,
    output reg  [BATCH_SIZE-1:0] lane_mask,

    // The batch in the array.
    input  wire [1:0]            array_bank,
    output wire [2:0]            array_input_bank,
    output wire [BATCH_SIZE-1:0] array_lane_mask,

    // The oldest batch.
    output reg  [1:0]            oldest_bank,
    output wire [LANE_BITS-1:0]  oldest_first_lane,
    output wire [LANE_BITS-1:0]  oldest_last_lane,
    input  wire                  release_bank
);

    localparam COUNT_BITS = LANE_BITS + 2;

    localparam [COUNT_BITS-1:0] LANES = BATCH_SIZE[COUNT_BITS-1:0], ZERO = 0;

    reg [COUNT_BITS-1:0] buffered_count, pending_count;  // samples in the buffer, and those not yet in a batch
    reg [COUNT_BITS-1:0] next_size, size;
    reg [LANE_BITS+2:0]  slot;                           // of the first pending sample
    reg [2:0]            used_banks;
    reg [1:0]            newest_bank;

    wire [LANE_BITS-1:0]  first_lane = slot[LANE_BITS-1:0];
    wire [LANE_BITS-1:0]  last_lane  = first_lane + next_size[LANE_BITS-1:0] - 1'b1;
    wire [COUNT_BITS-1:0] free_lanes = LANES - {2'b00, first_lane};
    wire [BATCH_SIZE-1:0] next_mask  = {BATCH_SIZE{1'b1}} << first_lane & {BATCH_SIZE{1'b1}} >> ~last_lane;

    assign start          = next_size != ZERO && (!is_running || is_last_cycle) && !used_banks[2];
    assign is_buffer_full = buffered_count[COUNT_BITS-1];
    assign is_active      = buffered_count != ZERO || used_banks != 3'd0;

    always @(posedge clk)
        if (reset) begin
            buffered_count <= ZERO;
            pending_count  <= ZERO;
            next_size      <= ZERO;
            used_banks     <= 3'd0;
            newest_bank    <= 2'd0;
            oldest_bank    <= 2'd0;
        end else begin
            buffered_count <= buffered_count + {ZERO[COUNT_BITS-1:1], sample_kept} - (is_last_cycle ? size : ZERO);
            pending_count  <= pending_count + {ZERO[COUNT_BITS-1:1], sample_stored} - (start ? next_size : ZERO);
            next_size      <= pending_count >= free_lanes ? free_lanes : is_predicting || is_draining ? pending_count : ZERO;
            used_banks     <= used_banks + {2'd0, start} - {2'd0, release_bank};
            if (start)        newest_bank <= newest_bank + 1'b1;
            if (release_bank) oldest_bank <= oldest_bank + 1'b1;
        end

    always @(posedge clk)
        if (reset || realign) slot <= {LANE_BITS+3{1'b0}};
        else if (start)       slot <= slot + {1'b0, next_size};

    always @(posedge clk)
        if (start) begin
            size      <= next_size;
            read_bank <= slot[LANE_BITS];
            lane_mask <= next_mask;
        end

    reg [BATCH_SIZE+2:0]  array_descriptors  [0:3];
    reg [2*LANE_BITS-1:0] result_descriptors [0:3];

    always @(posedge clk)
        if (start) begin
            array_descriptors[newest_bank]  <= {slot[LANE_BITS +: 3], next_mask};
            result_descriptors[newest_bank] <= {first_lane, last_lane};
        end

    assign {array_input_bank, array_lane_mask}   = array_descriptors[array_bank];
    assign {oldest_first_lane, oldest_last_lane} = result_descriptors[oldest_bank];

endmodule

`default_nettype wire
