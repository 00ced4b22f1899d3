`default_nettype none

// Holds the outputs of each batch, and sends them sample by sample, each followed by its class if there is one.
module relm_result_buffer #(
    parameter OUTPUTS     = 6,
    parameter CLASSIFIES  = 1,
    parameter OUTPUT_BITS = 3,
    parameter LANE_BITS   = 2,
    parameter ZERO_BITS   = 0,  // low bits that only saturation sets, which are not stored
    parameter DISTRIBUTED = 0,
    parameter COMPACT     = 0
) (
    input  wire                             clk,
    input  wire                             reset,

    input  wire                             write,
    input  wire [OUTPUT_BITS+LANE_BITS+1:0] write_address,  // {output, lane, bank}
    input  wire [31:0]                      write_word,
    input  wire                             write_saturated,
    input  wire                             batch_stored,

    input  wire [1:0]                       bank,           // of the oldest batch
    input  wire                             has_results,    // an online core's training batch has none
    input  wire [LANE_BITS-1:0]             first_lane,
    input  wire [LANE_BITS-1:0]             last_lane,
    output wire                             batch_sent,

    output reg                              valid,
    input  wire                             ready,
    output wire [31:0]                      word,
    output wire                             is_last,
    output wire                             is_saturated
);

    localparam [31:0] LAST_OUTPUT = OUTPUTS - 1;

    reg [2:0]             stored_count;
    reg                   is_sending, is_class;
    reg [1:0]             reading;
    reg [LANE_BITS-1:0]   lane;
    reg [OUTPUT_BITS-1:0] output_index;

    wire starts         = !is_sending && stored_count != 3'd0 && has_results;
    wire is_sent        = valid && ready;
    wire is_last_output = output_index == LAST_OUTPUT[OUTPUT_BITS-1:0];

    assign is_last    = CLASSIFIES != 0 ? is_class : is_last_output;
    assign batch_sent = is_sent && is_last && lane == last_lane;

    always @(posedge clk)
        if (reset) begin
            stored_count <= 3'd0;
            is_sending   <= 1'b0;
            reading      <= 2'b00;
            valid        <= 1'b0;
        end else begin
            stored_count <= stored_count + {2'd0, batch_stored} - {2'd0, starts};
            is_sending   <= starts || is_sending && !batch_sent;
            reading      <= {reading[0], starts || is_sent && !batch_sent};
            valid        <= reading[1] || valid && !ready;
        end

    always @(posedge clk)
        if (!is_sending) begin
            lane         <= first_lane;
            output_index <= {OUTPUT_BITS{1'b0}};
            is_class     <= 1'b0;
        end else if (is_sent) begin
            output_index <= is_last_output || is_class ? {OUTPUT_BITS{1'b0}} : output_index + 1'b1;
            is_class     <= CLASSIFIES != 0 && is_last_output && !is_class;
            if (is_last) lane <= lane + 1'b1;
        end

    wire [32-ZERO_BITS:0] read_data, stored_word;
    wire [32:0]           output_word = {stored_word, {ZERO_BITS{stored_word[32-ZERO_BITS] && !stored_word[31-ZERO_BITS]}}};
    wire                  unused_bits = &{1'b0, write_word};

    relm_ram #(
        .WIDTH(33 - ZERO_BITS), .ADDRESS_BITS(OUTPUT_BITS + LANE_BITS + 2), .DEPTH(OUTPUTS << (LANE_BITS + 2)), .DISTRIBUTED(DISTRIBUTED)
    ) outputs (
        .clk(clk), .write(write), .write_address(write_address), .write_data({write_saturated, write_word[31:ZERO_BITS]}),
        .read_address({output_index, lane, bank}), .read_data(read_data)
    );

    relm_delay #(.WIDTH(33 - ZERO_BITS), .DEPTH(1 - COMPACT)) word_delay (.clk(clk), .reset(1'b0), .in(read_data), .out(stored_word));

    assign is_saturated = output_word[32] && !is_class;

    generate
        if (CLASSIFIES != 0) begin : argmax
            // The class is the first of the largest outputs. `output_word` stays for a cycle after it is sent.
            reg [31:0]            inverted_best;
            reg [OUTPUT_BITS-1:0] best_index, candidate;
            reg                   is_best;

            // The word less the best one, less one. A comparison operator would add an inverter for each bit.
            wire [32:0] excess = {output_word[31], output_word[31:0]} + {inverted_best[31], inverted_best};
            wire        unused = &{1'b0, excess[31:0]};

            always @(posedge clk) begin
                is_best   <= is_sent && !is_class && (output_index == 0 || !excess[32]);
                candidate <= output_index;
                if (is_best) begin
                    inverted_best <= ~output_word[31:0];
                    best_index    <= candidate;
                end
            end

            assign word = is_class ? {{32-OUTPUT_BITS{1'b0}}, best_index} : output_word[31:0];
        end else begin : outputs_only
            assign word = output_word[31:0];
        end
    endgenerate

endmodule

`default_nettype wire
