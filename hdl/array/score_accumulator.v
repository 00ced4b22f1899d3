`default_nettype none

// Sums the squares of each sample's outputs, which arrive in order. The last sum that it writes is the score.
// Any overflow gives the maximum score, so a far outlier never wraps around to a normal one.
module relm_score_accumulator #(
    parameter OUTPUT_BITS = 6,
    parameter LANE_BITS   = 2
) (
    input  wire                             clk,
    input  wire                             reset,

    input  wire                             output_valid,
    input  wire [OUTPUT_BITS+LANE_BITS+1:0] output_address,  // {output, lane, bank}
    input  wire [31:0]                      output_word,     // 20 fraction bits
    input  wire                             outputs_stored,

    output wire                             score_valid,     // four cycles later
    output wire [LANE_BITS+1:0]             score_address,   // {lane, bank}
    output wire [31:0]                      score,           // 12 fraction bits
    output wire                             scores_stored
);

    reg signed [17:0] term_1;
    reg signed [35:0] square_2;
    reg        [30:0] square_3;
    reg        [31:0] sum_4;
    reg               has_overflow_4;
    wire              valid_3, is_first_3, is_saturated_3;

    relm_delay #(.WIDTH(3), .DEPTH(3)) term_delay (
        .clk(clk), .reset(1'b0),
        .in({output_valid, output_address[LANE_BITS+2 +: OUTPUT_BITS] == 0, |output_word[31:29] && !(&output_word[31:29])}),
        .out({valid_3, is_first_3, is_saturated_3})
    );
    relm_delay #(.WIDTH(LANE_BITS + 3), .DEPTH(4)) address_delay (
        .clk(clk), .reset(1'b0), .in({output_valid, output_address[LANE_BITS+1:0]}), .out({score_valid, score_address})
    );
    relm_delay #(.DEPTH(4)) done_delay (.clk(clk), .reset(reset), .in(outputs_stored), .out(scores_stored));

    wire exceeds_range_4 = has_overflow_4 || sum_4[31];

    always @(posedge clk) begin
        term_1   <= output_word[29:12];
        square_2 <= term_1 * term_1;
        square_3 <= square_2[34:4];
        if (valid_3) begin
            sum_4          <= (is_first_3 ? 32'd0 : sum_4) + {1'b0, square_3};
            has_overflow_4 <= is_saturated_3 || !is_first_3 && exceeds_range_4;
        end
    end

    assign score = {1'b0, sum_4[30:0] | {31{exceeds_range_4}}};

    wire unused = &{1'b0, output_word[11:0], square_2[35], square_2[3:0]};

endmodule

`default_nettype wire
