`default_nettype none

// A synchronous reset that is asserted from configuration on, and while an asynchronous request is high.
module relm_reset_synchronizer (
    input  wire clk,
    input  wire request,
    output wire reset
);

    (* async_reg = "true" *) reg [3:0] is_released;

    initial is_released = 4'd0;

    always @(posedge clk)
        is_released <= {is_released[2:0], !request};

    assign reset = !is_released[3];

endmodule

`default_nettype wire
