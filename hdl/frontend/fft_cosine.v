`default_nettype none

// The cosine or the sine of an angle in the first quadrant, with either sign, from a ROM of that quadrant's cosines.
module relm_fft_cosine #(
    parameter ANGLE_BITS = 4
) (
    input  wire                  clk,

    input  wire [ANGLE_BITS-1:0] angle_0,
    input  wire                  is_sine_0,
    input  wire                  is_negated_0,
    input  wire                  is_zero_0,      // gives 0; needed for the sine of 0, which the ROM lacks

    output reg  [ANGLE_BITS-1:0] rom_address_1,
    input  wire [14:0]           rom_word_2,

    output reg  [15:0]           value_4         // 14 fraction bits
);

    reg [14:0] magnitude_3;
    reg        is_zero_1, is_zero_2, is_negated_1, is_negated_2, is_negated_3;

    always @(posedge clk) begin
        {is_zero_2, is_zero_1}                     <= {is_zero_1, is_zero_0};
        {is_negated_3, is_negated_2, is_negated_1} <= {is_negated_2, is_negated_1, is_negated_0};

        rom_address_1 <= (angle_0 ^ {ANGLE_BITS{is_sine_0}}) + {{ANGLE_BITS-1{1'b0}}, is_sine_0};
        magnitude_3   <= is_zero_2 ? 15'd0 : rom_word_2;
        value_4       <= ({1'b0, magnitude_3} ^ {16{is_negated_3}}) + {15'd0, is_negated_3};
    end

endmodule

`default_nettype wire
