`default_nettype none

// Stores the features of four batches, with each node's correction term (see relm_gram_operands).
// The array reads rows and columns at once, so there are two copies.
// A compact buffer stores only the features, and computes the terms on hard multipliers as it reads them.
module relm_feature_buffer #(
    parameter NODES           = 128,
    parameter BATCH_SIZE      = 4,
    parameter FEATURE_BITS    = 5,
    parameter FEATURE_LATENCY = 8,   // cycles from `ends_node` until its features
    parameter INTERCEPT       = 0,   // if not 0, the last node has this value
    parameter DISTRIBUTED     = 0,
    parameter COMPACT         = 0,
    parameter NODE_INDEX_BITS = $clog2(NODES),
    parameter NODE_BITS       = (BATCH_SIZE + 2) * FEATURE_BITS
) (
    input  wire                               clk,
    input  wire                               reset,

    input  wire                               ends_node,
    input  wire                               ends_batch,
    input  wire [BATCH_SIZE-1:0]              lane_mask,       // the other lanes' features become zero
    input  wire [BATCH_SIZE*FEATURE_BITS-1:0] features,
    output wire                               batch_stored,

    input  wire [NODE_INDEX_BITS+1:0]         staged_address,  // {node, bank}
    input  wire [NODE_INDEX_BITS+1:0]         column_address,
    output reg  [NODE_BITS-1:0]               staged_node,     // two cycles later
    output reg  [NODE_BITS-1:0]               column_node
);

    localparam PRODUCT_LATENCY = 1 + $clog2(FEATURE_BITS);
    localparam PRODUCT_BITS    = 2 * FEATURE_BITS;
    localparam FEATURES_BITS   = BATCH_SIZE * FEATURE_BITS;
    localparam STORED_BITS     = COMPACT != 0 ? FEATURES_BITS : NODE_BITS;
    localparam WRITE_LATENCY   = COMPACT != 0 ? 1 : PRODUCT_LATENCY + 2;

    localparam [FEATURE_BITS-1:0] INTERCEPT_FEATURE = INTERCEPT[FEATURE_BITS-1:0];

    wire                  is_valid, is_last_node, write, is_last_write;
    wire [BATCH_SIZE-1:0] used_lanes;

    relm_delay #(.WIDTH(2), .DEPTH(FEATURE_LATENCY)) strobe_delay (
        .clk(clk), .reset(reset), .in({ends_node, ends_batch}), .out({is_valid, is_last_node})
    );
    relm_delay #(.WIDTH(BATCH_SIZE), .DEPTH(FEATURE_LATENCY)) mask_delay (.clk(clk), .reset(1'b0), .in(lane_mask), .out(used_lanes));
    relm_delay #(.WIDTH(2), .DEPTH(WRITE_LATENCY)) write_delay (
        .clk(clk), .reset(reset), .in({is_valid, is_last_node}), .out({write, is_last_write})
    );
    relm_delay #(.DEPTH(PRODUCT_LATENCY + 2 - WRITE_LATENCY)) stored_delay (.clk(clk), .reset(reset), .in(is_last_write), .out(batch_stored));

    reg  [FEATURES_BITS-1:0] masked;
    wire [STORED_BITS-1:0]   write_data, staged_data, column_data;

    integer lane;

    always @(posedge clk)
        for (lane = 0; lane < BATCH_SIZE; lane = lane + 1)
            if (!used_lanes[lane])                   masked[lane*FEATURE_BITS +: FEATURE_BITS] <= {FEATURE_BITS{1'b0}};
            else if (INTERCEPT != 0 && is_last_node) masked[lane*FEATURE_BITS +: FEATURE_BITS] <= INTERCEPT_FEATURE;
            else                                     masked[lane*FEATURE_BITS +: FEATURE_BITS] <= features[lane*FEATURE_BITS +: FEATURE_BITS];

    genvar pair;
    generate
        if (COMPACT != 0) begin : term_on_read
            function [PRODUCT_BITS-1:0] compute_term(input [FEATURES_BITS-1:0] values);
                integer                       low;
                reg signed [PRODUCT_BITS-1:0] product;
                begin
                    compute_term = {PRODUCT_BITS{1'b0}};
                    for (low = 0; low < FEATURES_BITS; low = low + PRODUCT_BITS) begin
                        product      = $signed(values[low +: FEATURE_BITS]) * $signed(values[low+FEATURE_BITS +: FEATURE_BITS]);
                        compute_term = compute_term + product;
                    end
                end
            endfunction

            assign write_data = masked;

            always @(posedge clk) begin
                staged_node <= {compute_term(staged_data), staged_data};
                column_node <= {compute_term(column_data), column_data};
            end
        end else begin : term_on_write
            wire [FEATURES_BITS-1:0] delayed;
            wire [PRODUCT_BITS-1:0]  products [0:1];
            reg  [PRODUCT_BITS-1:0]  correction;

            for (pair = 0; pair < 2; pair = pair + 1) begin : sample_pair
                if (2 * pair < BATCH_SIZE) begin : present
                    relm_logic_multiplier #(.A_BITS(FEATURE_BITS), .B_BITS(FEATURE_BITS)) multiplier (
                        .clk(clk), .a(masked[2*pair*FEATURE_BITS +: FEATURE_BITS]),
                        .b(masked[(2*pair+1)*FEATURE_BITS +: FEATURE_BITS]), .product(products[pair])
                    );
                end else begin : absent
                    assign products[pair] = {PRODUCT_BITS{1'b0}};
                end
            end

            relm_delay #(.WIDTH(FEATURES_BITS), .DEPTH(PRODUCT_LATENCY + 1)) feature_delay (
                .clk(clk), .reset(1'b0), .in(masked), .out(delayed)
            );

            assign write_data = {correction, delayed};

            always @(posedge clk) begin
                correction  <= products[0] + products[1];
                staged_node <= staged_data;
                column_node <= column_data;
            end
        end
    endgenerate

    reg [NODE_INDEX_BITS-1:0] node;
    reg [1:0]                 bank;

    always @(posedge clk) begin
        if (reset || is_last_write) node <= {NODE_INDEX_BITS{1'b0}};
        else if (write)             node <= node + 1'b1;

        if (reset)              bank <= 2'd0;
        else if (is_last_write) bank <= bank + 1'b1;
    end

    relm_ram #(.WIDTH(STORED_BITS), .ADDRESS_BITS(NODE_INDEX_BITS + 2), .DEPTH(4 * NODES), .DISTRIBUTED(DISTRIBUTED)) rows (
        .clk(clk), .write(write), .write_address({node, bank}), .write_data(write_data),
        .read_address(staged_address), .read_data(staged_data)
    );

    relm_ram #(.WIDTH(STORED_BITS), .ADDRESS_BITS(NODE_INDEX_BITS + 2), .DEPTH(4 * NODES), .DISTRIBUTED(DISTRIBUTED)) columns (
        .clk(clk), .write(write), .write_address({node, bank}), .write_data(write_data),
        .read_address(column_address), .read_data(column_data)
    );

endmodule

`default_nettype wire
