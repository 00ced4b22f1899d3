`default_nettype none

// A queue of two samples in registers, each of one or two words. Unlike a memory, it needs no multiplexer to
// select the older sample. The writer must never exceed that capacity.
module relm_sample_queue #(
    parameter WORD_BITS = 16,
    parameter CHUNKS    = 2    // words in a sample: 1 or 2
) (
    input  wire                 clk,
    input  wire                 reset,

    input  wire                 write,
    input  wire [WORD_BITS-1:0] write_data,
    input  wire                 push,        // with or after the sample's last word

    input  wire                 read_chunk,
    output wire [WORD_BITS-1:0] read_data,   // one cycle later
    input  wire                 pop          // with the sample's last read
);

    // Word 0 is the low one. With one word in a sample, both names select it.
    localparam HIGH = (CHUNKS - 1) * WORD_BITS;

    reg [CHUNKS*WORD_BITS-1:0] newer, older;
    reg                        has_newer, has_older;

    wire advances = !has_older || pop;

    // The data moves a cycle after the flags, so that each enable of hundreds of bits comes from its own register.
    wire                 write_1, advances_1, read_chunk_1;
    reg  [WORD_BITS-1:0] write_data_1;

    relm_fanout #(.WIDTH(3)) control (.clk(clk), .in({write, advances, read_chunk}), .out({write_1, advances_1, read_chunk_1}));

    always @(posedge clk) begin
        write_data_1 <= write_data;
        if (write_1) begin
            newer[0 +: WORD_BITS]    <= newer[HIGH +: WORD_BITS];
            newer[HIGH +: WORD_BITS] <= write_data_1;
        end
        if (advances_1) older <= newer;
    end

    assign read_data = read_chunk_1 ? older[HIGH +: WORD_BITS] : older[0 +: WORD_BITS];

    always @(posedge clk)
        if (reset) begin
            has_newer <= 1'b0;
            has_older <= 1'b0;
        end else begin
            has_newer <= push || has_newer && !advances;
            has_older <= has_newer || !advances;
        end

endmodule

`default_nettype wire
