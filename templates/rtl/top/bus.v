    wire        write, write_error, read, read_error;
    wire [{{ registers::ADDRESS_BITS - 3 }}:0]  write_index, read_index;
    wire [31:0] write_data, read_data;
{% if spec.bus == crate::design::Bus::Wishbone %}
    {{ name }}_wishbone #(.ADDRESS_BITS({{ registers::ADDRESS_BITS }})) wishbone (
        .clk(clk), .reset(reset),
        .cyc(s_wb_cyc), .stb(s_wb_stb), .we(s_wb_we), .adr(s_wb_adr), .sel(s_wb_sel), .dat_w(s_wb_dat_w),
        .dat_r(s_wb_dat_r), .ack(s_wb_ack), .err(s_wb_err),
{%- else %}
    {{ name }}_axi_lite #(.ADDRESS_BITS({{ registers::ADDRESS_BITS }})) axi_lite (
        .clk(clk), .reset(reset),
        .awaddr(s_axi_awaddr), .awvalid(s_axi_awvalid), .awready(s_axi_awready),
        .wdata(s_axi_wdata), .wstrb(s_axi_wstrb), .wvalid(s_axi_wvalid), .wready(s_axi_wready),
        .bresp(s_axi_bresp), .bvalid(s_axi_bvalid), .bready(s_axi_bready),
        .araddr(s_axi_araddr), .arvalid(s_axi_arvalid), .arready(s_axi_arready),
        .rdata(s_axi_rdata), .rresp(s_axi_rresp), .rvalid(s_axi_rvalid), .rready(s_axi_rready),
{%- endif %}
        .write(write), .write_index(write_index), .write_data(write_data), .write_error(write_error),
        .read(read), .read_index(read_index), .read_data(read_data), .read_error(read_error)
    );
