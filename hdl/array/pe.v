`default_nettype none

// A processing element: one multiplier, one accumulator and one block RAM.
//
// Every operation is accumulator = addend + a * b, and the array's control decides what the three are:
//
//   update G         a, b = differences of row and column features addend = G
//   update C         a = one sample's feature, b = its target     addend = C
//   predict          a = one sample's feature, b = memory         summed over the PEs
//   dot product      a = memory, read earlier, b = memory         summed over the PEs
//   update a vector  a = memory, read earlier, b = broadcast      addend = memory
//
// A signal's suffix is its pipeline stage. A multiplier operand is read in stage 0, and an addend in stage 4.
module relm_pe #(
    parameter INDEX            = 0,
    parameter INDEX_BITS       = 6,
    parameter BATCH_SIZE       = 4,    // samples that one product serves: 2, or 4 if features lie within +-15
    parameter FEATURE_BITS     = 5,
    parameter GUARD_BITS       = 6,    // fraction bits of G beyond those of a product of features
    parameter OPERAND_BITS     = 18,   // above 18, a product takes four passes
    parameter NARROW_WORD_BITS = 36,   // at least two operands
    parameter WORD_BITS        = 36,   // of the words of C
    parameter DEPTH            = 512,
    parameter WIDE_DEPTH       = 2,
    parameter SPRAM            = 0,
    parameter BANK_DEPTH       = 0,
    parameter COMPACT          = 0,    // 1 takes fewer registers, and a longer cycle
    parameter ADDRESS_BITS     = 9,
    // A node: its correction term, then its feature in each sample.
    parameter NODE_BITS        = (BATCH_SIZE + 2) * FEATURE_BITS
) (
    input  wire                          clk,

    input  wire                          read,
    input  wire [ADDRESS_BITS-1:0]       read_address,
    input  wire                          is_wide_data,     // one cycle after the address
    input  wire                          shift_staged_0,
    input  wire                          load_row_0,
    input  wire                          shift_column_0,
    input  wire [NODE_BITS-1:0]          staged_in,        // two shift registers through all the PEs
    input  wire [NODE_BITS-1:0]          column_in,
    output reg  [NODE_BITS-1:0]          staged,
    output reg  [NODE_BITS-1:0]          column,

    input  wire                          update_gram_1,
    input  wire [BATCH_SIZE-1:0]         mask_feature_1,   // of each sample; at most one bit is low
    input  wire [1:0]                    use_operand_1,    // {high, low} field

    input  wire                          chain_2,          // a is the previous operation's b
    input  wire                          hold_2,           // a stays as it is
    input  wire                          use_one_2,        // a is 1
    input  wire [OPERAND_BITS-1:0]       broadcast_2,      // zero unless it is the operand

    input  wire [2:0]                    pass_3,           // {split, high half of b, high half of a}
    input  wire [1:0]                    pass_5,
    input  wire                          update_gram_5,
    input  wire                          select_one_5,     // only PE `read_index_5` reads its addend
    input  wire [INDEX_BITS-1:0]         read_index_5,
    input  wire [1:0]                    use_addend_5,     // {high, low} field

    input  wire                          round_6,
    input  wire                          shift_6,
    input  wire                          dither_6,

    input  wire [1:0]                    write_8,          // {high, low} field
    input  wire                          check_range_8,
    input  wire                          store_8,          // only PE `store_index_8` writes, and it writes `store_data_8`
    input  wire [INDEX_BITS-1:0]         store_index_8,
    input  wire [WORD_BITS-1:0]          store_data_8,
    output reg  [WORD_BITS-1:0]          accumulator_8,

    input  wire [ADDRESS_BITS-1:0]       write_address_9,
    input  wire                          is_wide_write_9,
    output reg                           overflow_9
);

    localparam [INDEX_BITS-1:0] OWN_INDEX = INDEX[INDEX_BITS-1:0];

    localparam READ_LATENCY    = COMPACT != 0 || SPRAM != 0 || BANK_DEPTH != 0 ? 2 : 1;
    localparam HIGH_BITS       = WORD_BITS - OPERAND_BITS;
    localparam PRODUCT_BITS    = 2 * OPERAND_BITS;
    localparam CORRECTION_BITS = 2 * FEATURE_BITS;
    localparam GRAM_BITS       = BATCH_SIZE == 4 ? 12 : 2 * FEATURE_BITS + 2;
    localparam PARTIAL_BITS    = BATCH_SIZE == 4 ? 24 : GRAM_BITS;

    // Memory.

    reg  [1:0]           write_9;
    reg  [WORD_BITS-1:0] write_data_9;
    wire [WORD_BITS-1:0] read_data, word_6;

    relm_pe_memory #(
        .LOW_BITS(OPERAND_BITS), .NARROW_BITS(NARROW_WORD_BITS), .WIDTH(WORD_BITS), .DEPTH(DEPTH),
        .WIDE_DEPTH(WIDE_DEPTH), .SPRAM(SPRAM), .BANK_DEPTH(BANK_DEPTH), .LATENCY(READ_LATENCY), .ADDRESS_BITS(ADDRESS_BITS)
    ) memory (
        .clk(clk), .write(write_9), .write_address(write_address_9), .is_wide_write(is_wide_write_9),
        .write_data(write_data_9), .read(read), .read_address(read_address), .is_wide_data(is_wide_data),
        .read_data(read_data)
    );

    relm_delay #(.WIDTH(WORD_BITS), .DEPTH(2 - READ_LATENCY)) word_delay (.clk(clk), .reset(1'b0), .in(read_data), .out(word_6));

    always @(posedge clk) begin
        write_9      <= !store_8 || store_index_8 == OWN_INDEX ? write_8 : 2'b00;
        write_data_9 <= store_8 ? store_data_8 : accumulator_8;
    end

    // Features. The PE keeps its row's node while the column nodes pass through.

    reg [NODE_BITS-1:0] row;

    always @(posedge clk) begin
        if (shift_staged_0) staged <= staged_in;
        if (load_row_0)     row    <= staged;

        if (load_row_0)          column <= staged;
        else if (shift_column_0) column <= column_in;
    end

    wire [OPERAND_BITS-1:0] gram_a_2, gram_b_2;

    relm_gram_operands #(.BATCH_SIZE(BATCH_SIZE), .FEATURE_BITS(FEATURE_BITS), .OPERAND_BITS(OPERAND_BITS)) gram (
        .clk(clk), .enable(update_gram_1),
        .row(row[BATCH_SIZE*FEATURE_BITS-1:0]), .column(column[BATCH_SIZE*FEATURE_BITS-1:0]),
        .a(gram_a_2), .b(gram_b_2)
    );

    // Operands. Each source is zero unless it is in use, so an OR selects it: a synchronous clear costs no logic.

    wire [BATCH_SIZE*FEATURE_BITS-1:0] masked_features;
    reg  [FEATURE_BITS-1:0]            selected_feature;
    wire [FEATURE_BITS-1:0]            feature_2;

    // A compact PE has one register after the OR, instead of one for each sample before it.
    genvar lane;
    generate
        for (lane = 0; lane < BATCH_SIZE; lane = lane + 1) begin : sample
            relm_delay #(.WIDTH(FEATURE_BITS), .DEPTH(1 - COMPACT)) delay (
                .clk(clk), .reset(1'b0), .in(mask_feature_1[lane] ? {FEATURE_BITS{1'b0}} : row[lane*FEATURE_BITS +: FEATURE_BITS]),
                .out(masked_features[lane*FEATURE_BITS +: FEATURE_BITS])
            );
        end
    endgenerate

    integer i;

    always @* begin
        selected_feature = {FEATURE_BITS{1'b0}};
        for (i = 0; i < BATCH_SIZE; i = i + 1)
            selected_feature = selected_feature | masked_features[i*FEATURE_BITS +: FEATURE_BITS];
    end

    relm_delay #(.WIDTH(FEATURE_BITS), .DEPTH(COMPACT)) feature_delay (.clk(clk), .reset(1'b0), .in(selected_feature), .out(feature_2));

    wire [1:0]              use_operand;  // with the memory's data
    wire [OPERAND_BITS-1:0] high_2, low_2;
    reg  [OPERAND_BITS-1:0] a_3, b_3;

    relm_delay #(.WIDTH(2), .DEPTH(READ_LATENCY - 1)) use_delay (.clk(clk), .reset(1'b0), .in(use_operand_1), .out(use_operand));

    relm_delay #(.WIDTH(PRODUCT_BITS), .DEPTH(2 - READ_LATENCY)) operand_delay (
        .clk(clk), .reset(1'b0),
        .in({use_operand[1] ? read_data[OPERAND_BITS +: OPERAND_BITS] : {OPERAND_BITS{1'b0}},
             use_operand[0] ? read_data[OPERAND_BITS-1:0] : {OPERAND_BITS{1'b0}}}),
        .out({high_2, low_2})
    );

    always @(posedge clk) begin
        b_3 <= gram_b_2 | high_2 | low_2 | broadcast_2;

        if (!hold_2)
            a_3 <= gram_a_2 | b_3 & {OPERAND_BITS{chain_2}} | {{OPERAND_BITS-1{1'b0}}, use_one_2}
                 | {{OPERAND_BITS-FEATURE_BITS{feature_2[FEATURE_BITS-1]}}, feature_2};
    end

    wire [PARTIAL_BITS-1:0] partial_5;
    wire [PRODUCT_BITS-1:0] product_6;

    relm_hard_multiplier #(.OPERAND_BITS(OPERAND_BITS), .PARTIAL_BITS(PARTIAL_BITS)) multiplier (
        .clk(clk), .a_0(a_3), .b_0(b_3), .pass_0(pass_3), .pass_2(pass_5), .clear_2(update_gram_5),
        .partial_2(partial_5), .product_3(product_6)
    );

    wire [GRAM_BITS-1:0] gram_6;

    relm_gram_increment #(
        .BATCH_SIZE(BATCH_SIZE), .TERM_BITS(CORRECTION_BITS), .PARTIAL_BITS(PARTIAL_BITS), .GRAM_BITS(GRAM_BITS),
        .COMPACT(COMPACT)
    ) increment (
        .clk(clk), .row_term_1(row[NODE_BITS-1 -: CORRECTION_BITS]), .column_term_1(column[NODE_BITS-1 -: CORRECTION_BITS]),
        .enable_5(update_gram_5), .partial_5(partial_5), .increment_6(gram_6)
    );

    // Accumulator. FORGET passes two sums alternately around the loop through `term_7`, which shifts each right by
    // one bit. The bits that drop out are added to the dither, and the carry rounds the result. In the last step
    // the product is -1, which complements the term at no cost, so that it is subtracted.

    reg [1:0]           mask_addend_6;
    reg [WORD_BITS-1:0] addend_7, term_7;
    reg                 carry_7, dither_carry_7, dither_carry_8;

    wire [WORD_BITS-1:0] product_term_6 = {{WORD_BITS-PRODUCT_BITS{product_6[PRODUCT_BITS-1]}}, product_6};
    wire [WORD_BITS-1:0] gram_term_6    = {{WORD_BITS-GRAM_BITS{gram_6[GRAM_BITS-1]}}, gram_6} << GUARD_BITS;
    wire [WORD_BITS-1:0] shifted_8      = {accumulator_8[WORD_BITS-1], accumulator_8[WORD_BITS-1:1]};
    wire                 dither_carry_6 = dither_carry_8 ? accumulator_8[0] || dither_6 : accumulator_8[0] && dither_6;

    always @(posedge clk) begin
        mask_addend_6 <= !select_one_5 || read_index_5 == OWN_INDEX ? ~use_addend_5 : 2'b11;

        addend_7[WORD_BITS-1:OPERAND_BITS] <= mask_addend_6[1] ? {HIGH_BITS{1'b0}} : word_6[WORD_BITS-1:OPERAND_BITS];
        addend_7[OPERAND_BITS-1:0]         <= mask_addend_6[0] ? {round_6, {OPERAND_BITS-1{1'b0}}} : word_6[OPERAND_BITS-1:0];

        term_7         <= shift_6 ? shifted_8 ^ product_term_6 : product_term_6 | gram_term_6;
        dither_carry_7 <= shift_6 && dither_carry_6;
        dither_carry_8 <= dither_carry_7;
        carry_7        <= shift_6 && product_6[0] && !dither_carry_6;

        accumulator_8 <= addend_7 + term_7 + {{WORD_BITS-1{1'b0}}, carry_7};
    end

    wire [WORD_BITS-PRODUCT_BITS+1:0] sign_bits_8 = accumulator_8[WORD_BITS-1:PRODUCT_BITS-2];

    always @(posedge clk)
        overflow_9 <= check_range_8 && |sign_bits_8 && !(&sign_bits_8);

endmodule

`default_nettype wire
