/* The C side of the Python package: the driver's loops over rows, and a bus that calls Python.
 *
 * Each row of `targets` holds the regression targets, or the class index. Each row of `results` holds the same, or
 * an anomaly score and its flag. A function that returns `int` returns a relm_error or TRANSPORT_FAILED. */
#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "relm_private.h"

#define EXPORT __attribute__((visibility("default")))
#define TRANSPORT_FAILED (-1)
/* A bus function cannot report an error, and the driver would poll a dead port until its timeouts expire. The
 * driver holds no resources, so a failed request jumps back here. */
#define CATCH_TRANSPORT_FAILURE(self) \
    if (setjmp((self)->failure_target)) return TRANSPORT_FAILED

#define RESULT_COLUMNS (relm_DETECTS_ANOMALIES ? 2 : relm_TARGET_WORDS)
#define REGRESSES (!relm_DETECTS_ANOMALIES && !relm_CLASSIFIES)
/* The rows that share the register accesses of one training call. */
#define PACKET_ROWS (relm_ONLINE ? 1 : 1024)

/* _requests.py mirrors these two types. */
typedef enum { REQUEST_READ, REQUEST_WRITE, REQUEST_SEND, REQUEST_RECEIVE } request_kind;
typedef struct {
    uint32_t kind, address, value, word_count;
    const void *words;
    uint32_t is_done;
} bus_request;
typedef void request_handler(bus_request *request);

typedef struct {
    relm_core core;
    relm_scaling scaling;
    request_handler *handler;
    jmp_buf failure_target;
    int16_t words[PACKET_ROWS * relm_SAMPLE_WORDS];
} binding;

static uint32_t run_request(binding *self, bus_request request) {
    self->handler(&request);
    if (!request.is_done) longjmp(self->failure_target, 1);
    return request.value;
}

static uint32_t request_read(void *self, uint32_t address) {
    return run_request(self, (bus_request){.kind = REQUEST_READ, .address = address});
}

static void request_write(void *self, uint32_t address, uint32_t value) {
    run_request(self, (bus_request){.kind = REQUEST_WRITE, .address = address, .value = value});
}

static int request_send(void *self, const int16_t *words, size_t count) {
    run_request(self, (bus_request){.kind = REQUEST_SEND, .words = words, .word_count = (uint32_t)count});
    return 0;
}

static int request_receive(void *self, int32_t *words, size_t count) {
    run_request(self, (bus_request){.kind = REQUEST_RECEIVE, .words = words, .word_count = (uint32_t)count});
    return 0;
}

EXPORT const uint32_t source_crc = SOURCE_CRC;

EXPORT const char *get_error_name(unsigned error) {
#define NAME(name, text) #name,
    static const char *const names[] = {relm_ERRORS(NAME)};
    return names[error];
}

EXPORT const char *get_error_text(unsigned error) {
    return relm_error_text((relm_error)error);
}

EXPORT size_t get_checkpoint_capacity(void) {
    return relm_CHECKPOINT_BYTES(relm_SUMS | relm_WEIGHTS);
}

EXPORT binding *create_binding(void) {
    binding *self = calloc(1, sizeof *self);
#if relm_HAS_DATA
    if (self) self->scaling = relm_data_scaling;
#endif
    /* Targets are checked before there is a connection. */
    if (self) self->core.scaling = &self->scaling;
    return self;
}

EXPORT void destroy_binding(binding *self) {
    free(self);
}

/* `inputs` holds a mean and a deviation for each input, and `targets` a mean and an extent for each target. */
EXPORT void set_scaling(binding *self, const double *inputs, const double *targets, const char *const *labels) {
    (void)targets, (void)labels;
    for (size_t index = 0; index != relm_ROW_INPUTS; index++, inputs += 2) {
#if relm_RAW_INPUTS
        /* The raw word spans 8 deviations on each side, so that it is the core that clips. */
        self->scaling.inputs[index] = relm_target_line(inputs[0], 8 * inputs[1]);
        self->scaling.table[index] = relm_raw_entry(relm_input_line(0, INT16_MAX / 8.0));
#else
        self->scaling.inputs[index] = relm_input_line(inputs[0], inputs[1]);
#endif
    }
#if relm_CLASSIFIES
    memcpy(self->scaling.labels, labels, sizeof self->scaling.labels);
#elif REGRESSES
    for (size_t index = 0; index < relm_OUTPUTS; index++, targets += 2)
        self->scaling.targets[index] = relm_target_line(targets[0], targets[1]);
#endif
}

/* Exactly one of `bus`, `base` and `handler` is not NULL. */
EXPORT int connect_core(binding *self, const relm_bus *bus, void *base, request_handler *handler) {
    const relm_bus mapped_bus = relm_MAPPED_BUS(base);
    const relm_bus python_bus = {self, request_read, request_write, request_send, request_receive};
    self->handler = handler;
    CATCH_TRANSPORT_FAILURE(self);
    return relm_init(&self->core, bus ? bus : base ? &mapped_bus : &python_bus, &self->scaling);
}

EXPORT int set_ridge(binding *self, double ridge) {
    CATCH_TRANSPORT_FAILURE(self);
    return relm_set_ridge(&self->core, ridge);
}

EXPORT int set_tolerance(binding *self, double tolerance) {
    CATCH_TRANSPORT_FAILURE(self);
    return relm_set_tolerance(&self->core, tolerance);
}

EXPORT int set_iteration_limit(binding *self, double iteration_count) {
    CATCH_TRANSPORT_FAILURE(self);
    if (!(iteration_count >= 0 && iteration_count <= UINT32_MAX) || iteration_count != (uint32_t)iteration_count)
        return relm_ERROR_ARGUMENT;
    return relm_set_iteration_limit(&self->core, (uint32_t)iteration_count);
}

#if relm_DETECTS_ANOMALIES
#define SCORE_UNIT ((double)(INT32_C(1) << relm_SCORE_FRACTION))

/* Also ends a calibration, which would replace the threshold. */
EXPORT int set_threshold(binding *self, double threshold) {
    CATCH_TRANSPORT_FAILURE(self);
    if (!(threshold >= 0 && threshold * SCORE_UNIT <= relm_NO_THRESHOLD)) return relm_ERROR_ARGUMENT;
    relm_write(&self->core, relm_REGISTER_CALIBRATION, 0);
    relm_write(&self->core, relm_REGISTER_THRESHOLD, (uint32_t)(threshold * SCORE_UNIT + 0.5));
    return relm_OK;
}

EXPORT int read_threshold(binding *self, double *threshold) {
    CATCH_TRANSPORT_FAILURE(self);
    *threshold = relm_read(&self->core, relm_REGISTER_THRESHOLD) / SCORE_UNIT;
    return relm_OK;
}
#endif

EXPORT int count_free_samples(binding *self, size_t *sample_count) {
    CATCH_TRANSPORT_FAILURE(self);
    *sample_count = relm_MAX_SAMPLES - relm_read(&self->core, relm_REGISTER_SAMPLES);
    return relm_OK;
}

EXPORT size_t get_clip_count(const binding *self) {
    return relm_get_clip_count(&self->core);
}

EXPORT int clear_sums(binding *self) {
    CATCH_TRANSPORT_FAILURE(self);
    return relm_clear(&self->core);
}

EXPORT int forget_sums(binding *self, unsigned shift) {
    CATCH_TRANSPORT_FAILURE(self);
    return relm_forget(&self->core, shift);
}

EXPORT int solve_weights(binding *self, size_t *iteration_count) {
    CATCH_TRANSPORT_FAILURE(self);
    TRY(relm_solve(&self->core));
    *iteration_count = relm_read(&self->core, relm_REGISTER_ITERATIONS);
    return relm_OK;
}

#if relm_HAS_WINDOW
EXPORT int restart_window(binding *self) {
    CATCH_TRANSPORT_FAILURE(self);
    return relm_restart(&self->core);
}
#endif

static relm_error scale_targets(const relm_core *core, const double *targets, int16_t *words) {
#if REGRESSES
    return relm_scale_targets(core, targets, words);
#else
    (void)core;
    if (relm_CLASSIFIES) *words = (int16_t)*targets;
    return relm_OK;
#endif
}

/* After an error, `row` is the index of the row that caused it. */
EXPORT int check_targets(binding *self, const double *targets, size_t row_count, size_t *row) {
    for (*row = 0; *row < row_count; ++*row)
        TRY(scale_targets(&self->core, targets + *row * relm_TARGET_WORDS, self->words));
    return relm_OK;
}

/* No row overtakes an online core's update, so the results do not depend on the speed of the transport. */
static relm_error finish_update(relm_core *core) {
#if relm_ONLINE
    return relm_finish_update(core);
#else
    (void)core;
    return relm_OK;
#endif
}

static relm_error train_packet(binding *self, const double *inputs, const double *targets, size_t row_count) {
    for (size_t row = 0; row < row_count; row++) {
        int16_t *words = self->words + row * relm_SAMPLE_WORDS;
        TRY(relm_scale_inputs(&self->core, inputs + row * relm_ROW_INPUTS, words));
        TRY(scale_targets(&self->core, targets + row * relm_TARGET_WORDS, words + relm_ROW_INPUTS));
    }
    TRY(relm_train_words(&self->core, self->words, row_count));
    return finish_update(&self->core);
}

EXPORT int train_rows(binding *self, const double *inputs, const double *targets, size_t row_count) {
    CATCH_TRANSPORT_FAILURE(self);
    for (size_t row = 0; row < row_count; row += PACKET_ROWS) {
        const size_t packet_rows = row_count - row < PACKET_ROWS ? row_count - row : PACKET_ROWS;
        TRY(train_packet(self, inputs + row * relm_ROW_INPUTS, targets + row * relm_TARGET_WORDS, packet_rows));
    }
    return relm_OK;
}

static relm_error run_prediction(relm_core *core, const double *inputs, const relm_output *known, int learns,
                                 relm_output *output) {
    (void)known, (void)learns;
#if relm_ONLINE && relm_DETECTS_ANOMALIES
    if (learns) return relm_step(core, inputs, output);
#elif relm_ONLINE
    if (learns) return relm_step(core, inputs, known, output);
#endif
#if relm_TARGET_LAGS
    return relm_predict_row(core, inputs, known, output);
#else
    return relm_predict(core, inputs, output);
#endif
}

static relm_error predict_row(relm_core *core, const double *inputs, const double *targets, int learns,
                              double *results) {
#if relm_DETECTS_ANOMALIES
    relm_anomaly anomaly = {0, 0};
    const relm_error error = run_prediction(core, inputs, NULL, learns, &anomaly);
    (void)targets;
    results[0] = anomaly.score;
    results[1] = anomaly.is_flagged;
#elif relm_CLASSIFIES
    unsigned known = (unsigned)*targets, label = 0;
    const relm_error error = run_prediction(core, inputs, &known, learns, &label);
    results[0] = label;
#else
    const relm_error error = run_prediction(core, inputs, targets, learns, results);
#endif
    if (error == relm_ERROR_NO_SAMPLE)
        for (size_t column = 0; column < RESULT_COLUMNS; column++) results[column] = NAN;
    else if (error != relm_ERROR_CLIPPED) TRY(error);
    return learns ? finish_update(core) : relm_OK;
}

/* With `learns`, an online core learns each row after its prediction. `row` is as in check_targets. */
EXPORT int predict_rows(binding *self, const double *inputs, const double *targets, size_t row_count, int learns,
                        double *results, size_t *row) {
    CATCH_TRANSPORT_FAILURE(self);
    for (*row = 0; *row < row_count; ++*row)
        TRY(predict_row(&self->core, inputs + *row * relm_ROW_INPUTS, targets + *row * relm_TARGET_WORDS, learns,
                        results + *row * RESULT_COLUMNS));
    return relm_OK;
}

EXPORT int save_checkpoint(binding *self, uint8_t *checkpoint, size_t *size) {
    CATCH_TRANSPORT_FAILURE(self);
    return relm_save(&self->core, relm_SUMS | relm_WEIGHTS, checkpoint, get_checkpoint_capacity(), size);
}

/* Sums that the checkpoint lacks are cleared, since they may be of other data. */
EXPORT int restore_checkpoint(binding *self, const uint8_t *checkpoint, size_t size, size_t *has_weights) {
    static const uint8_t zero[4];
    CATCH_TRANSPORT_FAILURE(self);
    TRY(relm_restore(&self->core, relm_SUMS | relm_WEIGHTS, checkpoint, size));
    *has_weights = memcmp(checkpoint + relm_CHECKPOINT_WEIGHT_WORDS_AT, zero, sizeof zero) != 0;
    return memcmp(checkpoint + relm_CHECKPOINT_SUM_WORDS_AT, zero, sizeof zero) ? relm_OK : relm_clear(&self->core);
}

EXPORT int merge_checkpoint(binding *self, const uint8_t *checkpoint, size_t size) {
    CATCH_TRANSPORT_FAILURE(self);
    return relm_merge(&self->core, 0, checkpoint, size);
}
