`default_nettype none

// Turns each column's window into logarithmic band energies, in three phases that share one butterfly:
//
//   load    copies the window from the history to bit-reversed addresses, times a Hann window
//   passes  transform it in place, by the radix-2 fast Hartley transform in block floating point
//   bands   sum H(k)^2 + H(-k)^2 over each band's bins k, and take the logarithm
//
// Each point, butterfly or bin takes four slots. A suffix is a signal's delay from the state in stage 0.
module relm_spectrum #(
    parameter LENGTH_BITS  = 6,   // log2 of the window's length, from 6 to 11
    parameter BANDS        = 5,
    parameter COLUMNS      = 2,
    parameter HORIZON      = 0,
    parameter ENERGY_BITS  = 33,  // 30 for one bin
    parameter ADDRESS_BITS = 8    // of the history
) (
    input  wire                    clk,
    input  wire                    reset,

    input  wire                    start,           // only after the last band word
    input  wire                    is_past,         // with `start`: the window ended HORIZON rows ago

    output reg  [ADDRESS_BITS-1:0] history_offset,
    input  wire [15:0]             history_word,    // two cycles later
    output wire [LENGTH_BITS-3:0]  rom_address,
    input  wire [14:0]             rom_word,

    output wire                    valid,
    input  wire                    ready,
    output wire [15:0]             data
);

    localparam LENGTH      = 1 << LENGTH_BITS;
    localparam ANGLE_BITS  = LENGTH_BITS - 2;
    localparam COLUMN_BITS = COLUMNS > 1 ? $clog2(COLUMNS) : 1;

    localparam [31:0] BAND_COUNT = BANDS, LAST_COLUMN = COLUMNS - 1;
    localparam [31:0] OLDEST_ROW = LENGTH * COLUMNS, PAST_OLDEST_ROW = (LENGTH + HORIZON) * COLUMNS;
    localparam [31:0] ROW_STEP = -COLUMNS, COLUMN_STEP = (LENGTH - 1) * COLUMNS + 1;

    // Values of `timer`, which counts groups of four slots.
    localparam [31:0] DRAIN_END = 3, NORMALIZE_END = DRAIN_END + (ENERGY_BITS + 3) / 4;

    localparam IDLE = 0, ISSUE = 1, DRAIN = 2, NORMALIZE = 3, OFFER = 4;

    // Control. The state changes after slot 3, so flags that are registered in slot 0 are in time.

    reg [4:0]             state;  // one-hot
    reg [1:0]             slot;
    reg [3:0]             timer;
    reg [COLUMN_BITS-1:0] column;
    reg                   is_loading, is_summing;
    reg                   is_last_group, is_last_band;

    // In a pass, a butterfly's four addresses differ in the bits `half` and `quarter`, and `low` covers those below.
    reg [LENGTH_BITS-1:0] index, half, skipped, low;
    reg [LENGTH_BITS-1:0] band_phase;  // overflows into its top bit in the last bin of each band
    reg [ANGLE_BITS-1:0]  angle;

    wire [LENGTH_BITS-1:0] quarter = skipped & ~half;
    wire [LENGTH_BITS-1:0] reversed_index, reversed_half;

    genvar position;
    generate
        for (position = 0; position < LENGTH_BITS; position = position + 1) begin : reversal
            assign reversed_index[position] = index[LENGTH_BITS-1-position];
            assign reversed_half[position]  = half[LENGTH_BITS-1-position];
        end
    endgenerate

    wire ends_group  = slot == 2'd3;
    wire issues      = state[ISSUE] && ends_group;
    wire ends_issue  = issues && is_last_group;
    wire ends_drain  = state[DRAIN] && ends_group && timer[1:0] == DRAIN_END[1:0];
    wire ends_band   = state[NORMALIZE] && ends_group && timer == NORMALIZE_END[3:0];
    wire ends_pass   = ends_drain && !is_summing;
    wire is_accepted = valid && ready;
    wire ends_window = is_last_band && (COLUMNS == 1 || column == LAST_COLUMN[COLUMN_BITS-1:0]);

    // The next column starts from these values, which are set while the last band is offered.
    wire awaits_column = state[IDLE] || (state[OFFER] && is_last_band);

    assign valid = state[OFFER];

    always @(posedge clk)
        if (reset) begin
            state <= 5'd1 << IDLE;
        end else begin
            state[IDLE]      <= state[IDLE] ? !start : is_accepted && ends_window;
            state[ISSUE]     <= start || ends_pass || (is_accepted && !ends_window) || (state[ISSUE] && !ends_issue);
            state[DRAIN]     <= ends_issue || (state[DRAIN] && !ends_drain);
            state[NORMALIZE] <= (ends_drain && is_summing) || (state[NORMALIZE] && !ends_band);
            state[OFFER]     <= ends_band || (valid && !ready);
        end

    always @(posedge clk) begin
        slot <= state[IDLE] || state[OFFER] ? 2'd0 : slot + 1'b1;

        if (state[ISSUE])    timer <= 4'd0;
        else if (ends_group) timer <= timer + 1'b1;

        if (state[IDLE])                      column <= {COLUMN_BITS{1'b0}};
        else if (is_accepted && is_last_band) column <= column + 1'b1;

        if (state[ISSUE]) is_last_band <= index[LENGTH_BITS-1];
        is_last_group <= is_summing ? band_phase[LENGTH_BITS-1] : &(index | skipped);

        if (awaits_column) begin
            {is_loading, is_summing}     <= 2'b10;
            {index, half, skipped, low}  <= {4*LENGTH_BITS{1'b0}};
            band_phase                   <= {LENGTH_BITS{1'b0}};
            angle                        <= {ANGLE_BITS{1'b0}};
        end else begin
            if (issues) begin
                index <= ((index | skipped) + 1'b1) & ~skipped;
                angle <= angle + (reversed_half[ANGLE_BITS-1:0] | {{ANGLE_BITS-1{1'b0}}, is_loading});
            end
            if (state[ISSUE] && is_summing && slot == 2'd0)
                band_phase <= {1'b0, band_phase[LENGTH_BITS-2:0]} + BAND_COUNT[LENGTH_BITS-1:0];
            if (ends_pass) begin
                is_loading <= 1'b0;
                is_summing <= half[LENGTH_BITS-1];
                index[0]   <= half[LENGTH_BITS-1];
                half       <= {half[LENGTH_BITS-2:0], is_loading};
                // The first pass has no quarter, so it takes two neighboring pairs of words.
                skipped    <= half[LENGTH_BITS-1] ? {LENGTH_BITS{1'b0}}
                            : is_loading ? {{LENGTH_BITS-2{1'b0}}, 2'b11} : half | half << 1;
                low        <= half[LENGTH_BITS-1] ? {LENGTH_BITS{1'b1}} : low | half >> 1;
            end
        end
    end

    // Addresses. Each word is written where it was read, but in the order A, C, B, D.

    reg  [LENGTH_BITS-1:0] address_1, address_2, address_4, address_6, address_8, address_10, address_12;
    reg  [12:1]            is_issued;

    wire [LENGTH_BITS-1:0] mirrored_index   = (index & ~low) | (-index & low) | quarter;
    wire [LENGTH_BITS-1:0] half_in_odd_slot = slot[0] ? half : {LENGTH_BITS{1'b0}};

    always @(posedge clk) begin
        is_issued <= reset ? 12'd0 : {is_issued[11:1], state[ISSUE]};
        address_1 <= is_loading ? reversed_index : slot[1] ? mirrored_index : index;
        if (slot[0])
            {address_12, address_10, address_8, address_6, address_4, address_2}
                <= {address_10, address_8, address_6, address_4, address_2, address_1};

        if (state[IDLE])
            history_offset <= is_past ? PAST_OLDEST_ROW[ADDRESS_BITS-1:0] : OLDEST_ROW[ADDRESS_BITS-1:0];
        else if (is_loading && is_issued[1] && slot == 2'd0)
            history_offset <= history_offset
                            + (COLUMNS > 1 && state[DRAIN] ? COLUMN_STEP[ADDRESS_BITS-1:0] : ROW_STEP[ADDRESS_BITS-1:0]);
    end

    // Factors. A pass needs cos, sin, sin, -cos, or +cos last at angle 0, where B and D are words of their own.
    // Loading gives (x - x cos) / 2 from -cos in slot 0 and zero in slot 2; the index holds the quadrant.

    wire [1:0]  quadrant  = index[LENGTH_BITS-1 -: 2];
    wire        has_angle = angle != {ANGLE_BITS{1'b0}};
    wire        is_sine   = is_loading ? quadrant[0] : slot[0] != slot[1];
    wire [15:0] factor_4;

    relm_fft_cosine #(.ANGLE_BITS(ANGLE_BITS)) cosine (
        .clk(clk), .angle_0(angle), .is_sine_0(is_sine),
        .is_negated_0(is_loading ? quadrant[0] == quadrant[1] : ends_group && has_angle),
        .is_zero_0((is_sine && !has_angle) || (is_loading && slot[1])),
        .rom_address_1(rom_address), .rom_word_2(rom_word), .value_4(factor_4)
    );

    // Data. A pass halves its results if a word has left the range of 14 bits, and then no word can overflow.

    reg  [15:0] word_3, word_4;
    reg  [3:0]  exponent;
    reg         halves, has_large_word;
    wire [15:0] word_2, result_12;
    wire [30:0] pair_9;

    wire is_large = |result_12[15:13] && !(&result_12[15:13]);
    wire writes   = is_issued[12] && !is_summing && (!is_loading || slot == 2'd0);

    relm_ram #(.WIDTH(16), .ADDRESS_BITS(LENGTH_BITS), .PREFER_BLOCK(1)) points (
        .clk(clk), .write(writes), .write_address(address_12 | half_in_odd_slot), .write_data(result_12),
        .read_address(address_1 | half_in_odd_slot), .read_data(word_2)
    );

    relm_fft_butterfly butterfly (
        .clk(clk), .slot(slot), .squares(is_summing), .halves(halves), .word_4(word_4), .factor_4(factor_4),
        .pair_9(pair_9), .result_12(result_12)
    );

    relm_band_logarithm #(.ENERGY_BITS(ENERGY_BITS)) logarithm (
        .clk(clk), .clear(!is_summing || state[OFFER]), .exponent(exponent),
        .add(is_issued[9] && slot == 2'd1), .bin_energy(pair_9[29:0]), .normalize(state[NORMALIZE]), .word(data)
    );

    always @(posedge clk) begin
        word_3 <= word_2;
        word_4 <= is_loading ? history_word : word_3;

        if (awaits_column || ends_pass) has_large_word <= 1'b0;
        else if (writes && is_large)    has_large_word <= 1'b1;

        if (awaits_column) begin
            halves   <= 1'b1;
            exponent <= 4'd0;
        end else if (ends_pass && !half[LENGTH_BITS-1]) begin
            halves   <= has_large_word;
            exponent <= exponent + {3'd0, has_large_word};
        end
    end

    wire unused = &{1'b0, pair_9[30], reversed_half};

endmodule

`default_nettype wire
