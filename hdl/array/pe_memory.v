`default_nettype none

// A PE's memory. Each word has two fields with separate write enables, and a read takes LATENCY cycles.
// The core never uses a word that it reads while writing it, so no bypass logic is needed.
//
// Only the words of C can need more than NARROW_BITS. Their extra bits are in a second memory of WIDE_DEPTH words,
// indexed by the low address bits, which saves a block RAM for each PE.
module relm_pe_memory #(
    parameter LOW_BITS     = 18,
    parameter NARROW_BITS  = 36,
    parameter WIDTH        = 41,
    parameter DEPTH        = 512,
    parameter WIDE_DEPTH   = 2,
    parameter SPRAM        = 0,    // uses relm_spram_memory
    parameter BANK_DEPTH   = 0,    // a power of two below DEPTH divides the block RAM into banks
    parameter LATENCY      = 1,    // 1 or 2; 2 with SPRAM or banks
    parameter ADDRESS_BITS = 9     // $clog2(DEPTH)
) (
    input  wire                    clk,
    input  wire [1:0]              write,          // {high, low}
    input  wire [ADDRESS_BITS-1:0] write_address,
    input  wire                    is_wide_write,
    input  wire [WIDTH-1:0]        write_data,
    input  wire                    read,
    input  wire [ADDRESS_BITS-1:0] read_address,
    input  wire                    is_wide_data,   // one cycle after the address
    output wire [WIDTH-1:0]        read_data
);

    wire [NARROW_BITS-1:0] word;

    generate
        if (SPRAM != 0) begin : in_spram
            relm_spram_memory #(.LOW_BITS(LOW_BITS), .WIDTH(NARROW_BITS), .DEPTH(DEPTH), .ADDRESS_BITS(ADDRESS_BITS)) memory (
                .clk(clk), .write(write), .write_address(write_address), .write_data(write_data[NARROW_BITS-1:0]),
                .read(read), .read_address(read_address), .read_data(word)
            );
        end else if (BANK_DEPTH != 0) begin : in_banks
            // A block RAM's output is too slow for a multiplexer to follow it, so each bank has a register. All but one
            // are cleared, and an OR joins them.
            localparam OFFSET_BITS = $clog2(BANK_DEPTH);
            localparam BANKS       = (DEPTH + BANK_DEPTH - 1) / BANK_DEPTH;

            genvar b;
            for (b = 0; b < BANKS; b = b + 1) begin : bank
                localparam [ADDRESS_BITS-OFFSET_BITS-1:0] INDEX = b;

                (* ram_style = "block", ramstyle = "no_rw_check", syn_ramstyle = "block_ram", no_rw_check *)
                reg  [NARROW_BITS-1:0] words [0:BANK_DEPTH-1];
                reg  [NARROW_BITS-1:0] word_1, word_2;
                reg                    is_masked_1;
                wire [NARROW_BITS-1:0] joined;  // this bank and those before it
                wire [OFFSET_BITS-1:0] offset = write_address[OFFSET_BITS-1:0];
                wire [1:0]             fields = write_address[ADDRESS_BITS-1:OFFSET_BITS] == INDEX ? write : 2'b00;

                always @(posedge clk) begin
                    if (fields[0]) words[offset][LOW_BITS-1:0]           <= write_data[LOW_BITS-1:0];
                    if (fields[1]) words[offset][NARROW_BITS-1:LOW_BITS] <= write_data[NARROW_BITS-1:LOW_BITS];
                    word_1      <= words[read_address[OFFSET_BITS-1:0]];
                    is_masked_1 <= read_address[ADDRESS_BITS-1:OFFSET_BITS] != INDEX;
                    word_2      <= is_masked_1 ? {NARROW_BITS{1'b0}} : word_1;
                end

                if (b == 0) begin : first
                    assign joined = word_2;
                end else begin : later
                    assign joined = word_2 | bank[b-1].joined;
                end
            end

            assign word = bank[BANKS-1].joined;

            wire unused = read;
        end else begin : in_block_ram
            // The attributes are for Vivado and Yosys (ram_style), Quartus (ramstyle) and Synplify (syn_ramstyle).
            (* ram_style = "block", ramstyle = "no_rw_check", syn_ramstyle = "block_ram", no_rw_check *)
            reg [NARROW_BITS-1:0] words [0:DEPTH-1];
            reg [NARROW_BITS-1:0] word_1;

            always @(posedge clk) begin
                if (write[0]) words[write_address][LOW_BITS-1:0]           <= write_data[LOW_BITS-1:0];
                if (write[1]) words[write_address][NARROW_BITS-1:LOW_BITS] <= write_data[NARROW_BITS-1:LOW_BITS];
                word_1 <= words[read_address];
            end

            relm_delay #(.WIDTH(NARROW_BITS), .DEPTH(LATENCY - 1)) delay (.clk(clk), .reset(1'b0), .in(word_1), .out(word));

            wire unused = read;
        end

        if (WIDTH > NARROW_BITS) begin : extension
            localparam EXTRA_BITS = WIDTH - NARROW_BITS;
            localparam INDEX_BITS = WIDE_DEPTH > 1 ? $clog2(WIDE_DEPTH) : 1;

            wire [EXTRA_BITS-1:0] extra_1, extra;
            wire                  is_wide;

            relm_ram #(.WIDTH(EXTRA_BITS), .ADDRESS_BITS(ADDRESS_BITS), .DEPTH(1 << INDEX_BITS)) extra_bits (
                .clk(clk), .write(write[1] && is_wide_write), .write_address(write_address),
                .write_data(write_data[WIDTH-1:NARROW_BITS]), .read_address(read_address), .read_data(extra_1)
            );

            relm_delay #(.WIDTH(EXTRA_BITS + 1), .DEPTH(LATENCY - 1)) delay (
                .clk(clk), .reset(1'b0), .in({is_wide_data, extra_1}), .out({is_wide, extra})
            );

            assign read_data = {is_wide ? extra : {EXTRA_BITS{word[NARROW_BITS-1]}}, word};
        end else begin : no_extension
            wire unused = &{1'b0, is_wide_write, is_wide_data};

            assign read_data = word;
        end
    endgenerate

endmodule

`default_nettype wire
