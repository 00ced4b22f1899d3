`default_nettype none

// The PEs, the delay lines that bring each part of a command to its pipeline stage, and the adder tree.
//
// A command takes one cycle, and every PE runs it. Stage 0 of the PEs is two cycles after the command: one
// register here, and one for each group of PEs, which keeps the fan-out low. A compact array has neither.
module relm_array #(
    parameter PES              = 4,
    parameter PE_INDEX_BITS    = 2,
    parameter BATCH_SIZE       = 4,
    parameter FEATURE_BITS     = 5,
    parameter GUARD_BITS       = 6,
    parameter OPERAND_BITS     = 18,
    parameter NARROW_WORD_BITS = 36,
    parameter WORD_BITS        = 36,
    parameter SUM_BITS         = 43,
    parameter DEPTH            = 512,
    parameter BANK_DEPTH       = 0,    // see relm_pe_memory
    parameter CROSS_BASE       = 130,  // the words of C
    parameter CROSS_WORDS      = 2,
    parameter PENDING_OFFSET   = 0,    // from C to its pending copy; 0 if there is none
    parameter WIDE_DEPTH       = 2,    // of the memory that holds their high bits
    parameter COMPACT          = 0,
    parameter SPRAM            = 0,
    parameter DISTRIBUTED      = 0,
    parameter ADDRESS_BITS     = 9,
    parameter NODE_BITS        = (BATCH_SIZE + 2) * FEATURE_BITS
) (
    input  wire                          clk,
    input  wire                          reset,

    // The command. relm_pe describes its parts.
    input  wire [ADDRESS_BITS-1:0]       address,
    input  wire [1:0]                    use_operand,
    input  wire                          chain,
    input  wire                          hold,
    input  wire [2:0]                    pass,
    input  wire                          select_one,
    input  wire [PE_INDEX_BITS-1:0]      read_index,
    input  wire [1:0]                    use_addend,
    input  wire                          round,
    input  wire                          shift,
    input  wire                          complement,
    input  wire                          dither,
    input  wire [1:0]                    write,
    input  wire                          check_range,
    input  wire                          update_gram,
    input  wire                          use_feature,
    input  wire [$clog2(BATCH_SIZE)-1:0] lane,
    input  wire                          shift_staged,
    input  wire                          load_row,
    input  wire                          shift_column,
    input  wire [NODE_BITS-1:0]          staged_node,
    input  wire [NODE_BITS-1:0]          column_node,
    input  wire [OPERAND_BITS-1:0]       broadcast,      // two cycles after the command

    // A write to one PE. It must not reach the memories in the same cycle as a command's write.
    input  wire [1:0]                    store,
    input  wire [PE_INDEX_BITS-1:0]      store_index,
    input  wire [ADDRESS_BITS-1:0]       store_address,
    input  wire [WORD_BITS-1:0]          store_data,

    output wire [SUM_BITS-1:0]           sum,            // 8 + $clog2(PES) cycles after stage 0
    output reg                           overflow
);

    localparam GROUP_SIZE = 4;
    localparam GROUPS     = (PES + GROUP_SIZE - 1) / GROUP_SIZE;
    localparam REGISTERED = COMPACT != 0 ? 0 : 1;
    localparam USES_RING  = COMPACT != 0 && DISTRIBUTED == 0 ? 1 : 0;

    // Addresses. The memories have one read port, for both an operand and an earlier command's addend.

    wire [ADDRESS_BITS-1:0] addend_address, result_address;
    wire                    reads_addend;
    wire [1:0]              result_write;
    wire                    result_check;

    relm_delay #(.WIDTH(ADDRESS_BITS + 1), .DEPTH(4)) addend_delay (
        .clk(clk), .reset(1'b0), .in({|use_addend, address}), .out({reads_addend, addend_address})
    );

    relm_delay #(.WIDTH(ADDRESS_BITS + 3), .DEPTH(8), .IN_BLOCK_RAM(USES_RING)) result_delay (
        .clk(clk), .reset(USES_RING != 0 && reset), .in({address, write, check_range}), .out({result_address, result_write, result_check})
    );

    // The control word of each stage, before the groups' registers.

    localparam BITS_0 = ADDRESS_BITS + 4;
    localparam BITS_1 = BATCH_SIZE + 3;
    localparam BITS_2 = OPERAND_BITS + 3;
    localparam BITS_5 = PE_INDEX_BITS + 6;
    localparam BITS_8 = PE_INDEX_BITS + WORD_BITS + 4;
    localparam BITS   = BITS_0 + BITS_1 + BITS_2 + 3 + BITS_5 + 3 + BITS_8 + ADDRESS_BITS + 1;

    wire [2:0]              control_0;
    wire [BITS_1-1:0]       control_1;
    wire [2:0]              operand_control_2;
    wire [OPERAND_BITS-1:0] broadcast_2;
    wire [2:0]              control_3;
    wire [BITS_5-1:0]       control_5;
    wire [2:0]              control_6;
    wire [BITS_8-1:0]       control_8;
    wire [ADDRESS_BITS-1:0] read_address_0, write_address_8;
    reg  [ADDRESS_BITS:0]   control_9;
    reg                     is_wide_read;
    wire                    complement_2, read;
    wire [BATCH_SIZE-1:0]   mask_feature = use_feature ? ~({{BATCH_SIZE-1{1'b0}}, 1'b1} << lane) : {BATCH_SIZE{1'b1}};

    relm_delay #(.DEPTH(2 * REGISTERED)) read_delay (.clk(clk), .reset(1'b0), .in(reads_addend || |use_operand), .out(read));
    relm_delay #(.WIDTH(BITS_0 - 1), .DEPTH(REGISTERED)) delay_0 (
        .clk(clk), .reset(1'b0),
        .in({reads_addend ? addend_address : address, shift_staged, load_row, shift_column}),
        .out({read_address_0, control_0})
    );
    relm_delay #(.WIDTH(BITS_1), .DEPTH(REGISTERED + 1)) delay_1 (
        .clk(clk), .reset(1'b0), .in({update_gram, mask_feature, use_operand}), .out(control_1)
    );
    relm_delay #(.DEPTH(2)) complement_delay (.clk(clk), .reset(1'b0), .in(complement), .out(complement_2));
    relm_delay #(.WIDTH(OPERAND_BITS), .DEPTH(REGISTERED)) broadcast_delay (
        .clk(clk), .reset(1'b0), .in(complement_2 ? {OPERAND_BITS{1'b1}} : broadcast), .out(broadcast_2)
    );
    relm_delay #(.WIDTH(3), .DEPTH(REGISTERED + 2)) delay_2 (
        .clk(clk), .reset(1'b0), .in({chain, hold, complement}), .out(operand_control_2)
    );
    relm_delay #(.WIDTH(3), .DEPTH(REGISTERED + 3)) delay_3 (.clk(clk), .reset(1'b0), .in(pass), .out(control_3));
    relm_delay #(.WIDTH(BITS_5), .DEPTH(REGISTERED + 5)) delay_5 (
        .clk(clk), .reset(1'b0), .in({pass[1:0], update_gram, select_one, read_index, use_addend}), .out(control_5)
    );
    relm_delay #(.WIDTH(3), .DEPTH(REGISTERED + 6)) delay_6 (
        .clk(clk), .reset(1'b0), .in({round, shift, dither}), .out(control_6)
    );
    relm_delay #(.WIDTH(BITS_8 + ADDRESS_BITS), .DEPTH(REGISTERED)) delay_8 (
        .clk(clk), .reset(1'b0),
        .in({result_write | store, result_check, |store, store_index, store_data, |store ? store_address : result_address}),
        .out({control_8, write_address_8})
    );

    localparam PENDING_BASE = CROSS_BASE + PENDING_OFFSET;
    localparam LAST_WORD    = CROSS_WORDS > 0 ? CROSS_WORDS - 1 : 0;

    function is_wide(input [ADDRESS_BITS-1:0] word_address);
        is_wide = CROSS_WORDS > 0 && (word_address - CROSS_BASE[ADDRESS_BITS-1:0] <= LAST_WORD[ADDRESS_BITS-1:0]
                                   || word_address - PENDING_BASE[ADDRESS_BITS-1:0] <= LAST_WORD[ADDRESS_BITS-1:0]);
    endfunction

    always @(posedge clk) begin
        is_wide_read <= is_wide(read_address_0);
        control_9    <= {is_wide(write_address_8), write_address_8};
    end

    // The PEs. Features enter at the last one, and shift toward PE 0.

    wire [NODE_BITS-1:0]     staged [0:PES];
    wire [NODE_BITS-1:0]     column [0:PES];
    wire [PES*WORD_BITS-1:0] accumulators;
    wire [GROUPS-1:0]        group_overflows;

    relm_delay #(.WIDTH(2 * NODE_BITS), .DEPTH(2 * REGISTERED)) node_delay (
        .clk(clk), .reset(1'b0), .in({staged_node, column_node}), .out({staged[PES], column[PES]})
    );

    genvar g, p;
    generate
        for (g = 0; g < GROUPS; g = g + 1) begin : group
            localparam FIRST = g * GROUP_SIZE;
            localparam COUNT = PES - FIRST < GROUP_SIZE ? PES - FIRST : GROUP_SIZE;

            wire [ADDRESS_BITS-1:0]  read_address, write_address_9;
            wire                     shift_staged_0, load_row_0, shift_column_0, update_gram_1;
            wire [BATCH_SIZE-1:0]    mask_feature_1;
            wire                     chain_2, hold_2, use_one_2, is_wide_data, is_wide_write_9;
            wire [OPERAND_BITS-1:0]  operand_2;
            wire [2:0]               pass_3;
            wire [1:0]               use_operand_1, pass_5, use_addend_5, write_8;
            wire                     update_gram_5, select_one_5, round_6, shift_6, dither_6;
            wire [PE_INDEX_BITS-1:0] read_index_5, store_index_8;
            wire                     check_range_8, store_8;
            wire [WORD_BITS-1:0]     store_data_8;
            wire [COUNT-1:0]         overflows_9;
            reg                      overflow_10;

            relm_fanout #(.WIDTH(BITS), .DEPTH(REGISTERED)) fanout (
                .clk(clk),
                .in({read_address_0, is_wide_read, control_0, control_1, operand_control_2, broadcast_2, control_3,
                     control_5, control_6, control_8, control_9}),
                .out({read_address, is_wide_data, shift_staged_0, load_row_0, shift_column_0,
                      update_gram_1, mask_feature_1, use_operand_1,
                      chain_2, hold_2, use_one_2, operand_2,
                      pass_3,
                      pass_5, update_gram_5, select_one_5, read_index_5, use_addend_5,
                      round_6, shift_6, dither_6,
                      write_8, check_range_8, store_8, store_index_8, store_data_8,
                      is_wide_write_9, write_address_9})
            );

            for (p = FIRST; p < FIRST + COUNT; p = p + 1) begin : element
                relm_pe #(
                    .INDEX(p), .INDEX_BITS(PE_INDEX_BITS), .BATCH_SIZE(BATCH_SIZE), .FEATURE_BITS(FEATURE_BITS),
                    .GUARD_BITS(GUARD_BITS), .OPERAND_BITS(OPERAND_BITS), .NARROW_WORD_BITS(NARROW_WORD_BITS),
                    .WORD_BITS(WORD_BITS), .DEPTH(DEPTH), .WIDE_DEPTH(WIDE_DEPTH), .SPRAM(SPRAM),
                    .BANK_DEPTH(BANK_DEPTH), .COMPACT(COMPACT), .ADDRESS_BITS(ADDRESS_BITS)
                ) pe (
                    .clk(clk), .read(read), .read_address(read_address), .is_wide_data(is_wide_data),
                    .shift_staged_0(shift_staged_0), .load_row_0(load_row_0), .shift_column_0(shift_column_0),
                    .staged_in(staged[p+1]), .column_in(column[p+1]), .staged(staged[p]), .column(column[p]),
                    .update_gram_1(update_gram_1), .mask_feature_1(mask_feature_1),
                    .use_operand_1(use_operand_1), .chain_2(chain_2), .hold_2(hold_2), .use_one_2(use_one_2), .broadcast_2(operand_2),
                    .pass_3(pass_3), .pass_5(pass_5), .update_gram_5(update_gram_5), .select_one_5(select_one_5),
                    .read_index_5(read_index_5), .use_addend_5(use_addend_5),
                    .round_6(round_6), .shift_6(shift_6), .dither_6(dither_6),
                    .write_8(write_8), .check_range_8(check_range_8), .store_8(store_8), .store_index_8(store_index_8),
                    .store_data_8(store_data_8), .accumulator_8(accumulators[p*WORD_BITS +: WORD_BITS]),
                    .write_address_9(write_address_9), .is_wide_write_9(is_wide_write_9), .overflow_9(overflows_9[p-FIRST])
                );
            end

            always @(posedge clk)
                overflow_10 <= |overflows_9;

            assign group_overflows[g] = overflow_10;
        end
    endgenerate

    always @(posedge clk)
        overflow <= |group_overflows;

    relm_adder_tree #(.TERMS(PES), .TERM_BITS(WORD_BITS), .SUM_BITS(SUM_BITS)) tree (
        .clk(clk), .terms(accumulators), .sum(sum)
    );

    wire unused = &{1'b0, staged[0], column[0]};

endmodule

`default_nettype wire
