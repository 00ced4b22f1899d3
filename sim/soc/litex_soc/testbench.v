// Passes once the processor of build.py's SoC sees both interrupts.
module testbench;

    localparam TIMEOUT_CYCLES = 20000;

    reg        clk = 1'b0;
    wire [1:0] interrupts;

    sim soc (.clk(clk), .interrupts(interrupts));

    initial begin
        repeat (2 * TIMEOUT_CYCLES) begin
            #5 clk = !clk;
            if (interrupts === 2'b11) begin
                $display("PASS");
                $finish;
            end
        end
        $fatal(1, "the interrupts are %b after %0d cycles", interrupts, TIMEOUT_CYCLES);
    end

endmodule
