/* Samples and results. The general path handles every state of the core, both links and every error. The fast path
 * sends one sample to a core that is ready and needs no abort. At any deviation it continues in the general path. */
#include "relm_private.h"

/* A register read takes at least this many cycles of the core. */
#define MIN_READ_CYCLES 3
/* The polls for a result between two updates of the timeout. */
#define UNROLLED_POLLS 8
/* The most stale packets that one prediction discards. A failed call leaves at most one. */
#define MAX_STALE_PACKETS 1024

/* From the last word of a training sample until EVENTS shows all its events. */
#define TRAINING_EVENT_CYCLES (relm_EVENT_CYCLES + relm_SCALE_CYCLES + relm_WINDOW_CYCLES)
/* Only a table of samples has the fast path. */
#define HAS_FAST_PATH (!relm_HAS_WINDOW && !relm_ONLINE)

/* On a small processor a call or a taken branch costs more than a register access. */
#ifdef __GNUC__
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE static __attribute__((noinline))
#define UNLIKELY(condition) __builtin_expect(condition, 0)
#else
#define ALWAYS_INLINE static inline
#define NEVER_INLINE static
#define UNLIKELY(condition) (condition)
#endif
#if defined __GNUC__ && __GNUC__ >= 8
#define UNROLL _Pragma("GCC unroll 8")
#else
#define UNROLL
#endif

/* The parameter `registers` is either the base address, or NULL to call the bus's functions. Inlining resolves
 * that choice at compile time, so the same source serves both. */

ALWAYS_INLINE uint32_t read_register(const relm_core *core, volatile uint32_t *registers, uint32_t address) {
    return registers ? registers[address / 4] : core->bus.read(core->bus.context, address);
}

ALWAYS_INLINE void write_register(const relm_core *core, volatile uint32_t *registers, uint32_t address,
                                  uint32_t value) {
    if (registers) registers[address / 4] = value;
    else core->bus.write(core->bus.context, address, value);
}

/* Whether the flags in `set` are set, and those in `clear` are clear. BUSY must be clear, which excludes ALL_ONES. */
ALWAYS_INLINE int has_status(const relm_core *core, volatile uint32_t *registers, uint32_t set, uint32_t clear) {
    return (read_register(core, registers, relm_REGISTER_STATUS) & (set | clear | relm_STATUS_BUSY)) == set;
}

ALWAYS_INLINE void write_sample(const relm_core *core, volatile uint32_t *registers, const int16_t *words,
                                size_t word_count) {
    const size_t last_index = word_count - 1;
    UNROLL for (size_t index = 0; index != last_index; index++)
        write_register(core, registers, relm_REGISTER_SAMPLE, (uint16_t)words[index]);
    write_register(core, registers, relm_REGISTER_SAMPLE, (uint16_t)words[last_index] | relm_SAMPLE_LAST);
}

/* Returns 0 on a timeout. Unrolled polls are closer together, so they detect the result sooner. */
ALWAYS_INLINE int wait_for_result(const relm_core *core, volatile uint32_t *registers) {
    for (uint32_t round = 0; round <= relm_WAIT_CYCLES / UNROLLED_POLLS; round++) {
        UNROLL for (int poll = 0; poll < UNROLLED_POLLS; poll++)
            if (UNLIKELY(has_status(core, registers, relm_STATUS_RESULT_READY, 0))) return 1;
    }
    return 0;
}

/* Returns 0 on a timeout. After the first word, the core reloads RESULT within MIN_READ_CYCLES. */
ALWAYS_INLINE int read_result(const relm_core *core, volatile uint32_t *registers, int32_t *result) {
    if (UNLIKELY(!wait_for_result(core, registers))) return 0;
    UNROLL for (size_t index = 0; index < relm_RESULT_WORDS; index++) {
        const uint32_t word = read_register(core, registers, relm_REGISTER_RESULT);
        result[index] = word <= INT32_MAX ? (int32_t)word : -(int32_t)~word - 1;
    }
    return 1;
}

/* Waits for at least `cycles`, in which a packet's events reach EVENTS. Returns 0 if the core does not respond. */
ALWAYS_INLINE int wait_cycles(const relm_core *core, volatile uint32_t *registers, unsigned cycles) {
    for (unsigned elapsed = 0; elapsed < cycles; elapsed += MIN_READ_CYCLES)
        if (read_register(core, registers, relm_REGISTER_IDENTITY) != relm_EXPECTED_IDENTITY) return 0;
    return 1;
}

ALWAYS_INLINE int has_valid_label(const int16_t *words) {
    return !relm_CLASSIFIES || (uint16_t)words[relm_SAMPLE_WORDS - 1] < relm_OUTPUTS;
}

void relm_count_clipping(relm_core *core) {
    if (core->clip_count < UINT32_MAX) core->clip_count++;
}

uint32_t relm_get_clip_count(const relm_core *core) {
    return core->clip_count;
}

/* The general path. */

/* Reads STATUS before a packet is sent, after repeating any recovery that a bus failure interrupted. */
static relm_error begin_packet(relm_core *core, uint32_t *status) {
#if relm_ONLINE
    if (core->is_attached) return relm_ERROR_REFUSED;
#endif
    TRY(relm_read_idle_status(core, status));
    if (!core->needs_abort) return relm_OK;
    TRY(relm_abort(core));
    return relm_read_idle_status(core, status);
}

static relm_error send_samples(relm_core *core, const int16_t *words, size_t sample_count, size_t word_count) {
    if (core->bus.send) {
        int failed = core->bus.send(core->bus.context, words, sample_count * word_count);
        return relm_abort_on_error(core, failed ? relm_ERROR_TIMEOUT : relm_OK);
    }
    for (; sample_count > 0; sample_count--, words += word_count) {
        if (!has_status(core, core->registers, relm_STATUS_SAMPLE_READY, 0))
            TRY(relm_wait_for_status(core, relm_STATUS_SAMPLE_READY));
        write_sample(core, core->registers, words, word_count);
    }
    return relm_OK;
}

static uint32_t compute_checksum(const int32_t *result) {
    uint32_t checksum = 0;
    for (size_t index = 0; index < relm_RESULT_WORDS; index++) {
        checksum = checksum << relm_CHECKSUM_ROTATION | checksum >> (32 - relm_CHECKSUM_ROTATION);
        checksum ^= (uint32_t)result[index];
    }
    return checksum;
}

/* The sink may hold packets of failed calls or of earlier firmware, which the core cannot recall.
 * Once the RESULT event is set, RESULT_CHECKSUM identifies the packet of the present sample. Returns 0 on a timeout. */
static int receive_result(relm_core *core, int32_t *result) {
    for (unsigned stale_count = 0; stale_count <= MAX_STALE_PACKETS; stale_count++) {
        if (core->bus.receive(core->bus.context, result, relm_RESULT_WORDS) != 0) return 0;
        if (!wait_cycles(core, NULL, relm_EVENT_CYCLES)) return 0;
        if (relm_read(core, relm_REGISTER_EVENTS) & relm_EVENT_RESULT &&
            relm_read(core, relm_REGISTER_RESULT_CHECKSUM) == compute_checksum(result))
            return 1;
    }
    return 0;
}

/* Takes a packet's `events`, `cycles` after its last word, and counts its clipping. */
NEVER_INLINE relm_error end_packet(relm_core *core, unsigned cycles, uint32_t events, int host_clipped) {
    relm_error error = relm_ERROR_TIMEOUT;
    if (wait_cycles(core, NULL, cycles)) {
        core->clipped = host_clipped != 0;
        error = relm_take_events(core, events | relm_EVENT_CLIPPED);
        if (core->clipped) relm_count_clipping(core);
    }
    relm_set_needs_abort(core, error == relm_ERROR_TIMEOUT);
    return error;
}

NEVER_INLINE relm_error end_prediction(relm_core *core, int host_clipped) {
    /* Without this event, the bus has lost reads of RESULT. */
    if (!(relm_read(core, relm_REGISTER_EVENTS) & relm_EVENT_RESULT))
        return relm_abort_on_error(core, relm_ERROR_TIMEOUT);
    TRY(end_packet(core, relm_EVENT_CYCLES, DROP_EVENTS | RESULT_EVENTS, host_clipped));
    return core->clipped ? relm_ERROR_CLIPPED : relm_OK;
}

/* A window's events can follow its row by far, so they are taken when the mode changes. */
static relm_error enter_mode(relm_core *core, uint32_t status, uint32_t mode) {
    if (((status & relm_STATUS_PREDICTING) == 0) == (mode == relm_COMMAND_TRAIN)) return relm_OK;
    TRY(relm_run_command(core, mode));
    return relm_HAS_WINDOW ? end_packet(core, relm_EVENT_CYCLES, WINDOW_EVENTS, 0) : relm_OK;
}

relm_error relm_run_training(relm_core *core, const int16_t *words, size_t sample_count, int host_clipped) {
    uint32_t status;
    for (size_t sample = 0; sample < sample_count; sample++)
        if (!has_valid_label(words + sample * relm_SAMPLE_WORDS)) return relm_ERROR_ARGUMENT;
    for (; relm_ONLINE && sample_count > 0; sample_count--, words += relm_SAMPLE_WORDS) {
        int32_t result[relm_RESULT_WORDS];
        const relm_error error =
            relm_run_prediction(core, relm_COMMAND_TRAIN, words, relm_SAMPLE_WORDS, result, host_clipped);
        if (error != relm_ERROR_NO_SAMPLE && error != relm_ERROR_CLIPPED && error != relm_ERROR_SATURATED) TRY(error);
    }
    TRY(begin_packet(core, &status));
    if (sample_count > relm_MAX_SAMPLES - relm_read(core, relm_REGISTER_SAMPLES)) return relm_ERROR_FULL;
    if (sample_count == 0) return relm_OK;
    TRY(enter_mode(core, status, relm_COMMAND_TRAIN));
    TRY(send_samples(core, words, sample_count, relm_SAMPLE_WORDS));
    return end_packet(core, TRAINING_EVENT_CYCLES, DROP_EVENTS | WINDOW_EVENTS, host_clipped);
}

/* Returns relm_OK if the row that was just sent gets a result. */
static relm_error check_window(relm_core *core, int host_clipped) {
    if (!wait_cycles(core, NULL, relm_EVENT_CYCLES + relm_WINDOW_CYCLES))
        return relm_abort_on_error(core, relm_ERROR_TIMEOUT);
    if (!(relm_read(core, relm_REGISTER_EVENTS) & WINDOW_EVENTS)) return relm_OK;
    TRY(end_packet(core, 0, DROP_EVENTS | WINDOW_EVENTS, host_clipped));
    return relm_ERROR_NO_SAMPLE;
}

relm_error relm_run_prediction(relm_core *core, uint32_t mode, const int16_t *words, size_t word_count, int32_t *result,
                               int host_clipped) {
    uint32_t status;
    if (word_count == 0 || (word_count > relm_ROW_INPUTS && !has_valid_label(words))) return relm_ERROR_ARGUMENT;
    TRY(begin_packet(core, &status));
    if (mode == relm_COMMAND_PREDICT && !(status & relm_STATUS_WEIGHTS_VALID)) return relm_ERROR_NO_WEIGHTS;
    TRY(enter_mode(core, status, mode));
    TRY(send_samples(core, words, 1, word_count));
    if (relm_HAS_WINDOW) TRY(check_window(core, host_clipped));
    if (!(core->bus.receive ? receive_result(core, result) : read_result(core, NULL, result)))
        return relm_abort_on_error(core, relm_ERROR_TIMEOUT);
    return end_prediction(core, host_clipped);
}

relm_error relm_predict_only(relm_core *core, const int16_t *words, size_t word_count, int32_t *result,
                             int host_clipped) {
    /* An online core does not learn a row without its target, and a change of mode would wait for its update. */
    if (relm_ONLINE && word_count < relm_SAMPLE_WORDS) {
        if (!(relm_read(core, relm_REGISTER_STATUS) & relm_STATUS_WEIGHTS_VALID)) return relm_ERROR_NO_WEIGHTS;
        return relm_run_prediction(core, relm_COMMAND_TRAIN, words, word_count, result, host_clipped);
    }
    return relm_run_prediction(core, relm_COMMAND_PREDICT, words, word_count, result, host_clipped);
}

#if relm_TARGET_LAGS
relm_error relm_predict_row_words(relm_core *core, const int16_t *words, int32_t *result) {
    return relm_predict_only(core, words, relm_SAMPLE_WORDS, result, 0);
}
#endif

#if relm_ONLINE
relm_error relm_step_words(relm_core *core, const int16_t *words, int32_t *result) {
    return relm_run_prediction(core, relm_COMMAND_TRAIN, words, relm_SAMPLE_WORDS, result, 0);
}
#endif

#if relm_HAS_WINDOW
relm_error relm_restart(relm_core *core) {
    relm_write(core, relm_REGISTER_COMMAND, relm_COMMAND_RESTART);
    return wait_cycles(core, NULL, 1) ? relm_OK : relm_ERROR_TIMEOUT;
}
#endif

#if HAS_FAST_PATH

/* The fast path. It only reads until it sends, and events are sticky, so the general path can repeat each check.
 * Each deviation is a tail call, so the mapped version needs no stack frame. */

ALWAYS_INLINE relm_error train_sample(relm_core *core, volatile uint32_t *registers, const int16_t *words) {
    if (!has_valid_label(words) || !has_status(core, registers, relm_STATUS_SAMPLE_READY, relm_STATUS_PREDICTING) ||
        read_register(core, registers, relm_REGISTER_SAMPLES) >= relm_MAX_SAMPLES)
        return relm_run_training(core, words, 1, 0);
    write_sample(core, registers, words, relm_SAMPLE_WORDS);
    if (wait_cycles(core, registers, TRAINING_EVENT_CYCLES) &&
        !(read_register(core, registers, relm_REGISTER_EVENTS) & (DROP_EVENTS | relm_EVENT_CLIPPED)))
        return relm_OK;
    return end_packet(core, TRAINING_EVENT_CYCLES, DROP_EVENTS, 0);
}

ALWAYS_INLINE relm_error predict_sample(relm_core *core, volatile uint32_t *registers, const int16_t *inputs,
                                        int32_t *result) {
    const uint32_t events = DROP_EVENTS | RESULT_EVENTS | relm_EVENT_CLIPPED;
    /* PREDICTING implies WEIGHTS_VALID. */
    if (UNLIKELY(!has_status(core, registers, relm_STATUS_SAMPLE_READY | relm_STATUS_PREDICTING, 0)))
        return relm_predict_only(core, inputs, relm_ROW_INPUTS, result, 0);
    write_sample(core, registers, inputs, relm_INPUTS);
    if (!read_result(core, registers, result)) return relm_abort_on_error(core, relm_ERROR_TIMEOUT);
    /* RESULT is the last event of a sample, and shows that the bus still responds. */
    if (UNLIKELY((read_register(core, registers, relm_REGISTER_EVENTS) & events) != relm_EVENT_RESULT))
        return end_prediction(core, 0);
    write_register(core, registers, relm_REGISTER_EVENTS, relm_EVENT_RESULT);
    return relm_OK;
}

NEVER_INLINE relm_error train_through_functions(relm_core *core, const int16_t *words) {
    if (core->needs_abort || core->bus.send) return relm_run_training(core, words, 1, 0);
    return train_sample(core, NULL, words);
}

NEVER_INLINE relm_error predict_through_functions(relm_core *core, const int16_t *inputs, int32_t *result) {
    if (core->needs_abort || core->bus.send || core->bus.receive)
        return relm_predict_only(core, inputs, relm_ROW_INPUTS, result, 0);
    return predict_sample(core, NULL, inputs, result);
}

relm_error relm_train_words(relm_core *core, const int16_t *words, size_t sample_count) {
    if (sample_count != 1) return relm_run_training(core, words, sample_count, 0);
    return core->registers ? train_sample(core, core->registers, words) : train_through_functions(core, words);
}

relm_error relm_predict_words(relm_core *core, const int16_t *inputs, int32_t *result) {
    if (UNLIKELY(!core->registers)) return predict_through_functions(core, inputs, result);
    return predict_sample(core, core->registers, inputs, result);
}

#else

relm_error relm_train_words(relm_core *core, const int16_t *words, size_t sample_count) {
    return relm_run_training(core, words, sample_count, 0);
}

relm_error relm_predict_words(relm_core *core, const int16_t *inputs, int32_t *result) {
    return relm_predict_only(core, inputs, relm_ROW_INPUTS, result, 0);
}

#endif
