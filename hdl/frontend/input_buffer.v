`default_nettype none

// Two banks of scaled inputs, each for one batch. The hidden layer reads TAPS inputs of every sample at once.
module relm_input_buffer #(
    parameter INPUTS        = 6,   // Yosys also elaborates the defaults, so they must not need the sample queue
    parameter INPUT_BITS    = 10,
    parameter INDEX_BITS    = 3,
    parameter BATCH_SIZE    = 4,
    parameter TAPS          = 2,
    parameter CHUNK_BITS    = 2,
    parameter SCALE_LATENCY = 1,
    parameter IN_BLOCK_RAM  = 0,   // 1 keeps all lanes in one
    parameter LANE_BITS     = $clog2(BATCH_SIZE)
) (
    input  wire                                  clk,
    input  wire                                  reset,

    input  wire                                  input_valid,
    input  wire [INDEX_BITS-1:0]                 word_index,
    input  wire [LANE_BITS:0]                    slot,           // {bank, lane}
    input  wire                                  sample_kept,
    input  wire [INPUT_BITS-1:0]                 scaled,         // SCALE_LATENCY cycles later
    input  wire                                  is_saturated,
    output wire                                  scaled_valid,
    output wire                                  is_first,
    output wire                                  clipped,
    output wire                                  sample_stored,

    input  wire [BATCH_SIZE-1:0]                 released_lanes, // with their last read
    input  wire                                  read_bank,
    input  wire [CHUNK_BITS-1:0]                 read_chunk,
    output wire [BATCH_SIZE*TAPS*INPUT_BITS-1:0] read_data       // one cycle later
);

    localparam CHUNKS    = (INPUTS + TAPS - 1) / TAPS;
    localparam WORD_BITS = TAPS * INPUT_BITS;
    localparam TAP_BITS  = TAPS > 1 ? $clog2(TAPS) : 1;

    localparam SHARES_MEMORY = IN_BLOCK_RAM != 0 && CHUNKS > 2;

    localparam [31:0] LAST_INPUT = INPUTS - 1, LAST_TAP = TAPS - 1;

    wire                 is_last, bank;
    wire [LANE_BITS-1:0] lane;

    relm_delay #(.WIDTH(2), .DEPTH(SCALE_LATENCY)) strobe_delay (
        .clk(clk), .reset(reset), .in({input_valid, sample_kept}), .out({scaled_valid, sample_stored})
    );

    relm_delay #(.WIDTH(LANE_BITS + 3), .DEPTH(SCALE_LATENCY)) position_delay (
        .clk(clk), .reset(1'b0), .in({word_index == 0, word_index == LAST_INPUT[INDEX_BITS-1:0], slot}),
        .out({is_first, is_last, bank, lane})
    );

    assign clipped = scaled_valid && is_saturated;

    // A short last chunk fills the top of its word. The taps below it have zero weights.
    reg [WORD_BITS-1:0]  gathered;
    reg [TAP_BITS-1:0]   next_tap;
    reg [CHUNK_BITS-1:0] chunk;
    reg [BATCH_SIZE-1:0] write, pushed_lanes;
    reg                  write_bank;

    wire [WORD_BITS+INPUT_BITS-1:0] extended   = {scaled, gathered};
    wire [TAP_BITS-1:0]             tap        = is_first ? {TAP_BITS{1'b0}} : next_tap;
    wire [BATCH_SIZE-1:0]           lane_bit   = {{BATCH_SIZE-1{1'b0}}, 1'b1} << lane;
    wire                            ends_chunk = tap == LAST_TAP[TAP_BITS-1:0];

    always @(posedge clk) begin
        if (scaled_valid) begin
            gathered <= extended[WORD_BITS+INPUT_BITS-1:INPUT_BITS];
            next_tap <= ends_chunk ? {TAP_BITS{1'b0}} : tap + 1'b1;
        end

        if (scaled_valid && is_first) chunk <= {CHUNK_BITS{1'b0}};
        else if (|write)              chunk <= chunk + 1'b1;

        write        <= scaled_valid && (ends_chunk || is_last) ? lane_bit : {BATCH_SIZE{1'b0}};
        pushed_lanes <= sample_stored && !reset ? lane_bit : {BATCH_SIZE{1'b0}};
        write_bank   <= bank;
    end

    genvar n;
    generate
        if (SHARES_MEMORY) begin : in_block_ram
            (* ram_style = "block", ramstyle = "no_rw_check", syn_ramstyle = "block_ram", no_rw_check *)
            reg [BATCH_SIZE*WORD_BITS-1:0] words [0:(2<<CHUNK_BITS)-1];
            reg [BATCH_SIZE*WORD_BITS-1:0] word;
            integer                        i;

            always @(posedge clk) begin
                for (i = 0; i < BATCH_SIZE; i = i + 1)
                    if (write[i]) words[{chunk, write_bank}][i*WORD_BITS +: WORD_BITS] <= gathered;
                word <= words[{read_chunk, read_bank}];
            end

            assign read_data = word;
        end

        for (n = 0; n < BATCH_SIZE && !SHARES_MEMORY; n = n + 1) begin : sample
            if (CHUNKS <= 2) begin : in_registers
                relm_sample_queue #(.WORD_BITS(WORD_BITS), .CHUNKS(CHUNKS)) queue (
                    .clk(clk), .reset(reset), .write(write[n]), .write_data(gathered), .push(pushed_lanes[n]),
                    .pop(released_lanes[n]), .read_chunk(read_chunk[0]), .read_data(read_data[n*WORD_BITS +: WORD_BITS])
                );
            end else begin : in_memory
                relm_ram #(.WIDTH(WORD_BITS), .ADDRESS_BITS(CHUNK_BITS + 1), .DEPTH(2 * CHUNKS)) memory (
                    .clk(clk), .write(write[n]), .write_address({chunk, write_bank}), .write_data(gathered),
                    .read_address({read_chunk, read_bank}), .read_data(read_data[n*WORD_BITS +: WORD_BITS])
                );
            end
        end
    endgenerate

    wire unused = &{1'b0, extended[INPUT_BITS-1:0], read_bank, write_bank, chunk, pushed_lanes, released_lanes};

endmodule

`default_nettype wire
