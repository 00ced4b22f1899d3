`default_nettype none

// Adds up the array's sums over both halves of the weights and over the blocks, and rounds each output.
module relm_prediction_accumulator #(
    parameter SUM_LATENCY     = 20,  // cycles from a part's strobe until its array sum
    parameter BLOCKS          = 2,
    parameter SUM_BITS        = 43,
    parameter PART_BITS       = 29,  // of one array sum
    parameter HIGH_SHIFT      = 17,  // the position of a weight's high half
    parameter PREDICTION_BITS = 44,
    parameter FRACTION        = 28,  // of a prediction; an output has 20
    parameter DISTRIBUTED     = 0,
    parameter COMPACT         = 0,
    parameter INDEX_BITS      = 5    // {output, lane}
) (
    input  wire                  clk,
    input  wire                  reset,

    input  wire                  part_valid,
    input  wire                  is_high_part,
    input  wire                  is_first_block,
    input  wire                  is_last_block,
    input  wire [INDEX_BITS-1:0] index,
    input  wire [1:0]            bank,
    input  wire                  batch_done,
    input  wire [SUM_BITS-1:0]   array_sum,

    output wire                  output_valid,
    output wire [INDEX_BITS+1:0] output_address,  // {output, lane, bank}
    output wire [31:0]           output_word,
    output wire                  is_saturated,
    output wire                  batch_stored
);

    localparam OUTPUT_FRACTION = 20;
    // Padding at both ends lets any pair of formats share one rounding.
    localparam LOW_PAD  = FRACTION > OUTPUT_FRACTION ? 0 : OUTPUT_FRACTION + 1 - FRACTION;
    localparam DROP     = FRACTION + LOW_PAD - OUTPUT_FRACTION;
    localparam HIGH_PAD = PREDICTION_BITS + LOW_PAD - DROP < 32 ? 32 - (PREDICTION_BITS + LOW_PAD - DROP) : 0;

    // The partial sums are read this many cycles before the array sum, and pass through as many registers.
    localparam READ_LEAD    = COMPACT != 0 ? 0 : 2;
    localparam IN_BLOCK_RAM = COMPACT != 0 && DISTRIBUTED == 0 ? 1 : 0;

    // A signal's suffix counts cycles from the array sum.
    wire [INDEX_BITS-1:0] read_index, index_2;
    wire [2:0]            batch_position;
    wire [1:0]            part_position, bank_2;
    wire                  valid_1, is_high_0, is_first_block_0, is_last_block_2;
    reg                   is_high_1, completes_2;

    relm_delay #(.WIDTH(INDEX_BITS + 5), .DEPTH(SUM_LATENCY - READ_LEAD), .IN_BLOCK_RAM(IN_BLOCK_RAM)) read_delay (
        .clk(clk), .reset(IN_BLOCK_RAM != 0 && reset), .in({index, is_last_block, bank, is_high_part, is_first_block}),
        .out({read_index, batch_position, part_position})
    );
    relm_delay #(.WIDTH(2), .DEPTH(READ_LEAD)) delay_0 (.clk(clk), .reset(1'b0), .in(part_position), .out({is_high_0, is_first_block_0}));
    relm_delay #(.DEPTH(SUM_LATENCY + 1)) delay_1 (.clk(clk), .reset(reset), .in(part_valid), .out(valid_1));
    relm_delay #(.WIDTH(INDEX_BITS + 3), .DEPTH(READ_LEAD + 2)) delay_2 (
        .clk(clk), .reset(1'b0), .in({read_index, batch_position}), .out({index_2, is_last_block_2, bank_2})
    );
    relm_delay #(.DEPTH(SUM_LATENCY + 4)) done_delay (.clk(clk), .reset(reset), .in(batch_done), .out(batch_stored));

    wire [PART_BITS+PREDICTION_BITS-1:0] extended_0 = {{PREDICTION_BITS{array_sum[PART_BITS-1]}}, array_sum[PART_BITS-1:0]};
    wire [PREDICTION_BITS-1:0]           part_0     = extended_0[PREDICTION_BITS-1:0];
    wire [PREDICTION_BITS-1:0]           previous_1;
    reg  [PREDICTION_BITS-1:0]           part_1, total_2;

    always @(posedge clk) begin
        is_high_1   <= is_high_0;
        part_1      <= is_high_0 ? part_0 << HIGH_SHIFT : part_0;
        completes_2 <= valid_1 && is_high_1;
        if (valid_1) total_2 <= (is_high_1 ? total_2 : previous_1) + part_1;
    end

    generate
        if (BLOCKS > 1) begin : partial_sums
            wire [PREDICTION_BITS-1:0] read_data, stored;
            wire                       is_first;

            relm_ram #(.WIDTH(PREDICTION_BITS), .ADDRESS_BITS(INDEX_BITS), .DISTRIBUTED(DISTRIBUTED), .PREFER_BLOCK(1)) memory (
                .clk(clk), .write(completes_2), .write_address(index_2), .write_data(total_2),
                .read_address(read_index), .read_data(read_data)
            );

            relm_delay #(.DEPTH(1 - READ_LEAD / 2)) first_delay (.clk(clk), .reset(1'b0), .in(is_first_block_0), .out(is_first));
            relm_delay #(.WIDTH(PREDICTION_BITS), .DEPTH(READ_LEAD / 2)) data_delay (.clk(clk), .reset(1'b0), .in(read_data), .out(stored));
            relm_delay #(.WIDTH(PREDICTION_BITS), .DEPTH(READ_LEAD / 2)) previous_delay (
                .clk(clk), .reset(1'b0), .in(is_first ? {PREDICTION_BITS{1'b0}} : stored), .out(previous_1)
            );
        end else begin : one_block
            assign previous_1 = {PREDICTION_BITS{1'b0}};
        end
    endgenerate

    relm_round_saturate #(.IN_BITS(HIGH_PAD + PREDICTION_BITS + LOW_PAD), .DROP(DROP), .OUT_BITS(32), .STAGE(1 - COMPACT)) rounding (
        .clk(clk), .in({{HIGH_PAD{total_2[PREDICTION_BITS-1]}}, total_2, {LOW_PAD{1'b0}}}), .out(output_word), .clipped(is_saturated)
    );

    relm_delay #(.WIDTH(INDEX_BITS + 3), .DEPTH(2 - 2 * COMPACT)) output_delay (
        .clk(clk), .reset(1'b0), .in({completes_2 && is_last_block_2, index_2, bank_2}), .out({output_valid, output_address})
    );

    wire unused = &{1'b0, array_sum, extended_0, is_first_block_0};

endmodule

`default_nettype wire
