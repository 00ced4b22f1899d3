`default_nettype none

// A Wishbone B4 classic subordinate that turns each transfer into a one-cycle strobe, and ends it in its third cycle.
// Every bus output is a register. A write that does not cover the whole word is not passed on, and gets ERR.
// A transfer that the manager abandons takes effect whole, but gets no response.
module relm_wishbone #(
    parameter ADDRESS_BITS = 7
) (
    input  wire                    clk,
    input  wire                    reset,

    input  wire                    cyc,
    input  wire                    stb,
    input  wire                    we,
    input  wire [ADDRESS_BITS-1:0] adr,          // of a byte
    input  wire [3:0]              sel,
    input  wire [31:0]             dat_w,
    output reg  [31:0]             dat_r,
    output reg                     ack,
    output reg                     err,

    output reg                     write,
    output reg  [ADDRESS_BITS-3:0] write_index,
    output reg  [31:0]             write_data,   // stays for the cycle after the strobe
    input  wire                    write_error,
    output reg                     read,
    output wire [ADDRESS_BITS-3:0] read_index,   // there a cycle before the strobe
    input  wire [31:0]             read_data,
    input  wire                    read_error
);

    reg is_accessing;  // the second cycle of a transfer

    wire request  = cyc && stb;
    wire starts   = request && !is_accessing && !ack && !err;
    wire responds = request && is_accessing;
    wire is_okay  = read && !read_error || write && !write_error;
    wire unused   = &{1'b0, adr[1:0]};

    assign read_index = adr[ADDRESS_BITS-1:2];

    always @(posedge clk) begin
        write_index <= adr[ADDRESS_BITS-1:2];
        if (!write) write_data <= dat_w;
    end

    always @(posedge clk)
        if (reset) begin
            is_accessing <= 1'b0;
            write        <= 1'b0;
            read         <= 1'b0;
            ack          <= 1'b0;
            err          <= 1'b0;
            dat_r        <= 32'd0;
        end else begin
            is_accessing <= starts;
            write        <= starts && we && &sel;
            read         <= starts && !we;
            ack          <= responds && is_okay;
            err          <= responds && !is_okay;
            if (read) dat_r <= read_data;
        end

endmodule

`default_nettype wire
