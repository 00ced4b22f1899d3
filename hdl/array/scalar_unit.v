`default_nettype none

// The scalar unit does what is not parallel. For each element it adds two operands, applies a function, and
// stores the result in its registers, its own memory or one PE.
//
// It has its own half of the program ROM, which it reads when the element's array sum is about to arrive. A
// signal's suffix counts cycles from that arrival; `_m3` is three cycles before it.
//
// A compact unit runs one instruction at a time, and completes an element at most in every fourth cycle. It holds
// the instruction and counts the indices, so it needs few delay lines. Its ROM address is in `program_counter`.
module relm_scalar_unit #(
    parameter PES                  = 64,
    parameter NODES                = 128,
    parameter SOURCE_STAGE         = 20,   // cycles from an element's issue until its array sum
    parameter SCALAR_BITS          = 43,
    parameter WORD_BITS            = 36,
    parameter OPERAND_BITS         = 18,
    parameter WEIGHT_BITS          = 32,
    parameter SHIFT_BITS           = 8,
    parameter SQUARE_SHIFT         = 3,
    parameter SOLVER_STRIDE        = 1,
    parameter BANK_OFFSET          = 12,
    parameter VECTOR_DEPTH         = 1024,
    parameter OUTPUT_SHIFT         = 6,    // log2 of the distance between two outputs' vectors
    parameter EXPONENT_COUNT       = 134,  // in each of the two tables
    parameter DISTRIBUTED          = 0,    // keeps those tables out of block RAM
    parameter COMPACT              = 0,
    parameter PE_INDEX_BITS        = 6,
    parameter BLOCK_BITS           = 1,
    parameter INDEX_BITS           = 8,
    parameter ADDRESS_BITS         = 9,
    parameter VECTOR_ADDRESS_BITS  = 10,
    parameter PROGRAM_ADDRESS_BITS = 9,
    parameter IMMEDIATE_BITS       = 18,
    parameter INSTRUCTION_BITS     = 23 + SHIFT_BITS + 2 * VECTOR_ADDRESS_BITS + IMMEDIATE_BITS
) (
    input  wire                            clk,
    input  wire                            reset,

    // From the sequencer, in the cycle of the element's issue.
    input  wire                            element_valid,
    input  wire                            is_first_element,
    input  wire                            is_last_block,
    input  wire                            ends_block,
    input  wire                            bypasses_array,
    input  wire                            is_offer,
    input  wire                            is_store,
    input  wire [INDEX_BITS-1:0]           inner,
    input  wire [INDEX_BITS-1:0]           outer,
    input  wire [PROGRAM_ADDRESS_BITS-1:0] program_counter,

    output wire [PROGRAM_ADDRESS_BITS-1:0] rom_address,
    input  wire [INSTRUCTION_BITS-1:0]     rom_data,

    input  wire [SCALAR_BITS-1:0]          array_sum,
    input  wire [31:0]                     ridge,
    input  wire [23:0]                     tolerance,
    input  wire [WORD_BITS-1:0]            host_data,
    input  wire                            weight_bank,

    input  wire                            broadcast_read,
    input  wire [VECTOR_ADDRESS_BITS-1:0]  broadcast_address,
    output wire [OPERAND_BITS-1:0]         broadcast,          // three cycles later; otherwise zero

    output reg  [SCALAR_BITS-1:0]          accumulator,
    output wire                            word_offered,
    output wire                            set_saturated,
    output wire                            set_indefinite,

    output wire [1:0]                      store,
    output wire [PE_INDEX_BITS-1:0]        store_index,
    output wire [ADDRESS_BITS-1:0]         store_address,
    output reg  [WORD_BITS-1:0]            store_data
);

    localparam [3:0] SOURCE_ARRAY = 4'd1, SOURCE_WEIGHT = 4'd2, SOURCE_ACCUMULATOR = 4'd3, SOURCE_IMMEDIATE = 4'd4,
                     SOURCE_PEAK = 4'd5, SOURCE_RIDGE = 4'd6, SOURCE_TOLERANCE = 4'd7, SOURCE_ROOT = 4'd8;
    localparam [2:0] TO_SUM = 3'd1, TO_ACCUMULATOR = 3'd2, TO_SHIFT = 3'd3, TO_FACTOR = 3'd4;
    localparam [1:0] TO_EXPONENTS = 2'b11;  // followed by the table
    localparam [1:0] FIELD_WEIGHT = 2'd0, FIELD_WORD = 2'd3;

    localparam PIPELINED     = 1 - COMPACT;
    localparam FRACTION      = OPERAND_BITS - 1;
    localparam EXPONENT_BITS = $clog2(EXPONENT_COUNT);

    // Fetch.

    wire                  valid_m3, is_first_m3, is_last_block_m3, is_offer_m3, is_store_m3, completes_13;
    wire [INDEX_BITS-1:0] inner_m3, outer_m3;
    wire [INDEX_BITS-1:0] result_index;  // the inner index from which the result's addresses are computed

    generate
        if (COMPACT == 0) begin : delayed
            relm_delay #(.WIDTH(PROGRAM_ADDRESS_BITS), .DEPTH(SOURCE_STAGE - 5)) address_delay (
                .clk(clk), .reset(1'b0), .in(program_counter), .out(rom_address)
            );
            relm_delay #(.DEPTH(SOURCE_STAGE - 3)) valid_delay (.clk(clk), .reset(reset), .in(element_valid), .out(valid_m3));
            relm_delay #(.WIDTH(4 + 2 * INDEX_BITS), .DEPTH(SOURCE_STAGE - 3)) element_delay (
                .clk(clk), .reset(1'b0), .in({is_first_element, is_last_block, is_offer, is_store, inner, outer}),
                .out({is_first_m3, is_last_block_m3, is_offer_m3, is_store_m3, inner_m3, outer_m3})
            );

            assign result_index = inner_m3;

            wire unused = &{1'b0, ends_block, bypasses_array};
        end else begin : held
            // An element that needs no array sum is in stage m5 when it is issued.
            wire                           enters_directly = element_valid && bypasses_array;
            wire                           valid_m5, ends_block_m3;
            wire [1:0]                     position_m5;
            reg [PROGRAM_ADDRESS_BITS-1:0] address;
            reg [INDEX_BITS-1:0]           read_index, write_index, outer_index;
            reg [1:0]                      transfer;
            reg                            is_first;

            relm_delay #(.WIDTH(3), .DEPTH(SOURCE_STAGE - 5)) array_delay (
                .clk(clk), .reset(reset), .in({element_valid && !bypasses_array, is_last_block, ends_block}),
                .out({valid_m5, position_m5})
            );
            relm_delay #(.WIDTH(3), .DEPTH(2)) fetch_delay (
                .clk(clk), .reset(reset), .in(enters_directly ? {1'b1, is_last_block, ends_block} : {valid_m5, position_m5}),
                .out({valid_m3, is_last_block_m3, ends_block_m3})
            );

            // No element completes before the last block, so until then `write_index` is the start of the range.
            always @(posedge clk)
                if (element_valid && (is_first_element || is_store)) begin
                    {address, outer_index, transfer, is_first} <= {program_counter, outer, is_offer, is_store, is_first_element};
                    {read_index, write_index}                  <= {inner, inner};
                end else begin
                    if (valid_m3)     is_first    <= 1'b0;
                    if (valid_m3)     read_index  <= ends_block_m3 ? write_index : read_index + 1'b1;
                    if (completes_13) write_index <= write_index + 1'b1;
                end

            assign {rom_address, outer_m3, is_offer_m3, is_store_m3, is_first_m3} = {address, outer_index, transfer, is_first};
            assign {inner_m3, result_index}                                       = {read_index, write_index};
        end
    endgenerate

    wire [INSTRUCTION_BITS-1:0]    instruction_m3;
    wire [3:0]                     source_m3;
    wire                           negates_source_m3, negates_operand_m3, is_dot_m3;
    wire [SHIFT_BITS-1:0]          shift_m3;
    wire                           adds_shift_m3, adds_exponent_m3, table_m3, negates_exponent_m3;
    wire [2:0]                     function_m3, destination_m3;
    wire                           is_tracked_m3;
    wire                           has_operand_m3, is_operand_per_output_m3, has_vector_m3, is_vector_per_output_m3;
    wire [VECTOR_ADDRESS_BITS-1:0] operand_base_m3, vector_base_m3;
    wire                           has_matrix_m3;
    wire [IMMEDIATE_BITS-1:0]      immediate_m3;  // or the matrix that receives the result

    relm_delay #(.WIDTH(INSTRUCTION_BITS), .DEPTH(PIPELINED)) instruction_delay (
        .clk(clk), .reset(1'b0), .in(rom_data), .out(instruction_m3)
    );

    assign {source_m3, negates_source_m3, negates_operand_m3, is_dot_m3,
            shift_m3, adds_shift_m3, adds_exponent_m3, table_m3, negates_exponent_m3,
            function_m3, is_tracked_m3, destination_m3,
            has_operand_m3, is_operand_per_output_m3, operand_base_m3,
            has_vector_m3, is_vector_per_output_m3, vector_base_m3,
            has_matrix_m3, immediate_m3} = instruction_m3;

    // After all but the last block of a dot product, only the sum is stored.
    wire completes_m3  = valid_m3 && is_last_block_m3;
    wire stores_sum_m3 = valid_m3 && is_dot_m3 && !(is_last_block_m3 && has_vector_m3);

    // Addresses.

    function [VECTOR_ADDRESS_BITS-1:0] get_offset(input [INDEX_BITS-1:0] index, input [INDEX_BITS-1:0] output_index);
        get_offset = {{VECTOR_ADDRESS_BITS-INDEX_BITS{1'b0}}, index}
                   + ({{VECTOR_ADDRESS_BITS-INDEX_BITS{1'b0}}, output_index} << OUTPUT_SHIFT);
    endfunction

    wire [VECTOR_ADDRESS_BITS-1:0] operand_offset_m3 = is_operand_per_output_m3 ? get_offset(inner_m3, outer_m3) : get_offset(inner_m3, 0);
    wire [VECTOR_ADDRESS_BITS-1:0] vector_offset_m3  = is_vector_per_output_m3 ? get_offset(result_index, outer_m3) : get_offset(result_index, 0);
    reg  [VECTOR_ADDRESS_BITS-1:0] read_address_m2, vector_address_m2;
    reg  [EXPONENT_BITS:0]         exponent_address_m2;

    always @(posedge clk) begin
        read_address_m2     <= broadcast_read ? broadcast_address : operand_base_m3 + operand_offset_m3;
        vector_address_m2   <= vector_base_m3 + vector_offset_m3;
        exponent_address_m2 <= {inner_m3[EXPONENT_BITS-1:0], table_m3};
    end

    wire                     is_column_m3 = immediate_m3[ADDRESS_BITS+4];
    wire [1:0]               field_m3     = immediate_m3[ADDRESS_BITS +: 2];
    wire [BLOCK_BITS-1:0]    store_block_m2;
    wire [PE_INDEX_BITS-1:0] store_index_m2;
    wire [ADDRESS_BITS-1:0]  store_address_m1;

    relm_column_decoder #(
        .PES(PES), .COLUMNS(NODES), .INDEX_BITS(INDEX_BITS), .BLOCK_BITS(BLOCK_BITS), .PE_INDEX_BITS(PE_INDEX_BITS)
    ) store_decoder (.clk(clk), .column(is_column_m3 ? outer_m3 : result_index), .block(store_block_m2), .pe(store_index_m2));

    relm_address_generator #(
        .ADDRESS_BITS(ADDRESS_BITS), .INDEX_BITS(INDEX_BITS), .BLOCK_BITS(BLOCK_BITS),
        .FULL_STRIDE((NODES + PES - 1) / PES), .SOLVER_STRIDE(SOLVER_STRIDE), .BANK_OFFSET(BANK_OFFSET)
    ) store_generator (
        .clk(clk), .base_0(immediate_m3[ADDRESS_BITS-1:0]), .is_full_width_0(immediate_m3[ADDRESS_BITS+3]),
        .is_second_bank_0(immediate_m3[ADDRESS_BITS+2] && weight_bank), .row_0(is_column_m3 ? result_index : outer_m3),
        .block_1(store_block_m2), .address_2(store_address_m1)
    );

    // The delay lines to the stages that use each field.

    wire [3:0]                     source_0;
    wire                           negates_source_0, negates_operand_0, has_operand_0, adds_host_data_0;
    wire                           adds_exponent_0, negates_exponent_0, adds_shift_3;
    wire [SHIFT_BITS-1:0]          shift_0;
    wire [IMMEDIATE_BITS-1:0]      immediate_0;
    wire [2:0]                     function_2, destination_13;
    wire                           clears_peak_0, broadcasts_0, valid_1, completes_2, stores_sum_2, completes_5;
    wire                           is_tracked_5, is_tracked_13, clears_accumulator, has_vector_13, has_matrix_13, is_offer_13;
    wire [1:0]                     field_13;
    wire [EXPONENT_BITS-1:0]       exponent_index_13;
    wire [VECTOR_ADDRESS_BITS-1:0] sum_address_2, vector_address_13;

    relm_delay #(.WIDTH(10 + SHIFT_BITS + IMMEDIATE_BITS), .DEPTH(3 * PIPELINED)) field_delay_0 (
        .clk(clk), .reset(1'b0),
        .in({source_m3, negates_source_m3, negates_operand_m3, has_operand_m3, is_store_m3,
             adds_exponent_m3, negates_exponent_m3, shift_m3, immediate_m3}),
        .out({source_0, negates_source_0, negates_operand_0, has_operand_0, adds_host_data_0,
              adds_exponent_0, negates_exponent_0, shift_0, immediate_0})
    );
    relm_delay #(.WIDTH(3), .DEPTH(5 * PIPELINED)) field_delay_2 (.clk(clk), .reset(1'b0), .in(function_m3), .out(function_2));
    relm_delay #(.DEPTH(6 * PIPELINED)) field_delay_3 (.clk(clk), .reset(1'b0), .in(adds_shift_m3), .out(adds_shift_3));
    relm_delay #(.DEPTH(8 * PIPELINED)) field_delay_5 (.clk(clk), .reset(1'b0), .in(is_tracked_m3), .out(is_tracked_5));
    relm_delay #(.WIDTH(9 + EXPONENT_BITS), .DEPTH(16 * PIPELINED)) field_delay_13 (
        .clk(clk), .reset(1'b0),
        .in({is_tracked_m3, has_vector_m3, has_matrix_m3, is_offer_m3, destination_m3, field_m3, result_index[EXPONENT_BITS-1:0]}),
        .out({is_tracked_13, has_vector_13, has_matrix_13, is_offer_13, destination_13, field_13, exponent_index_13})
    );
    relm_delay #(.WIDTH(VECTOR_ADDRESS_BITS + PE_INDEX_BITS), .DEPTH(15 * PIPELINED)) result_address_delay (
        .clk(clk), .reset(1'b0), .in({vector_address_m2, store_index_m2}), .out({vector_address_13, store_index})
    );
    relm_delay #(.WIDTH(ADDRESS_BITS), .DEPTH(14 * PIPELINED)) store_address_delay (
        .clk(clk), .reset(1'b0), .in(store_address_m1), .out(store_address)
    );
    relm_delay #(.WIDTH(VECTOR_ADDRESS_BITS), .DEPTH(4)) sum_address_delay (
        .clk(clk), .reset(1'b0), .in(read_address_m2), .out(sum_address_2)
    );

    relm_delay #(.WIDTH(2), .DEPTH(3)) strobe_delay_0 (
        .clk(clk), .reset(reset), .in({valid_m3 && source_m3 == SOURCE_PEAK, broadcast_read}), .out({clears_peak_0, broadcasts_0})
    );
    relm_delay #(.DEPTH(4)) strobe_delay_1 (.clk(clk), .reset(1'b0), .in(valid_m3), .out(valid_1));
    relm_delay #(.WIDTH(2), .DEPTH(5)) strobe_delay_2 (
        .clk(clk), .reset(reset), .in({completes_m3, stores_sum_m3}), .out({completes_2, stores_sum_2})
    );
    // The accumulator is cleared after the element has read it, and after every earlier result.
    relm_delay #(.DEPTH(COMPACT != 0 ? 3 : 15)) clear_delay (
        .clk(clk), .reset(1'b0), .in(valid_m3 && is_first_m3 && destination_m3 == TO_SUM), .out(clears_accumulator)
    );

    // Memories. A compact unit registers the vectors' read address, which is narrower than their data.

    reg  [SCALAR_BITS-1:0]         sum_2;
    wire [SCALAR_BITS-1:0]         result_13, read_data, operand_0;
    wire [VECTOR_ADDRESS_BITS-1:0] read_address;
    wire [OPERAND_BITS-1:0]        narrow_13;
    wire [SHIFT_BITS-1:0]          exponent_m1;
    reg  [SHIFT_BITS-1:0]          exponent_0;

    relm_delay #(.WIDTH(VECTOR_ADDRESS_BITS), .DEPTH(COMPACT)) read_address_delay (
        .clk(clk), .reset(1'b0), .in(read_address_m2), .out(read_address)
    );

    relm_ram #(.WIDTH(SCALAR_BITS), .ADDRESS_BITS(VECTOR_ADDRESS_BITS), .DEPTH(VECTOR_DEPTH)) vectors (
        .clk(clk), .write(stores_sum_2 || completes_13 && has_vector_13),
        .write_address(stores_sum_2 ? sum_address_2 : vector_address_13), .write_data(stores_sum_2 ? sum_2 : result_13),
        .read_address(read_address), .read_data(read_data)
    );

    relm_delay #(.WIDTH(SCALAR_BITS), .DEPTH(PIPELINED)) read_data_delay (.clk(clk), .reset(1'b0), .in(read_data), .out(operand_0));

    relm_ram #(
        .WIDTH(SHIFT_BITS), .ADDRESS_BITS(EXPONENT_BITS + 1), .DEPTH(2 * EXPONENT_COUNT), .DISTRIBUTED(DISTRIBUTED), .PREFER_BLOCK(1)
    ) exponents (
        .clk(clk), .write(completes_13 && destination_13[2:1] == TO_EXPONENTS),
        .write_address({exponent_index_13, destination_13[0]}), .write_data(result_13[SHIFT_BITS-1:0]),
        .read_address(exponent_address_m2), .read_data(exponent_m1)
    );

    always @(posedge clk)
        exponent_0 <= exponent_m1;

    assign broadcast = operand_0[OPERAND_BITS-1:0] & {OPERAND_BITS{broadcasts_0}};

    // Stages 1 and 2: the sum, and the shift amount. A subtracted operand is inverted, with a carry.

    reg  [SCALAR_BITS-1:0]  selected_0, source_1, operand_1;
    reg                     carry_1;
    wire [SHIFT_BITS-1:0]   shift_1;
    reg  [SHIFT_BITS-1:0]   exponent_1, amount_2, shift_register;
    reg                     negates_exponent_1;
    reg  [SHIFT_BITS-1:0]   peak;
    reg  [OPERAND_BITS-1:0] factor;
    wire [FRACTION-1:0]     root;

    relm_delay #(.WIDTH(SHIFT_BITS), .DEPTH(PIPELINED)) shift_delay (.clk(clk), .reset(1'b0), .in(shift_0), .out(shift_1));

    always @*
        case (source_0)
            SOURCE_ARRAY:       selected_0 = array_sum;
            SOURCE_WEIGHT:      selected_0 = {array_sum[SCALAR_BITS-1], array_sum[SCALAR_BITS-1:OPERAND_BITS], array_sum[FRACTION-1:0]};
            SOURCE_ACCUMULATOR: selected_0 = accumulator;
            SOURCE_IMMEDIATE:   selected_0 = {{SCALAR_BITS-IMMEDIATE_BITS{immediate_0[IMMEDIATE_BITS-1]}}, immediate_0};
            SOURCE_PEAK:        selected_0 = {{SCALAR_BITS-SHIFT_BITS{1'b0}}, peak};
            SOURCE_RIDGE:       selected_0 = {{SCALAR_BITS-32{1'b0}}, ridge};
            SOURCE_TOLERANCE:   selected_0 = {{SCALAR_BITS-24{1'b0}}, tolerance};
            SOURCE_ROOT:        selected_0 = {{SCALAR_BITS-FRACTION{1'b0}}, root};
            default:            selected_0 = {SCALAR_BITS{1'b0}};
        endcase

    always @(posedge clk) begin
        source_1 <= selected_0 ^ {SCALAR_BITS{negates_source_0}};
        carry_1  <= negates_source_0 || negates_operand_0;

        if (COMPACT == 0 || valid_1) sum_2 <= source_1 + operand_1 + {{SCALAR_BITS-1{1'b0}}, carry_1};

        if (has_operand_0)         operand_1 <= operand_0 ^ {SCALAR_BITS{negates_operand_0}};
        else if (adds_host_data_0) operand_1 <= {{SCALAR_BITS-WORD_BITS{1'b0}}, host_data};
        else                       operand_1 <= {SCALAR_BITS{1'b0}};

        exponent_1         <= adds_exponent_0 ? exponent_0 ^ {SHIFT_BITS{negates_exponent_0}} : {SHIFT_BITS{1'b0}};
        negates_exponent_1 <= negates_exponent_0;
        amount_2           <= shift_1 + exponent_1 + {{SHIFT_BITS-1{1'b0}}, negates_exponent_1};
    end

    wire                is_nonzero_5, is_saturated_13;
    wire [SHIFT_BITS:0] level_5;

    relm_scalar_function #(
        .SCALAR_BITS(SCALAR_BITS), .OPERAND_BITS(OPERAND_BITS), .SHIFT_BITS(SHIFT_BITS), .SQUARE_SHIFT(SQUARE_SHIFT),
        .COMPACT(COMPACT)
    ) datapath (
        .clk(clk), .reset(reset), .valid_2(completes_2), .function_2(function_2), .sum_2(sum_2), .amount_2(amount_2),
        .extra_amount_3(shift_register & {SHIFT_BITS{adds_shift_3}}), .factor_9(factor),
        .valid_5(completes_5), .is_indefinite_5(set_indefinite), .is_nonzero_5(is_nonzero_5), .level_5(level_5), .root(root),
        .valid_13(completes_13), .is_saturated_13(is_saturated_13), .narrow_13(narrow_13), .result_13(result_13)
    );

    // Results.

    assign set_saturated = completes_13 && is_tracked_13 && is_saturated_13;
    assign word_offered  = completes_13 && is_offer_13;

    always @(posedge clk)
        if (reset || clears_peak_0)
            peak <= {SHIFT_BITS{1'b0}};
        else if (completes_5 && is_tracked_5 && is_nonzero_5 && $signed(level_5) > $signed({1'b0, peak}))
            peak <= level_5[SHIFT_BITS-1:0];

    always @(posedge clk)
        if (clears_accumulator)
            accumulator <= {SCALAR_BITS{1'b0}};
        else if (completes_13 && (destination_13 == TO_SUM || destination_13 == TO_ACCUMULATOR))
            accumulator <= accumulator + result_13;

    always @(posedge clk) begin
        if (completes_13 && destination_13 == TO_SHIFT)  shift_register <= result_13[SHIFT_BITS-1:0];
        if (completes_13 && destination_13 == TO_FACTOR) factor         <= result_13[OPERAND_BITS-1:0];
    end

    // A weight is stored as two operands, of which the low one is not negative.
    wire [WORD_BITS-2:0] weight_13 = {{WORD_BITS-1-WEIGHT_BITS{result_13[WEIGHT_BITS-1]}}, result_13[WEIGHT_BITS-1:0]};

    always @*
        case (field_13)
            FIELD_WORD:   store_data = result_13[WORD_BITS-1:0];
            FIELD_WEIGHT: store_data = {weight_13[WORD_BITS-2:FRACTION], 1'b0, weight_13[FRACTION-1:0]};
            default:      store_data = {{WORD_BITS-2*OPERAND_BITS{narrow_13[FRACTION]}}, narrow_13, narrow_13};
        endcase

    wire writes_matrix_13 = completes_13 && has_matrix_13 && !is_offer_13;

    assign store = !writes_matrix_13 ? 2'b00 : field_13 == FIELD_WEIGHT ? FIELD_WORD : field_13;

endmodule

`default_nettype wire
