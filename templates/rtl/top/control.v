    wire                   {{ self::join_flags(registers::Status::entries(), registers::Status::get_present_mask(design), "status_") }};
    wire                   {{ self::join_flags(registers::Event::entries(), registers::Event::get_present_mask(design), "event_") }};
    wire                   {{ self::join_flags(registers::Config::entries(), registers::Config::get_present_mask(design), "config_") }};
    wire [2:0]             outcome;
    wire [31:0]            ridge, ingest_cycles, solve_cycles, predict_cycles, result;
    wire [23:0]            tolerance;
    wire [19:0]            iteration_limit, iterations;
    wire [SAMPLE_BITS-1:0] samples;
    wire [SCALAR_BITS-1:0] accumulator;
    wire [63:0]            data;
{%- if design.is_online() %}
    wire [SAMPLE_BITS-3:0] update_interval;
    wire [3:0]             forget_shift;
    wire [31:0]            updates, merged_updates;
{%- endif %}
{%- if design.is_anomaly_detector() %}
    wire [30:0]            threshold;
    wire [{{ registers::COUNTDOWN_BITS - 1 }}:0]            warm_up, calibration;
    wire [2:0]             monitor_write;
{%- endif %}
    wire                   command_valid, sample_written, result_read, is_idle, is_draining;
{%- if design.has_window() %}
    wire                   is_restart = command_valid && write_data[3:0] == 4'd{{ registers::Command::Restart.entry().number }};
{%- endif %}

    {{ name }}_registers #(.SAMPLE_BITS(SAMPLE_BITS), .WORD_BITS(WORD_BITS)) registers (
        .clk(clk), .reset(reset),
        .write(write), .write_index(write_index), .write_data(write_data), .write_error(write_error),
        .read(read), .read_index(read_index), .read_data(read_data), .read_error(read_error),
        .status({ {{- self::join_flags(registers::Status::entries(), registers::Status::get_present_mask(design), "status_") -}} }),
        .raised({ {{- self::join_flags(registers::Event::entries(), registers::Event::get_present_mask(design), "event_") -}} }),
        .flags({ {{- self::join_flags(registers::Config::entries(), registers::Config::get_present_mask(design), "config_") -}} }),
        .outcome(outcome), .is_draining(is_draining), .iterations(iterations), .samples(samples),
        .ingest_cycles(ingest_cycles), .solve_cycles(solve_cycles), .predict_cycles(predict_cycles),
        .result(result), .offered(accumulator[WORD_BITS-1:0]),
        .ridge(ridge), .tolerance(tolerance), .iteration_limit(iteration_limit), .data(data),
{%- if design.is_online() %}
        .update_interval(update_interval), .forget_shift(forget_shift), .updates(updates), .merged_updates(merged_updates),
{%- endif %}
{%- if design.is_anomaly_detector() %}
        .threshold(threshold), .warm_up(warm_up), .calibration(calibration), .monitor_write(monitor_write),
{%- endif %}
        .command_valid(command_valid), .sample_written(sample_written), .result_read(result_read), .irq(irq)
    );

    wire                            sample_valid, sample_ready, is_receiving, has_batches, sample_counted, sample_refused;
    wire                            are_sums_full, is_drained, is_abort, set_scale, command_refused, merge_refused;
    wire                            start, starts_solve, aborts_routine, is_empty, active_bank, routine_bank;
    wire                            advance, routine_done, is_routine_running, is_initialized, is_command_waiting, is_command_reading;
    wire                            is_array_claimed, holds_array, commits, is_active;
    wire [PROGRAM_ADDRESS_BITS-1:0] entry;
    wire [3:0]                      argument;
    wire [13:0]                     forget_count;
    wire [2:0]                      routine_outcome;
{%- if design.is_online() %}
    wire                            is_prepared, is_updating, update_start, is_update_running;
    wire [3:0]                      update_command, update_argument;
    wire [SAMPLE_BITS-2:0]          pending_count;
{%- endif %}

    {{ name }}_command_control #(
        .DESIGN_HASH(32'h{{ "{:08x}"|format(design.compute_hash()) }}), .SAMPLE_BITS(SAMPLE_BITS), .SCALED_INPUTS({% if spec.raw_inputs %}INPUTS{% else %}0{% endif %}),
        .ONLINE(ONLINE), .PROGRAM_ADDRESS_BITS(PROGRAM_ADDRESS_BITS)
{%- for (routine, address) in entries %},
        .{{ routine }}_ENTRY({{ address }})
{%- endfor %}
    ) control (
        .clk(clk), .reset(reset), .command_valid(command_valid{% if design.has_window() %} && !is_restart{% endif %}), .command_word(write_data[7:0]), .data(data),
        .is_active(is_active), .accepts_word(sample_valid && sample_ready),
        .sample_counted(sample_counted), .sample_refused(sample_refused), .are_sums_full(are_sums_full),
        .is_idle(is_idle), .is_draining(is_draining), .is_drained(is_drained), .is_predicting(status_predicting),
        .is_abort(is_abort), .set_scale(set_scale),
        .is_initialized(is_initialized), .is_waiting(is_command_waiting), .is_reading(is_command_reading),
{%- if design.is_online() %}
        .is_prepared(is_prepared), .is_updating(is_updating), .update_command(update_command), .update_argument(update_argument),
        .update_start(update_start), .is_update_running(is_update_running), .commits(commits), .pending_count(pending_count),
{%- else %}
        .is_prepared(1'b0), .is_updating(1'b0), .update_command(4'd0), .update_argument(4'd0),
        .update_start(1'b0), .is_update_running(1'b0), .commits(1'b0), .pending_count({SAMPLE_BITS-1{1'b0}}),
{%- endif %}
        .is_routine_running(is_routine_running), .start(start), .entry(entry), .starts_solve(starts_solve), .aborts_routine(aborts_routine), .argument(argument),
        .forget_count(forget_count), .is_empty(is_empty), .active_bank(active_bank), .routine_bank(routine_bank),
        .word_ready(status_word_ready), .advance(advance), .routine_done(routine_done), .routine_outcome(routine_outcome),
        .has_weights(status_weights_valid), .has_overflow(status_sums_overflow), .outcome(outcome), .samples(samples),
        .ingest_cycles(ingest_cycles), .solve_cycles(solve_cycles), .predict_cycles(predict_cycles),
        .done(event_done), .solve_failed(event_solve_failed), .command_refused(command_refused), .merge_refused(merge_refused)
    );
{%- if design.is_online() %}

    wire       sample_learned, blocks_samples, is_path_draining, flush, flushed, is_pending_full;
    wire [2:0] trained_count;

    {{ name }}_update_control #(.SAMPLE_BITS(SAMPLE_BITS)) update_control (
        .clk(clk), .reset(reset), .interval(update_interval), .forget_shift(forget_shift), .has_update(status_updating),
        .updates(updates), .merged_updates(merged_updates), .updated(event_updated),
        .sample_learned(sample_learned), .is_active(is_active), .blocks_samples(blocks_samples), .is_draining(is_path_draining),
        .flush(flush), .flushed(flushed), .trained_count(trained_count), .pending_count(pending_count), .is_pending_full(is_pending_full),
        .is_host_idle(is_idle), .is_host_waiting(is_command_waiting), .is_host_reading(is_command_reading), .is_prepared(is_prepared),
        .owns_sequencer(is_updating), .command(update_command), .argument(update_argument), .start(update_start),
        .is_running(is_update_running), .is_half_full(samples[SAMPLE_BITS-1]), .commits(commits), .routine_done(routine_done),
        .has_converged(routine_outcome == 3'd{{ registers::Outcome::Converged.entry().number }})
    );

    wire accepts_samples = is_initialized && !blocks_samples;
    wire unused_offline  = &{1'b0, are_sums_full, is_drained};
{%- else %}

    wire accepts_samples = is_idle;
    wire unused_online   = &{1'b0, is_routine_running, is_initialized, is_command_waiting, is_command_reading, holds_array, commits};
{%- endif %}

    assign s_axis_tready       = sample_ready && !config_lite_samples;
    assign status_busy         = !is_idle;
    assign status_sample_ready = sample_ready && config_lite_samples;
    assign sample_valid        = config_lite_samples ? sample_written : s_axis_tvalid;
    assign event_sums_full     = sample_refused || merge_refused;
{%- if !design.has_window() && (design.is_online() || design.is_anomaly_detector()) %}
    assign event_no_sample     = 1'b0;
{%- endif %}
{%- if design.is_anomaly_detector() && !design.is_online() %}
    assign event_updated       = 1'b0;
{%- endif %}
    assign event_refused       = command_refused || (sample_written && !status_sample_ready);
