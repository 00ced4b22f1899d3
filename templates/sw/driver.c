/* The protocols of the core: commands, recovery and transfers. */
#include "relm_private.h"

#define COMMAND_EVENTS (relm_EVENT_DONE | relm_EVENT_SOLVE_FAILED | relm_EVENT_SUMS_FULL | relm_EVENT_REFUSED)

const char *relm_error_text(relm_error error) {
#define TEXT(name, text) text,
    static const char *const texts[] = {relm_ERRORS(TEXT)};
    return (unsigned)error < relm_ERROR_COUNT ? texts[error] : "an unknown error";
}

uint32_t relm_read_mapped(void *base, uint32_t address) {
    return ((volatile uint32_t *)base)[address / 4];
}

void relm_write_mapped(void *base, uint32_t address, uint32_t value) {
    ((volatile uint32_t *)base)[address / 4] = value;
}

uint32_t relm_read(const relm_core *core, uint32_t address) {
    return core->bus.read(core->bus.context, address);
}

void relm_write(const relm_core *core, uint32_t address, uint32_t value) {
    core->bus.write(core->bus.context, address, value);
}

/* Waits until the bits of `mask` read as `expected`. The timeout is one read for each of `cycles`,
 * which is enough on any processor. */
static relm_error poll_register(const relm_core *core, uint32_t address, uint32_t mask, uint32_t expected,
                                uint64_t cycles) {
    for (; cycles > 0; cycles--) {
        uint32_t value = relm_read(core, address);
        if (value != ALL_ONES && (value & mask) == expected) return relm_OK;
    }
    return relm_ERROR_TIMEOUT;
}

relm_error relm_abort_on_error(relm_core *core, relm_error error) {
    if (error != relm_OK) (void)relm_abort(core);
    return error;
}

relm_error relm_wait_for_status(relm_core *core, uint32_t flag) {
    return relm_abort_on_error(core, poll_register(core, relm_REGISTER_STATUS, flag, flag, relm_WAIT_CYCLES));
}

relm_error relm_take_events(relm_core *core, uint32_t mask) {
    uint32_t events = relm_read(core, relm_REGISTER_EVENTS);
    if (events == ALL_ONES) return relm_ERROR_TIMEOUT;
    events &= mask;
    if (events != 0) relm_write(core, relm_REGISTER_EVENTS, events);
    if (events & relm_EVENT_CLIPPED) core->clipped = 1;
    if (events & relm_EVENT_SUMS_FULL) return relm_ERROR_FULL;
    if (events & DROP_EVENTS) return relm_ERROR_REFUSED;
    return events & relm_EVENT_SATURATED ? relm_ERROR_SATURATED : relm_OK;
}

relm_error relm_read_idle_status(const relm_core *core, uint32_t *status) {
    *status = relm_read(core, relm_REGISTER_STATUS);
    if (*status == ALL_ONES) return relm_ERROR_TIMEOUT;
    return *status & relm_STATUS_BUSY ? relm_ERROR_BUSY : relm_OK;
}

static relm_error check_idle(const relm_core *core) {
    uint32_t status;
    return relm_read_idle_status(core, &status);
}

static void write_command(const relm_core *core, uint32_t command) {
    relm_write(core, relm_REGISTER_EVENTS, COMMAND_EVENTS);
    relm_write(core, relm_REGISTER_COMMAND, command);
}

static void write_data(const relm_core *core, uint32_t low, uint32_t high) {
    relm_write(core, relm_REGISTER_DATA_LOW, low);
    relm_write(core, relm_REGISTER_DATA_HIGH, high);
}

/* An upper bound of a solve. In an online core, samples can take most of the cycles. */
static uint64_t get_solve_cycles(const relm_core *core) {
    const uint32_t limit = relm_read(core, relm_REGISTER_ITERATION_LIMIT);
    return limit == ALL_ONES ? 0 : relm_SLOWDOWN * (relm_SOLVE_SETUP_CYCLES + (uint64_t)limit * relm_SOLVE_STEP_CYCLES);
}

/* An upper bound of the wait until a command starts. In an online core, an update can precede it. */
static uint64_t get_start_cycles(const relm_core *core) {
    return relm_WAIT_CYCLES + (relm_ONLINE ? relm_UPDATE_CYCLES + get_solve_cycles(core) : 0);
}

void relm_pause_updates(relm_core *core) {
#if relm_ONLINE
    const uint32_t interval = relm_read(core, relm_REGISTER_UPDATE_INTERVAL);
    if (interval == 0 || interval == ALL_ONES) return;
    core->paused_interval = interval;
    relm_write(core, relm_REGISTER_UPDATE_INTERVAL, 0);
#endif
    (void)core;
}

relm_error relm_resume_updates(relm_core *core, relm_error error) {
#if relm_ONLINE
    if (core->paused_interval != 0) relm_write(core, relm_REGISTER_UPDATE_INTERVAL, core->paused_interval);
    core->paused_interval = 0;
#endif
    (void)core;
    return error;
}

relm_error relm_end_command(relm_core *core) {
    const uint64_t cycles = get_start_cycles(core) + (uint64_t)relm_SLOWDOWN * relm_FORGET_CYCLES;
    relm_error error = poll_register(core, relm_REGISTER_EVENTS, relm_EVENT_DONE, relm_EVENT_DONE, cycles);
    TRY(relm_abort_on_error(core, error));
    return relm_take_events(core, COMMAND_EVENTS);
}

relm_error relm_run_command(relm_core *core, uint32_t command) {
    TRY(check_idle(core));
    write_command(core, command);
    return relm_end_command(core);
}

static uint32_t get_config(const relm_core *core) {
#if relm_DETECTS_ANOMALIES
    const uint32_t kept = relm_read(core, relm_REGISTER_CONFIG) & relm_CONFIG_LEARN_FLAGGED;
#else
    const uint32_t kept = 0;
#endif
    return kept | (core->bus.send ? relm_CONFIG_BURST : relm_CONFIG_LITE_SAMPLES) |
           (core->bus.receive ? 0 : relm_CONFIG_LITE_RESULTS);
}

/* Any command waits for the results in flight, so the end of one shows that the last has come. */
static relm_error discard_results(const relm_core *core) {
    relm_error error = relm_ERROR_TIMEOUT;
    write_command(core, relm_COMMAND_TRAIN);
    for (uint64_t polls = get_start_cycles(core); polls > 0 && error != relm_OK; polls--) {
        error = poll_register(core, relm_REGISTER_EVENTS, relm_EVENT_DONE, relm_EVENT_DONE, 1);
        (void)relm_read(core, relm_REGISTER_RESULT);
    }
    return error;
}

void relm_set_needs_abort(relm_core *core, int needs_abort) {
    const relm_bus *bus = &core->bus;
    const int is_mapped = bus->read == relm_read_mapped && bus->write == relm_write_mapped;
    core->needs_abort = needs_abort != 0;
    core->registers = is_mapped && !bus->send && !bus->receive && !needs_abort ? bus->context : NULL;
}

relm_error relm_abort(relm_core *core) {
    const uint64_t cycles = relm_SLOWDOWN * ((uint64_t)relm_WAIT_CYCLES + relm_FORGET_CYCLES + relm_SOLVE_SETUP_CYCLES);
    relm_error error = relm_resume_updates(core, relm_OK);
#if relm_ONLINE
    if (core->is_attached) {
        relm_write(core, relm_REGISTER_COMMAND, relm_COMMAND_ABORT);
        return poll_register(core, relm_REGISTER_STATUS, relm_STATUS_BUSY, 0, cycles);
    }
#endif
    relm_write(core, relm_REGISTER_CONFIG, get_config(core) | relm_CONFIG_LITE_RESULTS);
    relm_write(core, relm_REGISTER_COMMAND, relm_COMMAND_ABORT);
    error = poll_register(core, relm_REGISTER_STATUS, relm_STATUS_BUSY, 0, cycles);
    if (error == relm_OK) error = discard_results(core);
    relm_write(core, relm_REGISTER_EVENTS,
               COMMAND_EVENTS | DROP_EVENTS | RESULT_EVENTS | WINDOW_EVENTS | relm_EVENT_CLIPPED);
    relm_write(core, relm_REGISTER_CONFIG, get_config(core));
    if (error == relm_OK) error = poll_register(core, relm_REGISTER_CONFIG, ALL_ONES, get_config(core), 1);
    relm_set_needs_abort(core, error != relm_OK);
    return error;
}

/* Fills in `core`, and checks that the bus leads to a core of this design. */
static relm_error identify_core(relm_core *core, const relm_bus *bus, const relm_scaling *scaling) {
    if (!bus->read || !bus->write) return relm_ERROR_ARGUMENT;
#if relm_HAS_DATA
    if (!scaling) scaling = &relm_data_scaling;
#endif
    core->bus = *bus;
    core->scaling = scaling;
    core->clip_count = 0;
#if relm_ONLINE
    core->is_attached = 0;
    core->paused_interval = 0;
#endif
    relm_set_needs_abort(core, 1);
    if (relm_read(core, relm_REGISTER_IDENTITY) != relm_EXPECTED_IDENTITY) return relm_ERROR_NO_CORE;
    if (relm_read(core, relm_REGISTER_HASH) != relm_EXPECTED_HASH ||
        relm_read(core, relm_REGISTER_SHAPE) != relm_EXPECTED_SHAPE ||
        relm_read(core, relm_REGISTER_ARRAY) != relm_EXPECTED_ARRAY)
        return relm_ERROR_OTHER_DESIGN;
    return relm_OK;
}

#if relm_RAW_INPUTS
static uint32_t get_raw_entry(const relm_core *core, unsigned input) {
    return core->scaling ? core->scaling->table[input] : relm_RAW_UNITY;
}
#endif

#if relm_ONLINE
relm_error relm_attach(relm_core *core, const relm_bus *bus, const relm_scaling *scaling) {
    TRY(identify_core(core, bus, scaling));
    core->is_attached = 1;
#if relm_RAW_INPUTS
    for (unsigned input = 0; input < relm_INPUTS; input++) core->table[input] = get_raw_entry(core, input);
#endif
    return relm_OK;
}
#endif

relm_error relm_init(relm_core *core, const relm_bus *bus, const relm_scaling *scaling) {
    TRY(identify_core(core, bus, scaling));
    TRY(relm_abort(core));
#if relm_HAS_WINDOW
    TRY(relm_restart(core));
#endif
#if relm_RAW_INPUTS
    for (unsigned input = 0; input < relm_INPUTS; input++)
        TRY(relm_set_raw_entry(core, input, get_raw_entry(core, input)));
#endif
    return relm_OK;
}

#if relm_CLASSIFIES
const char *relm_label(const relm_core *core, unsigned label) {
    return core->scaling && label < relm_OUTPUTS ? core->scaling->labels[label] : NULL;
}
#endif

#if relm_RAW_INPUTS
relm_error relm_set_raw_entry(relm_core *core, unsigned input, uint32_t entry) {
    if (input >= relm_INPUTS || entry >> relm_RAW_SHIFT_AT > relm_RAW_MAX_SHIFT) return relm_ERROR_ARGUMENT;
    TRY(check_idle(core));
    write_data(core, entry, input);
    TRY(relm_run_command(core, relm_COMMAND_SET_SCALE));
    core->table[input] = entry;
    return relm_OK;
}
#endif

relm_error relm_solve_start(relm_core *core, int refine) {
    /* With the samples drained the solve starts at once, so that any outcome read later is its own. */
    TRY(relm_run_command(core, relm_COMMAND_TRAIN));
    /* An update would replace the outcome. */
    relm_pause_updates(core);
    write_command(core, refine ? relm_COMMAND_REFINE : relm_COMMAND_SOLVE);
    return relm_OK;
}

relm_error relm_solve_finish(relm_core *core) {
    uint32_t status;
    uint64_t cycles = get_solve_cycles(core);
    if (cycles == 0) return relm_ERROR_TIMEOUT;
    if (relm_ONLINE) cycles += get_start_cycles(core);
    TRY(relm_abort_on_error(core, poll_register(core, relm_REGISTER_STATUS, relm_STATUS_BUSY, 0, cycles)));
    TRY(relm_resume_updates(core, relm_read_idle_status(core, &status)));
    relm_write(core, relm_REGISTER_EVENTS, COMMAND_EVENTS);
    switch ((status & relm_OUTCOME_MASK) >> relm_OUTCOME_SHIFT) {
    case relm_OUTCOME_CONVERGED: return relm_OK;
    case relm_OUTCOME_ITERATION_LIMIT: return relm_ERROR_ITERATION_LIMIT;
    case relm_OUTCOME_OVERFLOW: return relm_ERROR_OVERFLOW;
    case relm_OUTCOME_PRECISION: return relm_ERROR_PRECISION;
    case relm_OUTCOME_EMPTY: return relm_ERROR_NO_SAMPLES;
    default: return relm_ERROR_ABORTED;
    }
}

relm_error relm_solve(relm_core *core) {
    TRY(relm_solve_start(core, 0));
    return relm_solve_finish(core);
}

relm_error relm_refine(relm_core *core) {
    TRY(relm_solve_start(core, 1));
    return relm_solve_finish(core);
}

#if relm_ONLINE
relm_error relm_finish_update(relm_core *core) {
    const uint64_t cycles = get_start_cycles(core);
    return relm_abort_on_error(core, poll_register(core, relm_REGISTER_STATUS, relm_STATUS_UPDATING, 0, cycles));
}
#endif

/* A busy core would answer with SLVERR, which faults many processors. */
static relm_error write_setting(relm_core *core, uint32_t address, uint32_t value, uint32_t min, uint32_t max) {
    if (value < min || value > max) return relm_ERROR_ARGUMENT;
    TRY(check_idle(core));
#if relm_ONLINE
    relm_pause_updates(core);
    TRY(relm_finish_update(core));
#endif
    relm_write(core, address, value);
    return relm_resume_updates(core, poll_register(core, address, ALL_ONES, value, 1));
}

#if relm_ONLINE
relm_error relm_set_updates(relm_core *core, uint32_t interval, unsigned forget_shift) {
    if (interval > relm_MAX_SAMPLES / 4 || forget_shift > relm_MAX_FORGET_SHIFT) return relm_ERROR_ARGUMENT;
    core->paused_interval = 0;
    relm_write(core, relm_REGISTER_FORGET_SHIFT, forget_shift);
    relm_write(core, relm_REGISTER_UPDATE_INTERVAL, interval);
    return poll_register(core, relm_REGISTER_UPDATE_INTERVAL, ALL_ONES, interval, 1);
}
#endif

#if relm_DETECTS_ANOMALIES
relm_error relm_calibrate(relm_core *core, uint32_t sample_count) {
    if (sample_count <= relm_CALIBRATION_RANK || sample_count > relm_MAX_CALIBRATION) return relm_ERROR_ARGUMENT;
    TRY(check_idle(core));
    relm_write(core, relm_REGISTER_CALIBRATION, sample_count);
    return relm_OK;
}
#endif

/* Rounds a positive `value` to fixed point. Returns 0 if it is out of range. */
static uint32_t convert_to_fixed(double value, unsigned fraction_bits) {
    double word = value * (double)(UINT32_C(1) << fraction_bits) + 0.5;
    return word >= 0 && word < ALL_ONES ? (uint32_t)word : 0;
}

relm_error relm_set_ridge(relm_core *core, double ridge) {
    uint32_t word = convert_to_fixed(ridge, relm_RIDGE_FRACTION);
    return write_setting(core, relm_REGISTER_RIDGE, word, relm_LEAST_RIDGE, relm_MAX_RIDGE);
}

relm_error relm_set_tolerance(relm_core *core, double tolerance) {
    uint32_t word = convert_to_fixed(tolerance, relm_TOLERANCE_FRACTION);
    return write_setting(core, relm_REGISTER_TOLERANCE, word, relm_LEAST_TOLERANCE, relm_MAX_TOLERANCE);
}

relm_error relm_set_iteration_limit(relm_core *core, uint32_t iteration_count) {
    return write_setting(core, relm_REGISTER_ITERATION_LIMIT, iteration_count, 1, relm_MAX_ITERATION_LIMIT);
}

relm_error relm_forget(relm_core *core, unsigned shift) {
    if (shift < 1 || shift > relm_MAX_FORGET_SHIFT) return relm_ERROR_ARGUMENT;
    return relm_run_command(core, relm_COMMAND_FORGET | shift << relm_ARGUMENT_SHIFT);
}

relm_error relm_clear(relm_core *core) {
    return relm_run_command(core, relm_COMMAND_CLEAR);
}

relm_error relm_begin_transfer(relm_core *core, uint32_t command, uint32_t sample_count) {
    const uint32_t ready = relm_STATUS_WORD_READY;
    TRY(check_idle(core));
    write_data(core, relm_EXPECTED_HASH, sample_count);
    write_command(core, command);
    for (uint64_t polls = get_start_cycles(core); polls > 0; polls--) {
        TRY(relm_take_events(core, COMMAND_EVENTS));
        if (poll_register(core, relm_REGISTER_STATUS, ready, ready, 1) == relm_OK) return relm_OK;
    }
    return relm_abort_on_error(core, relm_ERROR_TIMEOUT);
}

relm_error relm_read_word(relm_core *core, uint64_t *word) {
    TRY(relm_wait_for_status(core, relm_STATUS_WORD_READY));
    *word = relm_read(core, relm_REGISTER_DATA_LOW);
    *word |= (uint64_t)relm_read(core, relm_REGISTER_DATA_HIGH) << 32;
    relm_write(core, relm_REGISTER_COMMAND, relm_COMMAND_NEXT);
    return relm_OK;
}

relm_error relm_write_word(relm_core *core, uint64_t word) {
    TRY(relm_wait_for_status(core, relm_STATUS_WORD_READY));
    write_data(core, (uint32_t)word, (uint32_t)(word >> 32));
    relm_write(core, relm_REGISTER_COMMAND, relm_COMMAND_NEXT);
    return relm_OK;
}
