/* Internal declarations of the driver. Firmware does not include this file. */
#ifndef relm_PRIVATE_H
#define relm_PRIVATE_H

#include "relm_driver.h"

#define TRY(call) \
    do { \
        relm_error failure = (call); \
        if (failure != relm_OK) return failure; \
    } while (0)

/* The value of a read that no device answers. No register that the driver polls can hold it. */
#define ALL_ONES UINT32_C(0xffffffff)

#define DROP_EVENTS (relm_EVENT_FRAMING | relm_EVENT_BAD_LABEL | relm_EVENT_SUMS_FULL | relm_EVENT_REFUSED)
#define RESULT_EVENTS (relm_EVENT_RESULT | relm_EVENT_SATURATED)

#if relm_HAS_WINDOW
#define WINDOW_EVENTS relm_EVENT_NO_SAMPLE
#else
#define WINDOW_EVENTS 0u
#endif

/* Between these two, no update of an online core starts. Resuming returns `error`. */
void relm_pause_updates(relm_core *core);
relm_error relm_resume_updates(relm_core *core, relm_error error);

/* Also sets `registers`, so that the fast path tests only that. */
void relm_set_needs_abort(relm_core *core, int needs_abort);
/* After an error, leaves the core ready for the next call if it still responds. Returns `error`. */
relm_error relm_abort_on_error(relm_core *core, relm_error error);
/* Waits until `flag` is set in STATUS, and aborts on a timeout. */
relm_error relm_wait_for_status(relm_core *core, uint32_t flag);
/* Reads and clears the events in `mask`, and returns the corresponding error. */
relm_error relm_take_events(relm_core *core, uint32_t mask);
/* Writes a command, and waits for its end. */
relm_error relm_run_command(relm_core *core, uint32_t command);
/* Reads the status register, and fails if the core is busy. */
relm_error relm_read_idle_status(const relm_core *core, uint32_t *status);

/* The word functions. `host_clipped` is nonzero if scaling on the processor has saturated an input. */
relm_error relm_run_training(relm_core *core, const int16_t *words, size_t sample_count, int host_clipped);
/* Sends a row of `word_count` words in `mode`, which is the command PREDICT or, online, TRAIN, and takes its result. */
relm_error relm_run_prediction(relm_core *core, uint32_t mode, const int16_t *words, size_t word_count, int32_t *result,
                               int host_clipped);
/* Sends a row that is not learned. */
relm_error relm_predict_only(relm_core *core, const int16_t *words, size_t word_count, int32_t *result,
                             int host_clipped);
void relm_count_clipping(relm_core *core);

/* A transfer: begin it, read or write each word, and end the command. `sample_count` is for a merge. */
relm_error relm_begin_transfer(relm_core *core, uint32_t command, uint32_t sample_count);
relm_error relm_read_word(relm_core *core, uint64_t *word);
relm_error relm_write_word(relm_core *core, uint64_t word);
relm_error relm_end_command(relm_core *core);

#endif
