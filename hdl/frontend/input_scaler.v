`default_nettype none

// Scales a raw word: (word - offset) * mantissa * 2^(SCALE_HEADROOM - shift), rounded and saturated.
module relm_input_scaler #(
    parameter INPUT_BITS = 10,
    parameter INDEX_BITS = 4,
    // Whether a word of +-32767 or beyond, which may have clipped at its source, gives a limit of `scaled`.
    parameter SATURATES_FULL_SCALE = 0,
    // The power-on entries, the first one lowest. The others pass their word through.
    parameter                        INITIAL_COUNT   = 1,
    parameter [29*INITIAL_COUNT-1:0] INITIAL_ENTRIES = {5'd8, 8'd1, 16'd0}
) (
    input  wire                     clk,

    input  wire                     write,
    input  wire [INDEX_BITS-1:0]    write_index,
    input  wire [28:0]              write_entry,     // {shift, mantissa, offset}

    input  wire [INDEX_BITS-1:0]    word_index,
    input  wire [15:0]              word,
    output wire [INPUT_BITS-1:0]    scaled,          // 12 cycles later
    output wire                     clipped          // with `scaled`
);

    localparam GAIN_BITS      = 8;
    localparam GAIN_LATENCY   = 1 + $clog2(GAIN_BITS + 1);
    localparam SCALE_HEADROOM = 8;
    localparam [28:0] UNITY_SCALE = {5'd8, 8'd1, 16'd0};

    localparam PRODUCT_BITS = 17 + GAIN_BITS + 1;

    localparam ENTRY_COUNT = 1 << INDEX_BITS;

    // Entries are stored XOR UNITY_SCALE. A tool that ignores `initial`, as Synplify does, leaves block RAM
    // at zero, so each entry passes its word through at power-on there too.
    (* ram_style = "block", ramstyle = "no_rw_check", syn_ramstyle = "block_ram", no_rw_check *)
    reg [28:0] entries [0:ENTRY_COUNT-1];

    // Two loops, since Quartus limits each to 5,000 iterations.
    integer base, index;
    initial begin
        for (base = 0; base < ENTRY_COUNT; base = base + 256)
            for (index = base; index < base + 256 && index < ENTRY_COUNT; index = index + 1)
                entries[index] = 29'd0;
        for (index = 0; index < INITIAL_COUNT; index = index + 1)
            entries[index] = INITIAL_ENTRIES[29*index +: 29] ^ UNITY_SCALE;
    end

    reg [28:0]          entry_1, entry_2;
    reg [15:0]          word_1, word_2;
    reg [16:0]          centered_3;
    reg [GAIN_BITS-1:0] mantissa_3;

    always @(posedge clk) begin
        if (write) entries[write_index] <= write_entry ^ UNITY_SCALE;
        entry_1    <= entries[word_index];
        entry_2    <= entry_1 ^ UNITY_SCALE;
        word_1     <= word;
        word_2     <= word_1;
        centered_3  <= {word_2[15], word_2} - {entry_2[15], entry_2[15:0]};
        mantissa_3 <= entry_2[16 +: GAIN_BITS];
    end

    wire [PRODUCT_BITS-1:0] product;
    wire [4:0]              shift;
    wire [INPUT_BITS:0]     halves;
    wire [INPUT_BITS-1:0]   rounded;
    wire                    negative, overflow;

    relm_logic_multiplier #(.A_BITS(17), .B_BITS(GAIN_BITS + 1)) multiplier (
        .clk(clk), .a(centered_3), .b({1'b0, mantissa_3}), .product(product)
    );

    relm_delay #(.WIDTH(5), .DEPTH(1 + GAIN_LATENCY)) shift_delay (
        .clk(clk), .reset(1'b0), .in(entry_2[28:24]), .out(shift)
    );

    relm_shift_right #(.IN_BITS(PRODUCT_BITS + SCALE_HEADROOM + 1), .OUT_BITS(INPUT_BITS + 1), .AMOUNT_BITS(5)) shifter (
        .clk(clk), .in({product, {SCALE_HEADROOM+1{1'b0}} }), .amount(shift),
        .out(halves), .negative(negative), .overflow(overflow)
    );

    // After an overflow the two top bits alone make the word saturate.
    relm_round_saturate #(.IN_BITS(INPUT_BITS + 3), .DROP(1), .OUT_BITS(INPUT_BITS)) rounding (
        .clk(clk), .in({negative, negative ^ overflow, halves}), .out(rounded), .clipped(clipped)
    );

    generate
        if (SATURATES_FULL_SCALE) begin : full_scale
            wire is_full_scale, sign;

            relm_delay #(.WIDTH(2), .DEPTH(GAIN_LATENCY + 5)) flag_delay (
                .clk(clk), .reset(1'b0), .in({word_2 == 16'h7fff || word_2[15:1] == 15'h4000, word_2[15]}),
                .out({is_full_scale, sign})
            );

            assign scaled = is_full_scale ? {sign, {INPUT_BITS-1{!sign}} } : rounded;
        end else begin : plain
            assign scaled = rounded;
        end
    endgenerate

endmodule

`default_nettype wire
