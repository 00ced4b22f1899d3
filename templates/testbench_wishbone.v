    // The vectors hold AXI4-Lite transfers, one at a time. This adapter runs each on the core's Wishbone port. It adds
    // no latency, so an early, late, missing or spurious ACK or ERR is a difference on a response channel.
    reg        is_writing, is_reading;  // from the second cycle of a transfer until its response
    reg        write_accepted, read_accepted, write_response_held, read_response_held;
    reg [{{ registers::ADDRESS_BITS - 1 }}:0]  held_address;
    reg [31:0] held_data;
    reg [3:0]  held_strobes;
    reg [1:0]  held_bresp, held_rresp;

    wire        is_active    = is_writing || is_reading;
    wire        starts_write = s_axi_awvalid && s_axi_wvalid && !is_active && !write_response_held;
    wire        starts_read  = s_axi_arvalid && !is_active && !read_response_held;
    wire        s_wb_cyc     = aresetn && (starts_write || starts_read || is_active);
    wire        s_wb_stb     = s_wb_cyc;
    wire        s_wb_we      = starts_write || is_writing;
    wire [{{ registers::ADDRESS_BITS - 1 }}:0]  s_wb_adr     = is_active ? held_address : starts_write ? s_axi_awaddr : s_axi_araddr;
    wire [3:0]  s_wb_sel     = is_active ? held_strobes : starts_write ? s_axi_wstrb : 4'hf;
    wire [31:0] s_wb_dat_w   = is_active ? held_data : s_axi_wdata;
    wire [31:0] s_wb_dat_r;
    wire        s_wb_ack, s_wb_err;
    wire        ends_write   = (s_wb_ack || s_wb_err) && !is_reading;
    wire        ends_read    = (s_wb_ack || s_wb_err) && is_reading;
    wire [1:0]  response     = {s_wb_err, s_wb_err && s_wb_ack};

    assign s_axi_awready = write_accepted;
    assign s_axi_wready  = write_accepted;
    assign s_axi_bvalid  = ends_write || write_response_held;
    assign s_axi_bresp   = ends_write ? response : held_bresp;
    assign s_axi_arready = read_accepted;
    assign s_axi_rvalid  = ends_read || read_response_held;
    assign s_axi_rresp   = ends_read ? response : held_rresp;
    assign s_axi_rdata   = s_wb_dat_r;

    always @(posedge aclk) begin
        is_writing          <= aresetn && (starts_write || is_writing && !ends_write);
        is_reading          <= aresetn && (starts_read || is_reading && !ends_read);
        write_accepted      <= aresetn && starts_write;
        read_accepted       <= aresetn && starts_read;
        write_response_held <= aresetn && s_axi_bvalid && !s_axi_bready;
        read_response_held  <= aresetn && s_axi_rvalid && !s_axi_rready;
        held_bresp          <= aresetn ? s_axi_bresp : 2'b00;
        held_rresp          <= aresetn ? s_axi_rresp : 2'b00;
        held_address        <= s_wb_adr;
        held_strobes        <= s_wb_sel;
        held_data           <= s_wb_dat_w;
    end
