`default_nettype none

// Runs the host's operations on the core's buses. An operation's first byte is {opcode, argument}.
//
// It relies on this core's AXI4-Lite port, which accepts a write's address and data together. `reset` may withdraw a
// request: the core then completes or ignores it, and any response is discarded.
module relm_bus_manager #(
    parameter [4:0] STATUS_INDEX = 5'd5
) (
    input  wire        clk,
    input  wire        reset,

    input  wire        operation_valid,
    output wire        operation_ready,
    input  wire [7:0]  operation_data,

    output reg         output_valid,
    input  wire        output_ready,
    output reg  [7:0]  output_data,

    output reg  [4:0]  register_index,
    output wire        write_valid,
    input  wire        write_ready,
    output reg  [31:0] write_data,
    output wire        arvalid,
    input  wire        arready,
    input  wire        rvalid,
    output wire        rready,
    input  wire [31:0] rdata,

    output wire        sample_valid,
    input  wire        sample_ready,
    output wire [15:0] sample_data,
    output reg         sample_last,

    input  wire        result_valid,
    output wire        result_ready,
    input  wire [31:0] result_data,
    input  wire        result_last
);

    localparam [2:0] OP_READ = 3'd0, OP_WRITE = 3'd1, OP_WAIT = 3'd2, OP_RECEIVE = 3'd3, OP_SEND = 3'd4, OP_SEND_LAST = 3'd5;
    localparam FETCH = 0, DECODE = 1, OPERAND = 2, WRITE = 3, SEND = 4, ADDRESS = 5, TEST = 6, OUTPUT = 7, RELEASE = 8;

    reg [8:0] state, state_next;  // one-hot
    reg [2:0] opcode;
    reg [4:0] argument;
    reg [1:0] byte_index;
    reg       discards_results;   // those of an earlier session

    wire is_send     = opcode == OP_SEND || opcode == OP_SEND_LAST;
    wire is_receive  = opcode == OP_RECEIVE;
    wire shifts_in   = state[OPERAND] && operation_valid;
    wire shifts_out  = state[OUTPUT] && (is_receive ? result_valid : rvalid) && output_ready && !output_valid;
    wire is_complete = (shifts_in || shifts_out) && &byte_index;
    wire is_expected = rdata[{2'd0, argument[2:0]}] == argument[3];

    wire [31:0] word = is_receive ? result_data : rdata;

    assign operation_ready = state[FETCH] || state[OPERAND];
    assign write_valid     = state[WRITE];
    assign arvalid         = state[ADDRESS];
    assign rready          = !state[OUTPUT];
    assign sample_valid    = state[SEND];
    assign sample_data     = write_data[31:16];
    assign result_ready    = discards_results || (state[RELEASE] && is_receive);

    always @* begin
        state_next = 9'd0;
        if (state[FETCH]) state_next[operation_valid ? DECODE : FETCH] = 1'b1;
        if (state[DECODE])
            case (opcode)
                OP_READ, OP_WAIT:                state_next[ADDRESS] = 1'b1;
                OP_WRITE, OP_SEND, OP_SEND_LAST: state_next[OPERAND] = 1'b1;
                OP_RECEIVE:                      state_next[OUTPUT]  = 1'b1;
                default:                         state_next[FETCH]   = 1'b1;
            endcase
        if (state[OPERAND]) state_next[!is_complete ? OPERAND : is_send ? SEND : WRITE] = 1'b1;
        if (state[WRITE])   state_next[write_ready ? FETCH : WRITE] = 1'b1;
        if (state[SEND])    state_next[!sample_ready ? SEND : argument == 5'd0 ? FETCH : OPERAND] = 1'b1;
        if (state[ADDRESS]) state_next[!arready ? ADDRESS : opcode == OP_WAIT ? TEST : OUTPUT] = 1'b1;
        if (state[TEST])    state_next[!rvalid ? TEST : is_expected ? FETCH : ADDRESS] = 1'b1;
        if (state[OUTPUT])  state_next[is_complete ? RELEASE : OUTPUT] = 1'b1;
        if (state[RELEASE]) state_next[is_receive && !result_last ? OUTPUT : FETCH] = 1'b1;
    end

    always @(posedge clk) begin
        state            <= reset ? 9'd1 << FETCH : state_next;
        discards_results <= reset || (discards_results && !state[SEND]);
        output_valid     <= !reset && shifts_out;
        output_data      <= word[8*byte_index +: 8];
        register_index   <= opcode == OP_WAIT ? STATUS_INDEX : argument;
        sample_last      <= opcode == OP_SEND_LAST && argument == 5'd0;

        if (state[FETCH])                     {opcode, argument} <= operation_data;
        else if (state[SEND] && sample_ready) argument <= argument - 1'b1;

        // A sample's word has two bytes.
        if (state[DECODE] || state[SEND]) byte_index <= {is_send, 1'b0};
        else if (shifts_in || shifts_out) byte_index <= byte_index + 1'b1;

        if (shifts_in) write_data <= {operation_data, write_data[31:8]};
    end

endmodule

`default_nettype wire
