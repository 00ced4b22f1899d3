`default_nettype none

// Locates an instruction's operand in the PEs' memories, in four cycles.
//
// The operand is one block of a row, or one element. G is stored as cyclic diagonals: G(i, j) is in row
// |i - j| and column min(i, j) or, if that distance exceeds NODES / 2, in row NODES - |i - j| and column
// max(i, j). The rows of C follow, and count as rows NODES and above of the symmetric matrix.
module relm_operand_address #(
    parameter PES           = 64,
    parameter NODES         = 128,
    parameter SOLVER_STRIDE = 1,
    parameter BANK_OFFSET   = 12,
    parameter PE_INDEX_BITS = 6,
    parameter BLOCK_BITS    = 1,
    parameter INDEX_BITS    = 8,
    parameter ADDRESS_BITS  = 9
) (
    input  wire                     clk,
    input  wire [INDEX_BITS-1:0]    inner_0,
    input  wire [INDEX_BITS-1:0]    outer_0,
    input  wire [BLOCK_BITS-1:0]    block_0,
    input  wire [ADDRESS_BITS-1:0]  base_0,
    input  wire                     is_full_width_0,
    input  wire                     is_second_bank_0,
    input  wire                     is_first_row_0,
    input  wire                     is_outer_row_0,    // otherwise the row is the inner index
    input  wire                     is_element_0,      // its column is the index that is not the row
    input  wire                     is_symmetric_0,
    output reg  [INDEX_BITS-1:0]    row_2,
    output wire [ADDRESS_BITS-1:0]  address_4,
    output reg  [PE_INDEX_BITS-1:0] pe_4
);

    localparam [INDEX_BITS-1:0] NODE_COUNT   = NODES[INDEX_BITS-1:0];
    localparam [INDEX_BITS-1:0] MAX_DISTANCE = NODE_COUNT >> 1;
    localparam [INDEX_BITS-1:0] CROSS_OFFSET = NODE_COUNT - MAX_DISTANCE - 1'b1;

    reg [INDEX_BITS-1:0] row_1, column_1, distance_1, column_2;
    reg                  is_upper_1, is_gram_1, is_cross_1;

    wire [INDEX_BITS:0] difference_0 = {1'b0, inner_0} - {1'b0, outer_0};
    wire                wraps_1      = distance_1 > MAX_DISTANCE;

    always @(posedge clk) begin
        row_1      <= is_first_row_0 ? {INDEX_BITS{1'b0}} : is_outer_row_0 ? outer_0 : inner_0;
        column_1   <= is_outer_row_0 ? inner_0 : outer_0;
        is_upper_1 <= difference_0[INDEX_BITS];
        distance_1 <= difference_0[INDEX_BITS] ? outer_0 - inner_0 : difference_0[INDEX_BITS-1:0];
        is_gram_1  <= is_symmetric_0 && inner_0 < NODE_COUNT;
        is_cross_1 <= is_symmetric_0 && inner_0 >= NODE_COUNT;

        if (is_gram_1) row_2 <= wraps_1 ? NODE_COUNT - distance_1 : distance_1;
        else           row_2 <= is_cross_1 ? row_1 - CROSS_OFFSET : row_1;
        column_2 <= is_gram_1 && wraps_1 != is_upper_1 ? row_1 : column_1;
    end

    wire [ADDRESS_BITS-1:0]  base_2;
    wire                     is_full_width_2, is_second_bank_2, is_element_3;
    wire [BLOCK_BITS-1:0]    block_3, column_block_3;
    wire [PE_INDEX_BITS-1:0] pe_3;

    relm_delay #(.WIDTH(ADDRESS_BITS + 2), .DEPTH(2)) base_delay (
        .clk(clk), .reset(1'b0), .in({base_0, is_full_width_0, is_second_bank_0}), .out({base_2, is_full_width_2, is_second_bank_2})
    );

    relm_delay #(.WIDTH(BLOCK_BITS + 1), .DEPTH(3)) block_delay (
        .clk(clk), .reset(1'b0), .in({is_element_0, block_0}), .out({is_element_3, block_3})
    );

    relm_column_decoder #(
        .PES(PES), .COLUMNS(NODES), .INDEX_BITS(INDEX_BITS), .BLOCK_BITS(BLOCK_BITS), .PE_INDEX_BITS(PE_INDEX_BITS)
    ) decoder (.clk(clk), .column(column_2), .block(column_block_3), .pe(pe_3));

    relm_address_generator #(
        .ADDRESS_BITS(ADDRESS_BITS), .INDEX_BITS(INDEX_BITS), .BLOCK_BITS(BLOCK_BITS),
        .FULL_STRIDE((NODES + PES - 1) / PES), .SOLVER_STRIDE(SOLVER_STRIDE), .BANK_OFFSET(BANK_OFFSET)
    ) generator (
        .clk(clk), .base_0(base_2), .is_full_width_0(is_full_width_2), .is_second_bank_0(is_second_bank_2), .row_0(row_2),
        .block_1(is_element_3 ? column_block_3 : block_3), .address_2(address_4)
    );

    always @(posedge clk)
        pe_4 <= pe_3;

endmodule

`default_nettype wire
