`default_nettype none

// Sums a band's energy, starting from 1, and takes its base-2 logarithm with 8 fraction bits. It shifts the sum left
// until its top bit is set, and corrects the mantissa from a table.
module relm_band_logarithm #(
    parameter ENERGY_BITS = 32  // at least 30
) (
    input  wire        clk,

    input  wire        clear,
    input  wire [3:0]  exponent,     // of the words whose squares are added; read with `clear`
    input  wire        add,
    input  wire [29:0] bin_energy,
    input  wire        normalize,    // for ENERGY_BITS cycles or more
    output reg  [15:0] word          // holds after `normalize`
);

    localparam [5:0] TOP_BIT = ENERGY_BITS[5:0] - 1'b1;

    reg [ENERGY_BITS-1:0] energy;
    reg [6:0]             integer_part;
    reg [4:0]             correction;

    wire [ENERGY_BITS+29:0] addend   = {{ENERGY_BITS{1'b0}}, bin_energy};
    wire [7:0]              mantissa = energy[ENERGY_BITS-2 -: 8];
    wire                    shifts   = normalize && !energy[ENERGY_BITS-1];

    // 256 (log2(1 + m) - m), in the middle of each sixteenth of the mantissa m.
    always @*
        case (mantissa[7:4])
            4'd0:  correction = 5'd3;   4'd1:  correction = 5'd9;   4'd2:  correction = 5'd14;  4'd3:  correction = 5'd17;
            4'd4:  correction = 5'd20;  4'd5:  correction = 5'd21;  4'd6:  correction = 5'd22;  4'd7:  correction = 5'd22;
            4'd8:  correction = 5'd21;  4'd9:  correction = 5'd20;  4'd10: correction = 5'd18;  4'd11: correction = 5'd16;
            4'd12: correction = 5'd13;  4'd13: correction = 5'd10;  4'd14: correction = 5'd6;   4'd15: correction = 5'd2;
        endcase

    always @(posedge clk) begin
        if (clear)              energy <= {{ENERGY_BITS-1{1'b0}}, 1'b1};
        else if (add || shifts) energy <= normalize ? energy << 1 : energy + addend[ENERGY_BITS-1:0];

        if (clear)       integer_part <= {1'b0, TOP_BIT} + {2'd0, exponent, 1'b0};
        else if (shifts) integer_part <= integer_part - 1'b1;

        if (normalize) word <= {1'b0, integer_part, mantissa} + {11'd0, correction};
    end

    wire unused = &{1'b0, addend};

endmodule

`default_nettype wire
