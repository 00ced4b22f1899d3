/* The driver: C99, with no allocation, no library calls but memcpy, and a timeout on every wait.
 * A timeout counts reads of the bus, so it needs no clock.
 *
 * Every name starts with the core's name as it was spelled, so that no two cores share one.
 * Calls on one core must not overlap. */
#ifndef relm_DRIVER_H
#define relm_DRIVER_H

#include <float.h>
#include <stddef.h>
#include <stdint.h>

#include "relm_registers.h"

/* Scaling on the processor needs a 64-bit double. Without one, only the word functions take samples. */
#ifndef relm_HAS_DOUBLE
#define relm_HAS_DOUBLE (DBL_MANT_DIG == 53)
#endif

/* A row of a series may have no input but its target, and C has no empty arrays. */
#define relm_ROW_INPUT_SLOTS (relm_ROW_INPUTS + (relm_ROW_INPUTS == 0))

#ifdef __cplusplus
extern "C" {
#endif

#define relm_ERRORS(X) \
    X(OK, "no error") \
    X(ERROR_ARGUMENT, "an argument is out of range, or not a finite number") \
    X(ERROR_TIMEOUT, "the core or a stream did not answer in time") \
    X(ERROR_NO_CORE, "no core with this register map is at the address") \
    X(ERROR_OTHER_DESIGN, "the core or the checkpoint is of another design") \
    X(ERROR_BUSY, "a command is still running") \
    X(ERROR_REFUSED, "the core refused a command or dropped a sample") \
    X(ERROR_NO_SCALING, "the core was made without data, and no scaling was given") \
    X(ERROR_NO_WEIGHTS, "the core holds no weights: solve, or restore a checkpoint") \
    X(ERROR_NO_SAMPLES, "the sums hold no samples") \
    X(ERROR_FULL, "the sums cannot hold so many samples: forget or clear") \
    X(ERROR_ITERATION_LIMIT, "the solve did not converge within the iteration limit") \
    X(ERROR_OVERFLOW, "the solver overflowed: raise the ridge") \
    X(ERROR_PRECISION, "the ridge, the tolerance or the targets are too small") \
    X(ERROR_ABORTED, "the solve was aborted") \
    X(ERROR_SATURATED, "a predicted value was beyond its word") \
    X(ERROR_DAMAGED, "the checkpoint is cut short or damaged, or is no checkpoint") \
    X(ERROR_VERSION, "the checkpoint has a format that this driver does not know") \
    X(ERROR_OTHER_SCALING, "the checkpoint was made with another scaling or other labels") \
    X(ERROR_MISSING, "the checkpoint holds none of the parts that were asked for") \
    X(ERROR_CLIPPED, "an input was out of range: the prediction is for its saturated value") \
    X(ERROR_TARGET_RANGE, "a target is outside the range of its scaling: the sample was not sent") \
    X(ERROR_NO_SAMPLE, "the row joined the window, and ends no sample: there is no result")

#define relm_ERROR_NAME(name, text) relm_##name,
typedef enum { relm_ERRORS(relm_ERROR_NAME) relm_ERROR_COUNT } relm_error;

const char *relm_error_text(relm_error error);

/* How the driver reaches the core. Addresses are byte offsets from the core's base. */
typedef struct {
    void *context;
    uint32_t (*read)(void *context, uint32_t address);
    /* The write must reach the core before any later access does, as it will in device memory. */
    void (*write)(void *context, uint32_t address, uint32_t value);
    /* Optional. Sends one packet on the sample stream, with TLAST on its last word. Returns 0 once the
     * core has taken that word. Otherwise it stops the stream and returns any other value. */
    int (*send)(void *context, const int16_t *words, size_t count);
    /* Optional. Takes one packet from the result stream, and returns as `send` does. The sink may
     * prefetch and keep words: the driver calls this again until it has discarded every stale packet.
     * For both functions `words` may be on the stack, and is aligned only for its type. README.md gives the
     * cache and alignment rules for DMA. */
    int (*receive)(void *context, int32_t *words, size_t count);
} relm_bus;

/* The initializer of a bus for a core that is mapped as device memory at `base`. The driver recognizes these two
 * functions, and accesses the registers without calling them where speed matters. */
#define relm_MAPPED_BUS(base) {(void *)(base), relm_read_mapped, relm_write_mapped, NULL, NULL}
uint32_t relm_read_mapped(void *base, uint32_t address);
void relm_write_mapped(void *base, uint32_t address, uint32_t value);

#if relm_HAS_DOUBLE
/* A value becomes the word (value - offset) * gain, rounded and saturated. */
typedef struct {
    double offset, gain;
} relm_line;
#endif

/* The mapping between the data's values and the core's words. */
typedef struct {
#if relm_HAS_DOUBLE
    relm_line inputs[relm_ROW_INPUT_SLOTS];
#else
    uint32_t lines_crc; /* the CRC-32 of the lines, with which a checkpoint's fingerprint starts */
#endif
#if relm_CLASSIFIES
    const char *labels[relm_OUTPUTS]; /* UTF-8, or NULL */
#elif relm_HAS_DOUBLE && relm_TARGET_WORDS
    relm_line targets[relm_OUTPUTS];
#endif
#if relm_RAW_INPUTS
    uint32_t table[relm_INPUTS]; /* what the core does to each word that it is sent */
#endif
} relm_scaling;

#if relm_HAS_DATA
/* The scaling from the data that the core was made for, and the inputs' names in their order. */
extern const relm_scaling relm_data_scaling;
extern const char *const relm_input_names[relm_ROW_INPUT_SLOTS];
#endif

/* One core. The fields are private to the driver. */
typedef struct {
    relm_bus bus;
    volatile uint32_t *registers; /* the base address of a mapped core that has no streams and needs no abort, or NULL */
    const relm_scaling *scaling;
    uint32_t clip_count;
    uint8_t clipped;     /* an input of the latest packet saturated */
    uint8_t needs_abort; /* a failed call may have left a partial sample or a result in the core */
#if relm_ONLINE
    uint8_t is_attached;      /* other logic drives the streams */
    uint32_t paused_interval; /* UPDATE_INTERVAL while a call has paused the updates, or 0 */
#endif
#if relm_RAW_INPUTS
    uint32_t table[relm_INPUTS];
#endif
} relm_core;

/* Checks the core's identity, stops what it is doing and writes the raw inputs' table. Sums, weights and
 * settings stay. `scaling` must outlive `core`. NULL stands for the data's scaling; in a core made
 * without data it leaves only the functions that take words. */
relm_error relm_init(relm_core *core, const relm_bus *bus, const relm_scaling *scaling);

#if relm_ONLINE
/* As relm_init, for a core whose streams other logic drives. It changes nothing in the core, and the functions
 * that send samples then return relm_ERROR_REFUSED. */
relm_error relm_attach(relm_core *core, const relm_bus *bus, const relm_scaling *scaling);
#endif

/* Training and prediction. Each call takes relm_ROW_INPUTS inputs. With a window that is one row, and a prediction
 * returns relm_ERROR_NO_SAMPLE unless the row ends a sample.
 *
 * An input that is out of range saturates. Training then uses the saturated value,
 * and returns relm_OK. A prediction writes its result for that value, and returns relm_ERROR_CLIPPED. */

/* The number of calls since relm_init in which an input saturated, in the driver or in the core. */
uint32_t relm_get_clip_count(const relm_core *core);

#if relm_CLASSIFIES
/* The name of a class, or NULL if it has none. */
const char *relm_label(const relm_core *core, unsigned label);
#endif

/* In words, without floating point. */

/* Takes whole samples of relm_SAMPLE_WORDS words. If one is bad or they do not all fit, none is sent. */
relm_error relm_train_words(relm_core *core, const int16_t *words, size_t sample_count);
/* Writes relm_RESULT_WORDS words, also with relm_ERROR_SATURATED and relm_ERROR_CLIPPED. */
relm_error relm_predict_words(relm_core *core, const int16_t *inputs, int32_t *result);

#if relm_TARGET_LAGS
/* As relm_predict_words for a row of relm_SAMPLE_WORDS words. Its target is not learned, and is a lag of later rows. */
relm_error relm_predict_row_words(relm_core *core, const int16_t *words, int32_t *result);
#endif
#if relm_ONLINE
/* Predicts for a row of relm_SAMPLE_WORDS words, and then learns it. Until the first update the weights are zero. */
relm_error relm_step_words(relm_core *core, const int16_t *words, int32_t *result);
#endif
#if relm_HAS_WINDOW
/* Empties the window, so that the next row starts a new recording. */
relm_error relm_restart(relm_core *core);
#endif

#if relm_RAW_INPUTS
relm_error relm_set_raw_entry(relm_core *core, unsigned input, uint32_t entry);
#endif

/* In the data's own units. */

#if relm_HAS_DOUBLE

#if relm_DETECTS_ANOMALIES
typedef struct {
    double score;
    int is_flagged;
} relm_anomaly;
typedef relm_anomaly relm_output;
relm_error relm_train(relm_core *core, const double *inputs);
#elif relm_CLASSIFIES
typedef unsigned relm_output;
relm_error relm_train(relm_core *core, const double *inputs, unsigned label);
#else
typedef double relm_output;
/* Returns relm_ERROR_TARGET_RANGE, and sends nothing, if a target is beyond the range of its scale. */
relm_error relm_train(relm_core *core, const double *inputs, const double *targets);
#endif

/* Writes the label, the relm_OUTPUTS targets, or the score and its flag. */
relm_error relm_predict(relm_core *core, const double *inputs, relm_output *output);
#if relm_TARGET_LAGS
/* The same for a row whose label or targets are `known`. They are not learned, and are lags of later rows. */
relm_error relm_predict_row(relm_core *core, const double *inputs, const relm_output *known, relm_output *output);
#endif
#if relm_ONLINE && relm_DETECTS_ANOMALIES
/* Scores a row, and then learns it unless it is flagged. */
relm_error relm_step(relm_core *core, const double *inputs, relm_output *output);
#elif relm_ONLINE
/* Predicts for a row, and then learns it with its `known` label or targets. */
relm_error relm_step(relm_core *core, const double *inputs, const relm_output *known, relm_output *output);
#endif

/* The affine scale for an input with this mean and standard deviation. */
relm_line relm_input_line(double mean, double deviation);
/* The affine scale for a regression target that stays within `extent` of its mean. */
relm_line relm_target_line(double mean, double extent);
/* Writes the relm_ROW_INPUTS words that relm_train and relm_predict send. Counts clipping as training does. */
relm_error relm_scale_inputs(relm_core *core, const double *inputs, int16_t *words);

#if !relm_CLASSIFIES && !relm_DETECTS_ANOMALIES
/* Writes the relm_OUTPUTS words that follow them in training, or fails as relm_train does. */
relm_error relm_scale_targets(const relm_core *core, const double *targets, int16_t *words);
#endif

#if relm_RAW_INPUTS
/* The table entry nearest to an affine scale over raw words, such as relm_input_line gives. */
uint32_t relm_raw_entry(relm_line line);
#endif

#else

/* An undeclared identifier makes each call a compile error that names the cause. */
#define relm_train(...) relm_train_needs_a_64_bit_double
#define relm_predict(...) relm_predict_needs_a_64_bit_double
#define relm_predict_row(...) relm_predict_row_needs_a_64_bit_double
#define relm_step(...) relm_step_needs_a_64_bit_double
#define relm_input_line(...) relm_input_line_needs_a_64_bit_double
#define relm_target_line(...) relm_target_line_needs_a_64_bit_double
#define relm_scale_inputs(...) relm_scale_inputs_needs_a_64_bit_double
#define relm_scale_targets(...) relm_scale_targets_needs_a_64_bit_double
#define relm_raw_entry(...) relm_raw_entry_needs_a_64_bit_double

#endif

/* Solving. Unless a solve returns relm_OK, the earlier weights stay in use. */

relm_error relm_solve(relm_core *core);
/* Solves again after more samples, in the same cycles as relm_solve. */
relm_error relm_refine(relm_core *core);
/* Either of the two, without waiting. The DONE event marks the end. */
relm_error relm_solve_start(relm_core *core, int refine);
/* Waits for the last solve that was started, and returns its outcome. */
relm_error relm_solve_finish(relm_core *core);

relm_error relm_set_ridge(relm_core *core, double ridge);
relm_error relm_set_tolerance(relm_core *core, double tolerance);
relm_error relm_set_iteration_limit(relm_core *core, uint32_t iteration_count);

#if relm_ONLINE
/* Sets the samples from one update to the next, or 0 for no updates, and the shift of forgetting, or 0 for none. */
relm_error relm_set_updates(relm_core *core, uint32_t interval, unsigned forget_shift);
/* Waits for the end of the update that the rows so far have started, if any. */
relm_error relm_finish_update(relm_core *core);
#endif
#if relm_DETECTS_ANOMALIES
/* Takes the threshold from the next `sample_count` results, which must be of normal samples, and flags none of them.
 * The false alarm rate is then about relm_CALIBRATION_RANK / `sample_count`. */
relm_error relm_calibrate(relm_core *core, uint32_t sample_count);
#endif

/* Multiplies every sum by 1 - 2^-shift, for a shift from 1 to relm_MAX_FORGET_SHIFT. */
relm_error relm_forget(relm_core *core, unsigned shift);
/* Sets the sums to zero. The weights are unchanged. */
relm_error relm_clear(relm_core *core);
/* Stops a solve or a transfer, and discards a partial sample and any unread results. */
relm_error relm_abort(relm_core *core);

/* Registers. An interrupt handler should write 0 to IRQ_ENABLE, and leave EVENTS to the driver. */

uint32_t relm_read(const relm_core *core, uint32_t address);
void relm_write(const relm_core *core, uint32_t address, uint32_t value);

/* Checkpoints. */

enum {
    relm_SUMS = 1,
    relm_WEIGHTS = 2,
    /* Accepts a checkpoint with any scaling: for devices that are calibrated to agree. */
    relm_ANY_SCALING = 4
};

/* The maximum size of a checkpoint of these parts. A size that no object can have is a compile error. */
#if SIZE_MAX < UINT32_MAX
#define relm_CHECKPOINT_BYTES(parts) sizeof(uint8_t[relm_CHECKPOINT_BYTES_32(parts)])
#else
#define relm_CHECKPOINT_BYTES(parts) relm_CHECKPOINT_BYTES_32(parts)
#endif
#define relm_CHECKPOINT_BYTES_32(parts) \
    (relm_CHECKPOINT_WORDS_AT + 4 + INT32_C(8) * relm_SUM_WORDS * (((parts) & relm_SUMS) != 0) + \
     INT32_C(8) * (relm_WEIGHT_WORDS + relm_DETECTS_ANOMALIES) * (((parts) & relm_WEIGHTS) != 0))

/* Writes those of the parts that the core has, and sets `size`. The weights of an anomaly core include its
 * threshold. An online core goes on predicting and learning meanwhile, and only its updates wait. */
relm_error relm_save(relm_core *core, unsigned parts, uint8_t *checkpoint, size_t capacity, size_t *size);
/* Replaces those of the parts that the checkpoint has. All of it is checked before the core is modified.
 * Bytes after its end are ignored. */
relm_error relm_restore(relm_core *core, unsigned parts, const uint8_t *checkpoint, size_t size);
/* Adds a checkpoint's sums to the core's, after the same checks. `options` is 0 or relm_ANY_SCALING.
 * A merge that times out half way leaves the sums cleared. */
relm_error relm_merge(relm_core *core, unsigned options, const uint8_t *checkpoint, size_t size);

#ifdef __cplusplus
}
#endif

#endif
