`default_nettype none

// Runs the program: fetches each instruction, counts its loops, and issues one array command in each cycle.
//
// An instruction takes three cycles to fetch, its wait cycles, and then one cycle for each command. There are no
// interlocks: the assembler chooses waits that cover every dependency. program.txt lists the program.
//
// A compact scalar unit completes one element in four cycles, so a gap follows each element that it completes.
module relm_sequencer #(
    parameter PES                  = 64,
    parameter NODES                = 128,
    parameter RANK                 = 64,
    parameter PASSES               = 1,   // cycles of one product: 1 or 4
    parameter ONLINE               = 0,   // adds COMMIT, and lets samples use the array between two instructions
    parameter COMPACT              = 0,   // also means that the ROM takes two cycles
    parameter TRANSFER_GAP         = 0,   // idle cycles between a store and the next offer
    parameter SOLVER_STRIDE        = 1,
    parameter BANK_OFFSET          = 12,
    parameter PE_INDEX_BITS        = 6,
    parameter BLOCK_BITS           = 1,
    parameter INDEX_BITS           = 8,
    parameter WAIT_BITS            = 6,
    parameter ADDRESS_BITS         = 9,
    parameter VECTOR_ADDRESS_BITS  = 10,
    parameter PROGRAM_ADDRESS_BITS = 9,
    parameter ITERATION_BITS       = 20,
    parameter INSTRUCTION_BITS     = 19 + WAIT_BITS + 2 * INDEX_BITS + 2 * ADDRESS_BITS + VECTOR_ADDRESS_BITS
) (
    input  wire                            clk,
    input  wire                            reset,

    input  wire                            start,
    input  wire [PROGRAM_ADDRESS_BITS-1:0] entry,
    input  wire                            is_abort,         // jumps to address 0 after this instruction
    output reg                             done,
    output reg  [2:0]                      outcome,

    output reg  [PROGRAM_ADDRESS_BITS-1:0] program_counter,
    input  wire [INSTRUCTION_BITS-1:0]     rom_data,

    // What the program reads.
    input  wire                            weight_bank,
    input  wire [3:0]                      forget_amount,
    input  wire [13:0]                     forget_count,
    input  wire                            is_empty,
    input  wire                            clear_iterations,
    input  wire [ITERATION_BITS-1:0]       iteration_limit,
    output reg  [ITERATION_BITS-1:0]       iterations,
    input  wire                            is_negative,
    input  wire [2:0]                      set_flags,        // {indefinite, overflow, saturated}

    // No instruction starts, and no transfer continues, while samples claim the array.
    input  wire                            is_array_claimed,
    output wire                            holds_array,
    output wire                            commits,          // in the last cycle of COMMIT

    // A transfer waits for the host between reading a word and storing it.
    input  wire                            word_offered,
    output reg                             word_ready,
    input  wire                            advance,

    // The element for the scalar unit, in the cycle of its issue.
    output wire                            element_valid,
    output wire                            is_first_element,
    output wire                            is_last_block,
    output wire                            ends_block,
    output reg                             bypasses_array,
    output wire                            is_offer,
    output wire                            is_store,
    output reg  [INDEX_BITS-1:0]           inner,
    output reg  [INDEX_BITS-1:0]           outer,
    output wire                            broadcast_read_3,
    output reg  [VECTOR_ADDRESS_BITS-1:0]  broadcast_address_3,

    // The array command, four cycles after its issue.
    output wire [ADDRESS_BITS-1:0]         address,
    output wire [1:0]                      use_operand,
    output wire                            chain,
    output wire                            hold,
    output wire [2:0]                      pass,
    output wire                            select_one,
    output wire [PE_INDEX_BITS-1:0]        read_index,
    output wire [1:0]                      use_addend,
    output wire                            round,
    output wire                            shift,
    output wire                            complement,
    output wire                            dither,
    output wire [1:0]                      write,
    output wire                            check_range
);

    localparam [3:0] OP_IDLE = 4'd0, OP_READ = 4'd1, OP_ZERO = 4'd2, OP_FORGET = 4'd3, OP_DOT = 4'd4, OP_MULTIPLY = 4'd5,
                     OP_SCALE = 4'd6, OP_SCALE_ADD = 4'd7, OP_WRITE_HOST = 4'd8, OP_READ_HOST = 4'd9,
                     OP_SET_OUTER = 4'd10, OP_BRANCH = 4'd11, OP_LOOP_UP = 4'd12, OP_LOOP_DOWN = 4'd13, OP_FINISH = 4'd14,
                     OP_COMMIT = 4'd15;
    localparam [1:0] RANGE_OUTER = 2'd1, RANGE_AFTER_OUTER = 2'd2;
    localparam [2:0] BLOCKS_ONE = 3'd0, BLOCKS_FACTOR = 3'd2, BLOCKS_TO_OUTER = 3'd3, BLOCKS_SCHUR = 3'd4;
    localparam [1:0] ROW_FIRST = 2'd0, ROW_OUTER = 2'd2;
    localparam [1:0] POSITION_ROW = 2'd0, POSITION_SYMMETRIC = 2'd2;
    localparam [1:0] FIELD_WEIGHT = 2'd0, FIELD_HIGH = 2'd2, FIELD_WORD = 2'd3;
    localparam [3:0] IF_NEGATIVE = 4'd1, IF_NOT_NEGATIVE = 4'd2, IF_SATURATED = 4'd3, IF_OVERFLOW = 4'd4,
                     IF_INDEFINITE = 4'd5, IF_EMPTY = 4'd6, IF_ITERATION_LIMIT = 4'd7, IF_PERIODIC = 4'd8;

    localparam                  BLOCKS            = (NODES + PES - 1) / PES;
    localparam [31:0]           LAST_BLOCK        = BLOCKS - 1;
    localparam [31:0]           LAST_FACTOR_BLOCK = (RANK + PES - 1) / PES - 1;
    localparam [31:0]           FIRST_SCHUR_BLOCK = RANK / PES;
    localparam [31:0]           LAST_PASS         = PASSES - 1;
    localparam [WAIT_BITS-1:0]  GAP               = 3;

    // The instruction.

    wire [INSTRUCTION_BITS-1:0]    instruction;
    wire [3:0]                     opcode;
    wire [WAIT_BITS-1:0]           wait_cycles;
    wire [1:0]                     range_mode;
    wire [INDEX_BITS-1:0]          first, last;      // `first` also holds a condition or an outcome
    wire [2:0]                     block_range;
    wire                           has_block_gap;
    wire [1:0]                     selector;         // a read's position, or the local operand's row
    wire                           is_local_weights, is_local_high;
    wire [ADDRESS_BITS-1:0]        local_base, base;
    wire                           is_broadcast_indexed;
    wire [VECTOR_ADDRESS_BITS-1:0] reference;        // a broadcast's address, or a branch target
    wire                           is_full_width, is_weights;
    wire [1:0]                     field;

    relm_delay #(.WIDTH(INSTRUCTION_BITS), .DEPTH(1 - COMPACT)) instruction_delay (
        .clk(clk), .reset(1'b0), .in(rom_data), .out(instruction)
    );

    assign {opcode, wait_cycles, range_mode, first, last, block_range, has_block_gap, selector,
            is_local_weights, is_local_high, local_base, is_broadcast_indexed, reference,
            is_full_width, is_weights, field, base} = instruction;

    // An element starts with a leading cycle if it loads an operand or offers a word.
    wire is_product   = opcode[3:2] == 2'b01;
    wire is_host      = opcode == OP_WRITE_HOST || opcode == OP_READ_HOST;
    wire leads_block  = is_product || is_host;
    wire is_commit    = ONLINE != 0 && opcode == OP_COMMIT;

    // FORGET takes two sums alternately: one step to read each, and one for each bit of the shift.
    // COMMIT reads a pending sum, clears it, and adds it to its sum.
    wire [4:0] cycles = opcode == OP_FORGET ? {forget_amount, 1'b1} : is_product ? LAST_PASS[4:0] : is_commit ? 5'd2 : 5'd0;

    reg       is_control, is_transfer, uses_scalar_unit, leads_each_block, leads_each_element;
    reg [4:0] element_cycles;  // after the leading one, less one

    always @(posedge clk) begin
        is_control         <= opcode >= OP_SET_OUTER && !is_commit;
        is_transfer        <= is_host;
        uses_scalar_unit   <= opcode == OP_IDLE || opcode == OP_READ || opcode == OP_DOT || is_host;
        bypasses_array     <= opcode == OP_IDLE;
        leads_each_block   <= leads_block;
        leads_each_element <= leads_block && !(opcode == OP_DOT && selector == ROW_OUTER);
        element_cycles     <= cycles;
    end

    // Loop counters.

    reg [2:0]            fetching;  // one-hot: address, ROM, decode
    reg                  is_delaying, is_issuing, is_waiting_for_host, is_yielding;
    reg [WAIT_BITS-1:0]  delay_count;
    reg                  is_leading, is_first;
    reg [4:0]            cycles_left;
    reg [INDEX_BITS-1:0] first_inner, last_inner;
    reg [BLOCK_BITS-1:0] block, last_block;

    wire [BLOCK_BITS-1:0]    outer_block;
    wire [PE_INDEX_BITS-1:0] unused_outer_pe;

    relm_column_decoder #(
        .PES(PES), .COLUMNS(NODES), .INDEX_BITS(INDEX_BITS), .BLOCK_BITS(BLOCK_BITS), .PE_INDEX_BITS(PE_INDEX_BITS)
    ) outer_decoder (.clk(clk), .column(outer), .block(outer_block), .pe(unused_outer_pe));

    wire is_decoding      = fetching[2];
    wire ends_element     = is_issuing && !is_leading && cycles_left == 5'd0;
    wire ends_instruction = is_issuing && is_control || ends_block && is_last_block;
    wire starts_gap       = ends_block && has_block_gap && !is_last_block
                         || COMPACT != 0 && ends_element && uses_scalar_unit && is_last_block && !ends_block;
    wire aborts_transfer  = is_waiting_for_host && is_abort;
    wire finishes         = is_issuing && opcode == OP_FINISH;
    wire is_in_gap        = is_delaying && !is_first;
    wire is_due           = is_decoding && wait_cycles == 0 || is_delaying && delay_count == 1 || is_yielding
                         || word_ready && advance && !is_abort;
    wire yields           = ONLINE != 0 && is_due && is_array_claimed && !is_in_gap;

    wire [INDEX_BITS-1:0] range_start = range_mode == RANGE_OUTER ? outer : range_mode == RANGE_AFTER_OUTER ? outer + 1'b1 : first;

    assign holds_array      = is_issuing || is_in_gap;
    assign commits          = is_commit && ends_instruction;
    assign is_last_block    = block == last_block;
    assign ends_block       = ends_element && inner == last_inner;
    assign is_offer         = is_issuing && is_transfer && is_leading;
    assign is_store         = is_transfer && !is_leading;
    assign element_valid    = ends_element && uses_scalar_unit || is_offer;
    assign is_first_element = is_first || is_offer;

    always @(posedge clk)
        if (reset) begin
            fetching            <= 3'b000;
            is_delaying         <= 1'b0;
            is_issuing          <= 1'b0;
            is_waiting_for_host <= 1'b0;
            is_yielding         <= 1'b0;
            word_ready          <= 1'b0;
            done                <= 1'b0;
        end else begin
            fetching            <= {fetching[1:0], start || aborts_transfer || ends_instruction && !finishes};
            is_delaying         <= is_decoding && wait_cycles != 0 || starts_gap || is_delaying && delay_count != 1;
            is_issuing          <= is_due && !yields || is_issuing && !(ends_instruction || starts_gap || is_offer);
            is_yielding         <= yields;
            is_waiting_for_host <= is_offer || is_waiting_for_host && !is_abort && !(word_ready && advance);
            word_ready          <= is_waiting_for_host && !is_abort && (word_ready ? !advance : word_offered);
            done                <= finishes;
        end

    always @(posedge clk) begin
        delay_count <= is_decoding ? wait_cycles : is_delaying ? delay_count - 1'b1
                     : COMPACT != 0 && is_transfer ? TRANSFER_GAP[WAIT_BITS-1:0] : GAP;
        outcome     <= first[2:0];

        if (is_decoding) begin
            is_first    <= 1'b1;
            is_leading  <= leads_block;
            cycles_left <= cycles;
            first_inner <= range_start;
            inner       <= range_start;
            last_inner  <= range_mode == RANGE_OUTER ? outer : last;
            block       <= block_range == BLOCKS_SCHUR ? FIRST_SCHUR_BLOCK[BLOCK_BITS-1:0] : {BLOCK_BITS{1'b0}};
            case (block_range)
                BLOCKS_ONE:      last_block <= {BLOCK_BITS{1'b0}};
                BLOCKS_FACTOR:   last_block <= LAST_FACTOR_BLOCK[BLOCK_BITS-1:0];
                BLOCKS_TO_OUTER: last_block <= outer_block;
                default:         last_block <= LAST_BLOCK[BLOCK_BITS-1:0];
            endcase
        end else if (ends_element) begin
            is_first    <= 1'b0;
            is_leading  <= ends_block ? leads_each_block : leads_each_element;
            cycles_left <= element_cycles;
            inner       <= ends_block ? first_inner : inner + 1'b1;
            if (ends_block) block <= block + 1'b1;
        end else if (is_issuing) begin
            is_leading  <= 1'b0;
            if (!is_leading) cycles_left <= cycles_left - 1'b1;
        end
    end

    // Branches. Testing a flag clears it.

    wire [3:0] condition = first[3:0];
    wire       branches  = is_issuing && opcode == OP_BRANCH;
    reg  [2:0] flags;
    reg        is_taken, is_at_limit;

    always @(posedge clk) begin
        is_at_limit <= iterations == iteration_limit;

        if (opcode == OP_BRANCH)
            case (condition)
                IF_NEGATIVE:        is_taken <= is_negative;
                IF_NOT_NEGATIVE:    is_taken <= !is_negative;
                IF_SATURATED:       is_taken <= flags[0];
                IF_OVERFLOW:        is_taken <= flags[1];
                IF_INDEFINITE:      is_taken <= flags[2];
                IF_EMPTY:           is_taken <= is_empty;
                IF_ITERATION_LIMIT: is_taken <= is_at_limit;
                IF_PERIODIC:        is_taken <= &iterations[5:0];
                default:            is_taken <= 1'b1;
            endcase
        else
            is_taken <= (opcode == OP_LOOP_UP || opcode == OP_LOOP_DOWN) && outer != last;
    end

    wire [2:0] tested_flags = {condition == IF_INDEFINITE, condition == IF_OVERFLOW, condition == IF_SATURATED};

    always @(posedge clk)
        flags <= start ? 3'b000 : flags & ~(tested_flags & {3{branches}}) | set_flags;

    always @(posedge clk)
        if (reset || clear_iterations)                                     iterations <= {ITERATION_BITS{1'b0}};
        else if (branches && condition == IF_ITERATION_LIMIT && !is_taken) iterations <= iterations + 1'b1;

    always @(posedge clk)
        if (is_issuing && opcode == OP_SET_OUTER)             outer <= first;
        else if (is_issuing && is_taken && opcode != OP_BRANCH) outer <= opcode == OP_LOOP_DOWN ? outer - 1'b1 : outer + 1'b1;

    always @(posedge clk)
        if (start)
            program_counter <= entry;
        else if (ends_instruction || aborts_transfer)
            program_counter <= is_abort || finishes ? {PROGRAM_ADDRESS_BITS{1'b0}}
                             : is_taken ? reference[PROGRAM_ADDRESS_BITS-1:0] : program_counter + 1'b1;

    // The array command.

    wire        is_read         = opcode == OP_READ || opcode == OP_READ_HOST;
    wire        is_scale        = opcode == OP_SCALE || opcode == OP_SCALE_ADD;
    wire        is_loading      = is_product && is_leading;
    wire        multiplies      = is_issuing && is_product && !is_leading;
    wire        forgets         = is_issuing && opcode == OP_FORGET;
    wire        is_first_step   = cycles_left[4:1] == element_cycles[4:1];
    wire        ends_forgetting = forgets && cycles_left[4:1] == 4'd0;
    wire        is_committing   = is_issuing && is_commit;
    wire        updates         = ends_element && (opcode == OP_ZERO || opcode == OP_MULTIPLY || is_scale) || ends_forgetting
                               || is_committing && !cycles_left[1];
    wire        adds            = is_issuing && is_read || ends_element && opcode == OP_SCALE_ADD
                               || forgets && is_first_step || ends_forgetting || is_committing && !cycles_left[0];
    wire [1:0]  fields          = field == FIELD_WEIGHT ? FIELD_WORD : field;
    wire [15:0] dither_bits     = {2'b00, forget_count};

    reg was_loading;

    always @(posedge clk)
        was_loading <= is_loading;

    relm_delay #(.WIDTH(17), .DEPTH(4)) command_delay (
        .clk(clk), .reset(reset),
        .in({is_issuing && is_loading ? {is_local_high, !is_local_high} : multiplies && !is_scale ? field : 2'b00,
             multiplies,
             multiplies && !was_loading || COMPACT != 0 && is_in_gap,
             multiplies && PASSES > 1 ? {1'b1, ~cycles_left[1:0]} : 3'b000,
             is_issuing && is_read,
             adds ? fields : 2'b00,
             updates && field == FIELD_HIGH,
             forgets && !is_first_step || is_commit && ends_element,
             ends_forgetting,
             dither_bits[cycles_left[4:1]],
             updates ? fields : 2'b00,
             updates && is_scale && field == FIELD_WORD}),
        .out({use_operand, chain, hold, pass, select_one, use_addend, round,
              shift, complement, dither, write, check_range})
    );

    // The instruction stays for two cycles after its last issue, and the row of a scaled element is its inner index.
    wire [INDEX_BITS-1:0] row_2;

    always @(posedge clk)
        broadcast_address_3 <= reference + {{VECTOR_ADDRESS_BITS-INDEX_BITS{1'b0}}, row_2 & {INDEX_BITS{is_broadcast_indexed}}};

    relm_delay #(.DEPTH(3)) broadcast_delay (.clk(clk), .reset(1'b0), .in(multiplies && is_scale), .out(broadcast_read_3));

    wire uses_outer_row = is_loading ? selector == ROW_OUTER : is_read && selector == POSITION_ROW;

    relm_operand_address #(
        .PES(PES), .NODES(NODES), .SOLVER_STRIDE(SOLVER_STRIDE), .BANK_OFFSET(BANK_OFFSET), .PE_INDEX_BITS(PE_INDEX_BITS),
        .BLOCK_BITS(BLOCK_BITS), .INDEX_BITS(INDEX_BITS), .ADDRESS_BITS(ADDRESS_BITS)
    ) operand_address (
        .clk(clk), .inner_0(inner), .outer_0(outer), .block_0(block),
        .base_0(is_loading || opcode == OP_FORGET && cycles_left[0] || is_commit && cycles_left[1:0] != 2'd0 ? local_base : base),
        .is_full_width_0(is_loading ? is_local_weights : is_full_width),
        .is_second_bank_0((is_loading ? is_local_weights : is_weights) && weight_bank),
        .is_first_row_0(is_loading && selector == ROW_FIRST), .is_outer_row_0(uses_outer_row),
        .is_element_0(is_read), .is_symmetric_0(is_read && selector == POSITION_SYMMETRIC),
        .row_2(row_2), .address_4(address), .pe_4(read_index)
    );

endmodule

`default_nettype wire
