`default_nettype none

// PicoRV32 (rv32im, with the fast multiplier and the barrel shifter), 128 KiB of RAM with one cycle of latency, a
// console and the core `pump`. WISHBONE selects the bus. +firmware=FILE is the RAM's contents.
module soc (
    input wire clk,
    input wire reset
);

    localparam        RAM_BITS = 17;
    localparam [31:0] CONSOLE = 32'h1000_0000, EXIT = 32'h1000_0004, CORE_BASE = 32'h43c0_0000;

    wire        trap, bus_error;
    wire        request;     // to the RAM or the console
    reg         response;
    wire [31:0] address, write_data, core_data;
    wire [3:0]  strobes;     // all low in a read
    reg  [31:0] ram_data;

    wire is_core = address[31:7] == CORE_BASE[31:7];

`define CPU_PARAMETERS .ENABLE_FAST_MUL(1), .ENABLE_DIV(1), .BARREL_SHIFTER(1), .STACKADDR(1 << RAM_BITS)
`define UNUSED_STREAMS .s_axis_tdata(16'd0), .s_axis_tlast(1'b0), .s_axis_tvalid(1'b0), .m_axis_tready(1'b0)

`ifdef WISHBONE
    wire cyc, stb, we, ack;

    assign request = cyc && stb && !is_core;

    picorv32_wb #(`CPU_PARAMETERS) cpu (
        .wb_clk_i(clk), .wb_rst_i(reset), .trap(trap), .irq(32'd0),
        .wbm_cyc_o(cyc), .wbm_stb_o(stb), .wbm_we_o(we), .wbm_adr_o(address), .wbm_sel_o(strobes), .wbm_dat_o(write_data),
        .wbm_ack_i(response || ack), .wbm_dat_i(is_core ? core_data : ram_data)
    );

    pump core (
        .aclk(clk), .aresetn(!reset), `UNUSED_STREAMS,
        .s_wb_cyc(cyc), .s_wb_stb(stb && is_core), .s_wb_we(we), .s_wb_adr(address[6:0]), .s_wb_sel(strobes),
        .s_wb_dat_w(write_data), .s_wb_dat_r(core_data), .s_wb_ack(ack), .s_wb_err(bus_error)
    );
`else
    wire       awvalid, awready, wvalid, wready, bvalid, bready, arvalid, arready, rvalid, rready;
    wire [1:0] bresp, rresp;

    assign request   = (awvalid || arvalid) && !is_core;
    assign bus_error = bvalid && bresp != 2'b00 || rvalid && rresp != 2'b00;

    // This processor drives both address channels from one register, and has one transfer in flight.
    picorv32_axi #(`CPU_PARAMETERS) cpu (
        .clk(clk), .resetn(!reset), .trap(trap), .irq(32'd0),
        .mem_axi_awvalid(awvalid), .mem_axi_awready(awready || !is_core), .mem_axi_awaddr(address),
        .mem_axi_wvalid(wvalid), .mem_axi_wready(wready || !is_core), .mem_axi_wdata(write_data), .mem_axi_wstrb(strobes),
        .mem_axi_bvalid(bvalid || response && bready), .mem_axi_bready(bready),
        .mem_axi_arvalid(arvalid), .mem_axi_arready(arready || !is_core),
        .mem_axi_rvalid(rvalid || response && rready), .mem_axi_rready(rready), .mem_axi_rdata(is_core ? core_data : ram_data)
    );

    pump core (
        .aclk(clk), .aresetn(!reset), `UNUSED_STREAMS,
        .s_axi_awaddr(address[6:0]), .s_axi_awvalid(awvalid && is_core), .s_axi_awready(awready),
        .s_axi_wdata(write_data), .s_axi_wstrb(strobes), .s_axi_wvalid(wvalid && is_core), .s_axi_wready(wready),
        .s_axi_bresp(bresp), .s_axi_bvalid(bvalid), .s_axi_bready(bready),
        .s_axi_araddr(address[6:0]), .s_axi_arvalid(arvalid && is_core), .s_axi_arready(arready),
        .s_axi_rdata(core_data), .s_axi_rresp(rresp), .s_axi_rvalid(rvalid), .s_axi_rready(rready)
    );
`endif

    reg [7:0]       ram [0:(1 << RAM_BITS) - 1];
    reg [8*256-1:0] path;
    integer         lane;

    initial
        if ($value$plusargs("firmware=%s", path)) $readmemh(path, ram);

    always @(posedge clk) begin
        response <= !reset && request && !response;
        if (!reset && request && !response) begin
            if (address == CONSOLE) begin
                $write("%c", write_data[7:0]);
            end else if (address == EXIT) begin
                if (write_data != 32'd0) $fatal(1, "the firmware exited with status %0d", write_data);
                $finish;
            end else if (address >> RAM_BITS != 32'd0) begin
                $fatal(1, "no device is at address %h", address);
            end else begin
                for (lane = 0; lane < 4; lane = lane + 1) begin
                    ram_data[8*lane +: 8] <= ram[address + lane];
                    if (strobes[lane]) ram[address + lane] <= write_data[8*lane +: 8];
                end
            end
        end
        if (!reset && trap)      $fatal(1, "the processor trapped");
        if (!reset && bus_error) $fatal(1, "bus error at address %h", address);
    end

endmodule

`default_nettype wire
