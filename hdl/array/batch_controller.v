`default_nettype none

// Runs batches of samples on the array, in slots of a fixed length. In each slot the PEs work on one block of a
// batch, while the next block's features shift in.
//
// A training slot updates one diagonal of G in each cycle. Between those it updates C, once for each sample, in
// segments that keep two updates of one word apart. A prediction slot has a segment for each sample, which
// multiplies its features by both halves of each output's weights.
//
// In an online core each batch has its own kind, and a prediction has one sample. A batch whose first block has
// shifted in waits for the array. Training adds twice each product to the pending sums, since COMMIT halves them.
module relm_batch_controller #(
    parameter PES             = 64,
    parameter NODES           = 128,
    parameter OUTPUTS         = 6,
    parameter CLASSIFIES      = 1,
    parameter TARGET_WORDS    = 1,
    parameter ONLINE          = 0,
    parameter BATCH_SIZE      = 4,
    parameter PASSES          = 1,
    parameter SUM_ROW         = 0,    // of the PEs' memories
    parameter WEIGHT_ROW      = 72,
    parameter CROSS_INTERVAL  = 6,    // the length of a training segment
    parameter TRAIN_SLOT      = 69,
    parameter PREDICT_SLOT    = 64,
    parameter FINAL_SLOT      = 12,   // online, a prediction's when no block shifts in
    parameter TARGET_FRACTION = 10,
    parameter IN_BLOCK_RAM    = 0,    // 1 keeps the targets there
    parameter OPERAND_BITS    = 18,
    parameter BLOCK_BITS      = 1,
    parameter OUTPUT_BITS     = 3,
    parameter INDEX_BITS      = 8,
    parameter ADDRESS_BITS    = 9,
    parameter NODE_INDEX_BITS = $clog2(NODES),
    parameter LANE_BITS       = $clog2(BATCH_SIZE)
) (
    input  wire                       clk,
    input  wire                       reset,
    input  wire [3:0]                 training_banks,      // offline, all the same
    input  wire                       weight_bank,
    output wire                       is_predicting,

    // The arbiter of an online core.
    input  wire                       may_start_batch,
    output wire                       requests_array,
    input  wire                       may_predict,
    input  wire                       may_train,
    output reg                        is_computing,

    // The targets, from the receiver.
    input  wire                       target_valid,
    input  wire [LANE_BITS+2:0]       target_slot,
    input  wire [OUTPUT_BITS-1:0]     target_index,
    input  wire [15:0]                target_word,

    input  wire                       batch_stored,
    output reg  [1:0]                 bank,                // of the batch in the array
    input  wire [2:0]                 input_bank,          // its position in the stream of batches
    input  wire [BATCH_SIZE-1:0]      lane_mask,
    input  wire [LANE_BITS-1:0]       sample_lane,         // of an online prediction
    output wire                       batch_done,

    // Read addresses of the feature buffer, two cycles before the command.
    output wire [NODE_INDEX_BITS+1:0] staged_address,
    output wire [NODE_INDEX_BITS+1:0] column_address,

    // The array command, four cycles after the slot's cycle.
    output wire                       command_valid,
    output wire [ADDRESS_BITS-1:0]    address,
    output wire                       shift_staged,
    output wire                       load_row,
    output wire                       shift_column,
    output wire                       update_gram,
    output wire                       use_feature,
    output wire [LANE_BITS-1:0]       lane,
    output wire                       accumulate,
    output wire [1:0]                 use_operand,
    output wire [2:0]                 pass,
    output wire [OPERAND_BITS-1:0]    broadcast,           // two cycles after the command

    // The part of a prediction that this cycle completes.
    output wire                       part_valid,
    output wire                       is_high_part,
    output wire                       is_first_block,
    output wire                       is_last_block,
    output wire [LANE_BITS-1:0]       part_lane,
    output wire [OUTPUT_BITS-1:0]     output_index
);

    localparam BLOCKS       = (NODES + PES - 1) / PES;
    localparam DIAGONALS    = NODES / 2 + 1;
    localparam TARGET_BITS  = CLASSIFIES != 0 ? OUTPUT_BITS : 16;
    localparam PASS_BITS    = $clog2(PASSES);
    localparam CYCLE_BITS   = $clog2(TRAIN_SLOT > PREDICT_SLOT ? TRAIN_SLOT : PREDICT_SLOT);
    localparam OFFSET_BITS  = OUTPUT_BITS + PASS_BITS + 2;

    localparam [31:0] LAST_BLOCK          = BLOCKS - 1;
    localparam [31:0] LAST_NODE           = NODES - 1;
    localparam [31:0] LAST_DIAGONAL       = DIAGONALS - 1;
    localparam [31:0] LAST_PE             = PES - 1;
    localparam [31:0] TRAIN_END           = TRAIN_SLOT - 2;
    localparam [31:0] PREDICT_END         = PREDICT_SLOT - 2;
    localparam [31:0] FINAL_END           = FINAL_SLOT - 2;
    localparam [31:0] PRELOAD_END         = PES > 2 ? PES - 2 : 0;
    localparam [31:0] LAST_TRAIN_OFFSET   = CROSS_INTERVAL - 1;
    localparam [31:0] LAST_PREDICT_OFFSET = 2 * PASSES * OUTPUTS - 1;
    localparam [31:0] LAST_CROSS_OFFSET   = TARGET_WORDS;
    localparam [31:0] GRAM_BASE           = SUM_ROW * BLOCKS;
    localparam [31:0] CROSS_BASE          = GRAM_BASE + DIAGONALS * BLOCKS;
    localparam [31:0] WEIGHT_BASE         = WEIGHT_ROW * BLOCKS;
    localparam [31:0] ONE_HOT_TARGET      = 1 << (TARGET_FRACTION + ONLINE);

    // Slots. `is_boundary` is high in a slot's last cycle, and while there is no slot.

    reg [2:0]            stored_count;
    reg                  is_boundary, is_preloading, is_prediction_slot;
    reg [CYCLE_BITS-1:0] cycle, online_end;
    reg [1:0]            preload_bank;
    reg [BLOCK_BITS-1:0] preload_block, block;

    wire will_predict    = !training_banks[ONLINE != 0 ? preload_bank : 2'd0];
    wire advances        = is_boundary && (ONLINE == 0 || !is_preloading || (will_predict ? may_predict : may_train));
    wire continues_batch = is_preloading && preload_block != LAST_BLOCK[BLOCK_BITS-1:0];
    wire starts_batch    = advances && !continues_batch && stored_count != 3'd0 && may_start_batch;
    wire preloads        = advances && continues_batch || starts_batch;
    wire computes        = advances && is_preloading;

    wire [CYCLE_BITS-1:0] offline_end = is_predicting ? PREDICT_END[CYCLE_BITS-1:0] : TRAIN_END[CYCLE_BITS-1:0];

    assign is_predicting  = ONLINE != 0 ? is_prediction_slot : will_predict;
    assign requests_array = is_computing || is_boundary && is_preloading;
    assign is_first_block = block == {BLOCK_BITS{1'b0}};
    assign is_last_block  = block == LAST_BLOCK[BLOCK_BITS-1:0];
    assign batch_done     = is_boundary && is_computing && is_last_block;

    always @(posedge clk)
        if (reset) begin
            stored_count  <= 3'd0;
            is_boundary   <= 1'b1;
            is_preloading <= 1'b0;
            is_computing  <= 1'b0;
            preload_bank  <= 2'd3;
        end else begin
            stored_count <= stored_count + {2'd0, batch_stored} - {2'd0, starts_batch};
            if (starts_batch) preload_bank  <= preload_bank + 1'b1;
            if (advances)     is_preloading <= preloads;
            if (is_boundary)  is_computing  <= computes;
            is_boundary <= is_boundary ? !preloads && !computes : cycle == (ONLINE != 0 ? online_end : offline_end);
        end

    always @(posedge clk) begin
        cycle <= is_boundary ? {CYCLE_BITS{1'b0}} : cycle + 1'b1;
        if (advances) begin
            preload_block      <= continues_batch ? preload_block + 1'b1 : {BLOCK_BITS{1'b0}};
            block              <= preload_block;
            bank               <= preload_bank;
            is_prediction_slot <= will_predict;

            if (!computes)          online_end <= PRELOAD_END[CYCLE_BITS-1:0];
            else if (!will_predict) online_end <= TRAIN_END[CYCLE_BITS-1:0];
            else                    online_end <= preloads ? PREDICT_END[CYCLE_BITS-1:0] : FINAL_END[CYCLE_BITS-1:0];
        end
    end

    // Steps within a slot.

    reg                   is_shifting_in, is_first_cycle, has_segments_left, has_diagonals_left, is_cross_offset;
    reg [LANE_BITS-1:0]   segment;
    reg [OFFSET_BITS-1:0] offset;
    reg [INDEX_BITS-1:0]  diagonal;

    wire ends_segment = offset == (is_predicting ? LAST_PREDICT_OFFSET[OFFSET_BITS-1:0] : LAST_TRAIN_OFFSET[OFFSET_BITS-1:0]);
    wire is_cross     = has_segments_left && is_cross_offset && !is_predicting;
    wire is_gram      = has_diagonals_left && !is_cross;
    wire is_lane_used = lane_mask[segment];
    wire is_product   = has_segments_left && is_predicting;
    wire is_single    = ONLINE != 0 && is_predicting;

    assign part_lane = is_single ? sample_lane : segment;

    always @(posedge clk)
        if (reset) begin
            is_shifting_in     <= 1'b0;
            is_first_cycle     <= 1'b0;
            has_segments_left  <= 1'b0;
            has_diagonals_left <= 1'b0;
        end else begin
            is_shifting_in     <= is_boundary ? preloads : is_shifting_in && cycle != LAST_PE[CYCLE_BITS-1:0];
            is_first_cycle     <= computes;
            has_segments_left  <= is_boundary ? computes : has_segments_left && !(ends_segment && (&segment || is_single));
            has_diagonals_left <= is_boundary ? computes && !will_predict
                                : has_diagonals_left && !(is_gram && diagonal == LAST_DIAGONAL[INDEX_BITS-1:0]);
        end

    always @(posedge clk) begin
        offset          <= is_boundary || ends_segment ? {OFFSET_BITS{1'b0}} : offset + 1'b1;
        is_cross_offset <= !is_boundary && $signed({1'b0, offset}) < $signed(LAST_CROSS_OFFSET[OFFSET_BITS:0]);

        if (is_boundary)       segment <= {LANE_BITS{1'b0}};
        else if (ends_segment) segment <= segment + 1'b1;

        if (is_boundary)  diagonal <= {INDEX_BITS{1'b0}};
        else if (is_gram) diagonal <= diagonal + 1'b1;
    end

    // Node counters, modulo NODES. The columns continue from the block's last row.

    reg  [NODE_INDEX_BITS-1:0] staged_node, column_node;
    wire [NODE_INDEX_BITS-1:0] staged_node_next =
        !is_shifting_in ? staged_node : staged_node == LAST_NODE[NODE_INDEX_BITS-1:0] ? {NODE_INDEX_BITS{1'b0}} : staged_node + 1'b1;
    wire                       shifts_column = is_gram && !is_first_cycle;

    always @(posedge clk) begin
        staged_node <= advances && !continues_batch ? {NODE_INDEX_BITS{1'b0}} : staged_node_next;

        if (advances)           column_node <= staged_node_next;
        else if (shifts_column) column_node <= column_node == LAST_NODE[NODE_INDEX_BITS-1:0] ? {NODE_INDEX_BITS{1'b0}} : column_node + 1'b1;
    end

    relm_delay #(.WIDTH(2 * NODE_INDEX_BITS + 4), .DEPTH(2)) node_delay (
        .clk(clk), .reset(1'b0), .in({staged_node, preload_bank, column_node, bank}), .out({staged_address, column_address})
    );

    // Targets. The buffer holds eight batches, more than can be in flight.

    localparam TARGET_INDEX_BITS = TARGET_WORDS > 1 ? $clog2(TARGET_WORDS) : 0;
    localparam SLOT_BITS         = LANE_BITS + 3;

    wire [OUTPUT_BITS-1:0]           cross_index   = offset[OUTPUT_BITS-1:0] - 1'b1;
    wire [OUTPUT_BITS+SLOT_BITS-1:0] write_address = {target_index, target_slot};
    wire [OUTPUT_BITS+SLOT_BITS-1:0] read_address  = {cross_index, input_bank, segment};
    wire [TARGET_BITS-1:0]           target_1;
    reg  [TARGET_BITS-1:0]           target_2;

    relm_ram #(
        .WIDTH(TARGET_BITS), .ADDRESS_BITS(OUTPUT_BITS + SLOT_BITS), .DEPTH(1 << (TARGET_INDEX_BITS + SLOT_BITS)), .FORCE_BLOCK(IN_BLOCK_RAM)
    ) targets (
        .clk(clk), .write(target_valid), .write_address(write_address), .write_data(target_word[TARGET_BITS-1:0]),
        .read_address(read_address), .read_data(target_1)
    );

    // The command.

    wire [1:0] pass_index  = offset[1:0] & {2{PASSES > 1}};
    wire       adds_target = TARGET_WORDS != 0 && is_cross && is_lane_used;

    assign output_index = offset[PASS_BITS+1 +: OUTPUT_BITS];
    assign is_high_part = offset[PASS_BITS];
    assign part_valid   = is_product && (PASSES == 1 || &pass_index);

    wire [INDEX_BITS-1:0] row_0 = is_gram ? diagonal : {{INDEX_BITS-OUTPUT_BITS{1'b0}}, is_product ? output_index : cross_index};
    wire [INDEX_BITS-1:0] row_2, target_row_2;
    wire                  is_product_2, adds_target_2;
    wire [BLOCK_BITS-1:0] block_3;

    relm_delay #(.WIDTH(INDEX_BITS + 2), .DEPTH(2)) row_delay (
        .clk(clk), .reset(1'b0), .in({row_0, is_product, adds_target}), .out({row_2, is_product_2, adds_target_2})
    );
    relm_delay #(.WIDTH(BLOCK_BITS), .DEPTH(3)) block_delay (.clk(clk), .reset(1'b0), .in(block), .out(block_3));

    always @(posedge clk)
        target_2 <= target_1;

    generate
        if (CLASSIFIES != 0) begin : one_hot
            wire adds_target_6;

            relm_delay #(.DEPTH(4)) delay (.clk(clk), .reset(1'b0), .in(adds_target_2), .out(adds_target_6));

            assign target_row_2 = {{INDEX_BITS-OUTPUT_BITS{1'b0}}, target_2};
            assign broadcast    = ONE_HOT_TARGET[OPERAND_BITS-1:0] & {OPERAND_BITS{adds_target_6}};
        end else begin : values
            wire [15:0] target_6;

            relm_delay #(.WIDTH(16), .DEPTH(4)) delay (.clk(clk), .reset(1'b0), .in(target_2 & {16{adds_target_2}}), .out(target_6));

            assign target_row_2 = row_2;
            assign broadcast    = {{OPERAND_BITS-16{target_6[15]}}, target_6} << ONLINE;
        end
    endgenerate

    relm_address_generator #(
        .ADDRESS_BITS(ADDRESS_BITS), .INDEX_BITS(INDEX_BITS), .BLOCK_BITS(BLOCK_BITS),
        .FULL_STRIDE(BLOCKS), .SOLVER_STRIDE(BLOCKS), .BANK_OFFSET(OUTPUTS * BLOCKS)
    ) generator (
        .clk(clk), .is_full_width_0(1'b1), .is_second_bank_0(is_product_2 && weight_bank),
        .base_0(is_product_2 ? WEIGHT_BASE[ADDRESS_BITS-1:0] : adds_target_2 ? CROSS_BASE[ADDRESS_BITS-1:0] : GRAM_BASE[ADDRESS_BITS-1:0]),
        .row_0(adds_target_2 ? target_row_2 : row_2), .block_1(block_3), .address_2(address)
    );

    relm_delay #(.WIDTH(12 + LANE_BITS), .DEPTH(4)) command_delay (
        .clk(clk), .reset(reset),
        .in({is_gram || adds_target || is_product, is_shifting_in, is_first_cycle, shifts_column, is_gram,
             adds_target || is_product, part_lane, is_gram || adds_target, is_product && is_high_part, is_product && !is_high_part,
             is_product && PASSES > 1 ? {1'b1, pass_index} : 3'b000}),
        .out({command_valid, shift_staged, load_row, shift_column, update_gram,
              use_feature, lane, accumulate, use_operand, pass})
    );

    wire unused = &{1'b0, target_word};

endmodule

`default_nettype wire
