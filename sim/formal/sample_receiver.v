`default_nettype none

// The sample receiver and the batch scheduler, connected as in the core:
// - no word is written to an occupied slot of the input buffer, and at most four batches are in flight;
// - each sample that ends is reported or kept, and each kept sample enters exactly one batch, in order;
// - after a sample's first word the receiver is ready for the rest, which the driver writes without polling;
// - a sample to predict for, or one that a command waits for, starts without waiting for later samples.
// The internal registers that are declared below must first be made ports, with Yosys's `expose`.
module sample_receiver_check #(
    parameter INPUTS     = 2,
    parameter BATCH_SIZE = 2,
    parameter SLOT_BITS  = 4,
    parameter CYCLES     = 2
) (
    input wire        clk, reset, valid, last, enable, is_abort, realign, is_predicting, is_draining, is_burst,
    input wire        are_sums_full, sample_stored, release_bank,
    input wire [1:0]  array_bank,
    input wire [15:0] data
);

    localparam LANE_BITS = $clog2(BATCH_SIZE);

    wire                      ready, is_receiving, input_valid, target_valid, sample_kept, sample_counted;
    wire                      framing_error, label_error, sample_refused, is_in_sample, is_skipping, is_deciding;
    wire [2:0]                word_index;
    wire [15:0]               word;
    wire [SLOT_BITS-1:0]      write_slot, read_slot;
    wire                      is_buffer_full, has_batches, start, is_running, is_last_cycle, chunk, is_last_chunk, read_bank;
    wire [$clog2(CYCLES)-1:0] cycle;
    wire [BATCH_SIZE-1:0]     lane_mask, array_lane_mask;
    wire [2:0]                array_input_bank, used_banks;
    wire [1:0]                oldest_bank;
    wire [LANE_BITS-1:0]      oldest_first_lane, oldest_last_lane;
    wire [LANE_BITS+1:0]      buffered_count, pending_count, next_size, size;

    relm_sample_receiver receiver (.is_active(is_receiving), .slot(write_slot), .may_learn(), .*);
    relm_batch_scheduler scheduler (.is_active(has_batches), .slot(read_slot), .*);
    relm_hidden_counter counter (.*);

    reg       started = 1'b0;
    reg       running = 1'b0;   // the previous cycle was not a reset
    reg [5:0] unstored_count;   // kept samples that are still in the input scaler
    reg [5:0] unread_count;     // kept samples that the hidden layer has not finished

    wire [5:0]           lane_count  = $countones(lane_mask);
    wire [2:0]           decisions   = sample_kept + framing_error + label_error + sample_refused;
    wire [SLOT_BITS-1:0] batch_slot  = read_slot - size;
    wire [SLOT_BITS-1:0] free_slot   = read_slot + pending_count + unstored_count;
    wire                 has_started = is_running && cycle == 0;
    wire                 must_start  = pending_count != 0 && (is_predicting || is_draining) && !is_running && used_banks < 4;

    always @(posedge clk) begin
        started        <= 1'b1;
        running        <= !reset;
        unstored_count <= reset ? 0 : unstored_count + sample_kept - sample_stored;
        unread_count   <= reset ? 0 : unread_count + sample_kept - (is_last_cycle ? lane_count : 0);
    end

    always @(posedge clk) begin
        if (!started) assume(reset);
        if (sample_stored) assume(unstored_count != 0);
        if (release_bank) assume(used_banks > is_running);
        if (realign) assume(!is_receiving && !has_batches);

        if (started) begin
            assert(unread_count <= 2 * BATCH_SIZE && used_banks <= 4);
            if (input_valid || target_valid || is_deciding) assert(unread_count < 2 * BATCH_SIZE);
            assert(decisions == is_deciding);
            assert(write_slot == free_slot);
            if (is_running) begin
                assert(size != 0 && lane_count == size && read_bank == batch_slot[LANE_BITS]);
                assert(lane_mask == ((1 << size) - 1) << batch_slot[LANE_BITS-1:0]);
            end
            if (unread_count != 0) assert(has_batches);
            if (enable && unread_count < 2 * BATCH_SIZE && !is_deciding) assert(ready);
            if (is_in_sample) assert(ready && !is_skipping);

            // Invariants for the induction step.
            assert(buffered_count == unread_count);
            assert(unread_count == unstored_count + pending_count + (is_running ? size : 0));
            assert(is_last_cycle == (is_running && cycle == CYCLES - 1));
            if (is_running) assert(cycle < CYCLES && used_banks != 0);
            if (!has_started) assert(next_size <= pending_count && read_slot[LANE_BITS-1:0] + next_size <= BATCH_SIZE);

            cover(unread_count == 4 && valid && enable && !is_deciding);  // a full buffer, at a batch size of 2
            cover(is_running && &lane_mask);
            cover(is_running && !lane_mask[0] && !is_predicting);
            cover(framing_error && is_skipping);
        end
        if (running) begin
            assert((input_valid || target_valid) == $past(valid && ready && !is_skipping));
            if (input_valid || target_valid) assert(word == $past(data) && (is_deciding || !$past(last)));
            if ($past((is_in_sample || (valid && ready && !is_skipping)) && !is_abort)) assert(is_in_sample || is_deciding);
            if (sample_kept) assert(target_valid == !$past(is_predicting));
            assert(sample_counted == $past(sample_kept && target_valid));
            if ($past(must_start && running) && $past(must_start, 2)) assert(is_running);
        end
    end

endmodule

`default_nettype wire
