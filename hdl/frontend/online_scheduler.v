`default_nettype none

// Forms the batches of an online core, and allocates the four banks that hold their features and results.
//
// Each sample passes through the hidden layer twice: alone and at once for its prediction, and then with the other
// lanes of its input bank for training. A sample is *resolved* once it is known whether to learn it.
module relm_online_scheduler #(
    parameter BATCH_SIZE     = 4,
    parameter AWAITS_FLAG    = 0,  // a sample is resolved by its result, and not when its prediction starts
    parameter LANE_BITS      = $clog2(BATCH_SIZE)
) (
    input  wire                  clk,
    input  wire                  reset,

    input  wire                  sample_kept,
    input  wire [LANE_BITS:0]    kept_slot,
    input  wire                  needs_result,
    input  wire                  may_learn,
    input  wire                  sample_stored,
    output wire                  is_buffer_full,
    output wire                  is_active,

    input  wire                  flag_valid,
    input  wire                  allows_learning,
    output wire                  sample_learned,
    input  wire                  is_draining,
    input  wire                  flush,            // trains every resolved sample, and then raises `flushed`
    output wire                  flushed,

    // The batch in the hidden layer.
    output wire                  start,
    input  wire                  is_running,
    input  wire                  is_last_cycle,
    output reg                   read_bank,
    output reg  [BATCH_SIZE-1:0] lane_mask,
    output reg  [BATCH_SIZE-1:0] released_mask,    // the lanes that are free after it

    // The batch in the array.
    output reg  [3:0]            training_banks,
    input  wire [1:0]            array_bank,
    output wire [2:0]            array_input_bank,
    output wire [BATCH_SIZE-1:0] array_lane_mask,
    output wire [LANE_BITS-1:0]  array_lane,       // of a prediction
    input  wire                  batch_trained,
    output wire [2:0]            trained_count,

    // The oldest batch.
    output reg  [1:0]            oldest_bank,
    output wire [LANE_BITS-1:0]  oldest_lane,
    input  wire                  batch_sent
);

    localparam COUNT_BITS = LANE_BITS + 2;

    localparam [COUNT_BITS-1:0] ZERO     = 0;
    localparam [BATCH_SIZE-1:0] NO_LANES = 0;

    function [2:0] count_lanes(input [BATCH_SIZE-1:0] mask);
        integer n;
        begin
            count_lanes = 3'd0;
            for (n = 0; n < BATCH_SIZE; n = n + 1) count_lanes = count_lanes + {2'd0, mask[n]};
        end
    endfunction

    reg [2*BATCH_SIZE-1:0] result_flags, learn_flags;
    reg [COUNT_BITS-1:0]   buffered_count, unresolved_count;
    reg [LANE_BITS+2:0]    slot;                             // of the first unresolved sample
    reg [2:0]              resolved_bank;
    reg [BATCH_SIZE-1:0]   resolved_mask, learned_mask;      // the samples that the next training batch takes
    reg                    is_awaiting, is_flushing, wants_prediction, wants_training;
    reg [2:0]              used_banks, trained_banks;
    reg [1:0]              newest_bank;

    wire [BATCH_SIZE-1:0] lane_bit       = {NO_LANES[BATCH_SIZE-1:1], 1'b1} << slot[LANE_BITS-1:0];
    wire [2:0]            released_count = is_last_cycle ? count_lanes(released_mask) : 3'd0;

    // The next input bank waits until this one has started training, so that the input buffer can be a queue.
    wire is_bank_resolved  = resolved_mask[BATCH_SIZE-1];
    wire has_sample        = unresolved_count != ZERO && !is_awaiting && !is_bank_resolved;
    wire has_result        = result_flags[slot[LANE_BITS:0]];
    wire can_start         = (!is_running || is_last_cycle) && !used_banks[2];
    wire starts_prediction = can_start && wants_prediction;
    wire starts_training   = can_start && wants_training && !wants_prediction;
    wire resolves          = AWAITS_FLAG != 0 ? flag_valid : starts_prediction || has_sample && !has_result;
    wire releases_training = trained_banks != 3'd0 && training_banks[oldest_bank];
    wire releases_bank     = batch_sent || releases_training;

    assign start          = starts_prediction || starts_training;
    assign sample_learned = resolves && learn_flags[slot[LANE_BITS:0]] && (AWAITS_FLAG == 0 || allows_learning);
    assign is_buffer_full = buffered_count[COUNT_BITS-1];
    assign is_active      = buffered_count != ZERO || used_banks != 3'd0;

    always @(posedge clk)
        if (reset) begin
            buffered_count   <= ZERO;
            unresolved_count <= ZERO;
            slot             <= {LANE_BITS+3{1'b0}};
            resolved_bank    <= 3'd0;
            resolved_mask    <= NO_LANES;
            learned_mask     <= NO_LANES;
            is_awaiting      <= 1'b0;
            is_flushing      <= 1'b0;
            wants_prediction <= 1'b0;
            wants_training   <= 1'b0;
            used_banks       <= 3'd0;
            trained_banks    <= 3'd0;
            newest_bank      <= 2'd0;
            oldest_bank      <= 2'd0;
            training_banks   <= 4'd0;
        end else begin
            buffered_count   <= buffered_count + {ZERO[COUNT_BITS-1:1], sample_kept} - {{COUNT_BITS-3{1'b0}}, released_count};
            unresolved_count <= unresolved_count + {ZERO[COUNT_BITS-1:1], sample_stored} - {ZERO[COUNT_BITS-1:1], resolves};
            resolved_mask    <= (starts_training ? NO_LANES : resolved_mask) | (resolves ? lane_bit : NO_LANES);
            learned_mask     <= (starts_training ? NO_LANES : learned_mask) | (sample_learned ? lane_bit : NO_LANES);
            is_awaiting      <= AWAITS_FLAG != 0 && (starts_prediction || is_awaiting && !flag_valid);
            is_flushing      <= flush || is_flushing && !starts_training;
            wants_prediction <= has_sample && has_result;
            wants_training   <= is_bank_resolved || is_flushing || is_draining && resolved_mask != NO_LANES;
            used_banks       <= used_banks + {2'd0, start} - {2'd0, releases_bank};
            trained_banks    <= trained_banks + {2'd0, batch_trained} - {2'd0, releases_training};
            if (resolves) begin
                slot          <= slot + 1'b1;
                resolved_bank <= slot[LANE_BITS +: 3];
            end
            if (start) begin
                newest_bank                 <= newest_bank + 1'b1;
                training_banks[newest_bank] <= starts_training;
            end
            if (releases_bank) oldest_bank <= oldest_bank + 1'b1;
        end

    reg [BATCH_SIZE+3:0] training_descriptors [0:3];
    reg [LANE_BITS-1:0]  prediction_lanes     [0:3];
    wire                 ends_flush;

    always @(posedge clk) begin
        if (sample_kept) begin
            result_flags[kept_slot] <= needs_result;
            learn_flags[kept_slot]  <= may_learn;
        end
        if (start) begin
            read_bank     <= starts_training ? resolved_bank[0] : slot[LANE_BITS];
            lane_mask     <= starts_training ? learned_mask : lane_bit;
            released_mask <= starts_training ? resolved_mask : NO_LANES;

            training_descriptors[newest_bank] <= {is_flushing, resolved_bank, learned_mask};
            prediction_lanes[newest_bank]     <= slot[LANE_BITS-1:0];
        end
    end

    assign {ends_flush, array_input_bank, array_lane_mask} = training_descriptors[array_bank];

    assign array_lane    = prediction_lanes[array_bank];
    assign oldest_lane   = prediction_lanes[oldest_bank];
    assign flushed       = batch_trained && ends_flush;
    assign trained_count = batch_trained ? count_lanes(array_lane_mask) : 3'd0;

endmodule

`default_nettype wire
