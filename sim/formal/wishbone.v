`default_nettype none

// Any manager that follows the Wishbone rules gets one access and one correct response for each transfer, in its
// third cycle. It may abandon a transfer in any cycle, and the response then never reaches a later transfer.
module wishbone_check (
    input wire        clk, reset,
    input wire [6:0]  adr,
    input wire [31:0] dat_w, read_data,
    input wire [3:0]  sel,
    input wire        cyc, stb, we, write_error, read_error
);

    wire        ack, err, write, read;
    wire [4:0]  write_index, read_index;
    wire [31:0] dat_r, write_data;

    relm_wishbone dut (.*);

    reg       started = 1'b0;
    reg       running = 1'b0;  // the last cycle was no reset
    reg [1:0] age;             // the cycles that the manager has waited in this transfer

    wire request = cyc && stb;

    always @(posedge clk) begin
        started <= 1'b1;
        running <= !reset;
        age     <= reset || !request || ack || err ? 2'd0 : age + 1'b1;
    end

    always @(posedge clk) begin
        if (!started) assume(reset);
        if (running && age != 0 && request) assume($stable({we, adr, sel, dat_w}));

        if (started && !running) assert(!ack && !err && !write && !read && age == 0);
        if (running) begin
            assert(age <= 2 && (ack || err) == (age == 2) && !(ack && err));
            assert(write == (age == 1 && $past(we && &sel)));
            assert(read == (age == 1 && !$past(we)));
            if (write)        assert(write_index == $past(adr[6:2]) && write_data == $past(dat_w));
            if ($past(write)) assert($stable(write_data));
            if (read)         assert($past(read_index) == $past(adr[6:2]));

            if (age == 2 && request) begin
                assert(err == (we ? !(&sel) || $past(write_error) : $past(read_error)));
                if (!we) assert(dat_r == $past(read_data));
            end

            cover(ack && request && !we && dat_r != 0 && $past(ack && we && running, 3) && $past(running, 2));
            cover(err && request && we && sel != 4'hf);
            cover(err && request && !we);
            cover(age == 0 && request && $past(write && !request && running));
        end
    end

endmodule

`default_nettype wire
