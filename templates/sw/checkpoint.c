/* Checkpoints of the sums and weights. README.md gives their format. */
#include "relm_private.h"

#define CROSS_WORDS (relm_DETECTS_ANOMALIES ? 0 : relm_WEIGHT_WORDS)
#define GRAM_WORDS ((uint32_t)relm_SUM_WORDS - CROSS_WORDS)
/* An anomaly core's threshold follows its weights. */
#define STORED_WEIGHT_WORDS ((uint32_t)relm_WEIGHT_WORDS + relm_DETECTS_ANOMALIES)
/* The byte offset of a word. It fits size_t once the checkpoint's length has been checked. */
#define OFFSET(index) ((size_t)(UINT32_C(8) * (index)))

/* A checkpoint that has passed every check. A part that it lacks is NULL. */
typedef struct {
    uint32_t samples;
    const uint8_t *sums, *weights;
} checkpoint_view;

static uint64_t load_le(const uint8_t *bytes, unsigned count) {
    uint64_t value = 0;
    while (count-- > 0) value = value << 8 | bytes[count];
    return value;
}

static void store_le(uint8_t *bytes, unsigned count, uint64_t value) {
    for (; count > 0; count--, value >>= 8) *bytes++ = (uint8_t)value;
}

#define CRC_BIT(sum) ((sum) >> 1 ^ ((sum) & 1 ? UINT32_C(0xedb88320) : 0))
#define CRC_NIBBLE(sum) CRC_BIT(CRC_BIT(CRC_BIT(CRC_BIT(sum))))
#define CRC_FOUR(n) CRC_NIBBLE(n), CRC_NIBBLE(n + 1), CRC_NIBBLE(n + 2), CRC_NIBBLE(n + 3)

/* Continues the CRC-32 of zip and Ethernet, which starts from 0. Four bits at a time keep its table small. */
static uint32_t update_crc(uint32_t sum, const uint8_t *bytes, size_t count) {
    static const uint32_t table[16] = {CRC_FOUR(0u), CRC_FOUR(4u), CRC_FOUR(8u), CRC_FOUR(12u)};
    sum = ~sum;
    for (; count > 0; count--) {
        sum ^= *bytes++;
        sum = sum >> 4 ^ table[sum & 15];
        sum = sum >> 4 ^ table[sum & 15];
    }
    return ~sum;
}

static inline uint32_t update_crc_integer(uint32_t sum, unsigned count, uint64_t value) {
    uint8_t bytes[8];
    store_le(bytes, count, value);
    return update_crc(sum, bytes, count);
}

#if relm_HAS_DOUBLE
static uint32_t update_crc_lines(uint32_t sum, const relm_line *lines, size_t count) {
    for (; count > 0; count--, lines++) {
        const union {
            double value;
            uint64_t bits;
        } offset = {lines->offset}, gain = {lines->gain};
        sum = update_crc_integer(update_crc_integer(sum, 8, offset.bits), 8, gain.bits);
    }
    return sum;
}
#endif

/* The CRC-32 of the scaling, the labels and the raw inputs' table. */
static uint32_t compute_fingerprint(const relm_core *core) {
    const relm_scaling *scaling = core->scaling;
    uint32_t sum = 0;
    if (scaling) {
#if relm_HAS_DOUBLE
        sum = update_crc_lines(sum, scaling->inputs, relm_ROW_INPUTS);
#else
        sum = scaling->lines_crc;
#endif
#if relm_CLASSIFIES
        for (size_t index = 0; index < relm_OUTPUTS; index++) {
            for (const char *text = scaling->labels[index]; text && *text; text++)
                sum = update_crc_integer(sum, 1, (uint8_t)*text);
            sum = update_crc_integer(sum, 1, 0);
        }
#elif relm_HAS_DOUBLE && relm_TARGET_WORDS
        sum = update_crc_lines(sum, scaling->targets, relm_OUTPUTS);
#endif
    }
#if relm_RAW_INPUTS
    for (size_t index = 0; index < relm_INPUTS; index++) sum = update_crc_integer(sum, 4, core->table[index]);
#endif
    return sum;
}

/* Whether each signed word lies from -below to above. */
static int are_in_range(const uint8_t *words, uint32_t count, uint64_t below, uint64_t above) {
    for (; count > 0; count--, words += 8)
        if (load_le(words, 8) + below > below + above) return 0;
    return 1;
}

/* Sums that so many samples can give never overflow the core's words. */
static int are_sums_valid(const uint8_t *sums, uint64_t samples) {
    const uint64_t gram = samples << relm_GRAM_FRACTION;
    const uint64_t cross = samples << relm_CROSS_FRACTION;
#if relm_FEATURES % 2 == 0
    const uint8_t *last = sums + OFFSET(GRAM_WORDS - relm_FEATURES);
    for (size_t index = 0; index < relm_FEATURES / 2; index++)
        if (load_le(last + 8 * index, 8) != load_le(last + 8 * (index + relm_FEATURES / 2), 8)) return 0;
#endif
    return are_in_range(sums, relm_FEATURES, 0, gram) && are_in_range(sums, GRAM_WORDS, gram, gram) &&
           are_in_range(sums + OFFSET(GRAM_WORDS), CROSS_WORDS, cross, cross);
}

static relm_error parse_checkpoint(const relm_core *core, unsigned parts, const uint8_t *bytes, size_t size,
                                   checkpoint_view *view) {
    const uint64_t weight_limit = UINT64_C(1) << (relm_WEIGHT_BITS - 1);
    uint64_t sums, weights, end;
    if (size < relm_CHECKPOINT_WORDS_AT || load_le(bytes + relm_CHECKPOINT_MAGIC_AT, 4) != relm_CHECKPOINT_MAGIC)
        return relm_ERROR_DAMAGED;
    if (load_le(bytes + relm_CHECKPOINT_VERSION_AT, 4) != relm_CHECKPOINT_VERSION) return relm_ERROR_VERSION;
    sums = load_le(bytes + relm_CHECKPOINT_SUM_WORDS_AT, 4);
    weights = load_le(bytes + relm_CHECKPOINT_WEIGHT_WORDS_AT, 4);
    end = relm_CHECKPOINT_WORDS_AT + 8 * (sums + weights);
    if (end + 4 > size || load_le(bytes + end, 4) != update_crc(0, bytes, (size_t)end)) return relm_ERROR_DAMAGED;
    if (load_le(bytes + relm_CHECKPOINT_HASH_AT, 4) != relm_EXPECTED_HASH ||
        (sums != 0 && sums != relm_SUM_WORDS) || (weights != 0 && weights != STORED_WEIGHT_WORDS))
        return relm_ERROR_OTHER_DESIGN;
    if (!(parts & relm_ANY_SCALING) && load_le(bytes + relm_CHECKPOINT_SCALING_AT, 4) != compute_fingerprint(core))
        return relm_ERROR_OTHER_SCALING;

    view->samples = (uint32_t)load_le(bytes + relm_CHECKPOINT_SAMPLES_AT, 4);
    view->sums = sums && parts & relm_SUMS ? bytes + relm_CHECKPOINT_WORDS_AT : NULL;
    view->weights = weights && parts & relm_WEIGHTS ? bytes + (end - 8 * weights) : NULL;
    if (!view->sums && !view->weights) return relm_ERROR_MISSING;
    if (view->sums && view->samples > relm_MAX_SAMPLES) return relm_ERROR_FULL;
    if (view->sums && !are_sums_valid(view->sums, view->samples)) return relm_ERROR_DAMAGED;
    if (view->weights && !are_in_range(view->weights, relm_WEIGHT_WORDS, weight_limit, weight_limit - 1))
        return relm_ERROR_DAMAGED;
    return relm_OK;
}

static relm_error read_words(relm_core *core, uint8_t *words, uint32_t count) {
    for (; count > 0; count--, words += 8) {
        uint64_t word;
        TRY(relm_read_word(core, &word));
        store_le(words, 8, word);
    }
    return relm_end_command(core);
}

static relm_error write_words(relm_core *core, uint32_t command, uint32_t samples, const uint8_t *words,
                              uint32_t count) {
    TRY(relm_begin_transfer(core, command, samples));
    for (; count > 0; count--, words += 8) TRY(relm_write_word(core, load_le(words, 8)));
    return relm_end_command(core);
}

#if relm_DETECTS_ANOMALIES
static uint32_t read_threshold(const relm_core *core) {
    const int is_calibrating = relm_read(core, relm_REGISTER_CALIBRATION) != 0;
    return is_calibrating ? relm_NO_THRESHOLD : relm_read(core, relm_REGISTER_THRESHOLD);
}

/* A stored threshold ends the warm-up. */
static void write_threshold(const relm_core *core, uint32_t threshold) {
    if (threshold == relm_NO_THRESHOLD) return;
    relm_write(core, relm_REGISTER_WARM_UP, 0);
    relm_write(core, relm_REGISTER_CALIBRATION, 0);
    /* A calibration pass that is still running could overwrite it. */
    for (int cycle = 0; cycle < 4 * relm_CALIBRATION_RANK; cycle++) (void)relm_read(core, relm_REGISTER_STATUS);
    relm_write(core, relm_REGISTER_THRESHOLD, threshold);
}
#endif

static relm_error save_parts(relm_core *core, unsigned parts, uint8_t *checkpoint, size_t capacity, size_t *size) {
    uint32_t status, sums, weights, end, samples = 0;
    *size = 0;
    if (!(parts & (relm_SUMS | relm_WEIGHTS))) return relm_ERROR_ARGUMENT;
    TRY(relm_read_idle_status(core, &status));
    sums = parts & relm_SUMS ? relm_SUM_WORDS : 0;
    weights = parts & relm_WEIGHTS && status & relm_STATUS_WEIGHTS_VALID ? STORED_WEIGHT_WORDS : 0;
    end = relm_CHECKPOINT_WORDS_AT + 8 * (sums + weights);
    if (sums + weights == 0) return relm_ERROR_NO_WEIGHTS;
    if (capacity < end + 4) return relm_ERROR_ARGUMENT;

    if (sums) {
        TRY(relm_begin_transfer(core, relm_COMMAND_READ_SUMS, 0));
        /* No sample joins the sums during the transfer, so the count is that of these sums. */
        samples = relm_read(core, relm_REGISTER_SAMPLES);
        TRY(read_words(core, checkpoint + relm_CHECKPOINT_WORDS_AT, sums));
    }
    if (weights) {
        TRY(relm_begin_transfer(core, relm_COMMAND_READ_WEIGHTS, 0));
        TRY(read_words(core, checkpoint + (end - 8 * weights), relm_WEIGHT_WORDS));
#if relm_DETECTS_ANOMALIES
        store_le(checkpoint + (end - 8), 8, read_threshold(core));
#endif
    }
    store_le(checkpoint + relm_CHECKPOINT_MAGIC_AT, 4, relm_CHECKPOINT_MAGIC);
    store_le(checkpoint + relm_CHECKPOINT_VERSION_AT, 4, relm_CHECKPOINT_VERSION);
    store_le(checkpoint + relm_CHECKPOINT_HASH_AT, 4, relm_EXPECTED_HASH);
    store_le(checkpoint + relm_CHECKPOINT_SCALING_AT, 4, compute_fingerprint(core));
    store_le(checkpoint + relm_CHECKPOINT_SAMPLES_AT, 4, samples);
    store_le(checkpoint + relm_CHECKPOINT_SUM_WORDS_AT, 4, sums);
    store_le(checkpoint + relm_CHECKPOINT_WEIGHT_WORDS_AT, 4, weights);
    store_le(checkpoint + end, 4, update_crc(0, checkpoint, (size_t)end));
    *size = (size_t)(end + 4);
    return relm_OK;
}

relm_error relm_save(relm_core *core, unsigned parts, uint8_t *checkpoint, size_t capacity, size_t *size) {
    relm_pause_updates(core);
    return relm_resume_updates(core, save_parts(core, parts, checkpoint, capacity, size));
}

static relm_error restore_parts(relm_core *core, const checkpoint_view *view) {
    if (view->sums) {
        TRY(relm_clear(core));
        TRY(write_words(core, relm_COMMAND_MERGE_SUMS, view->samples, view->sums, relm_SUM_WORDS));
    }
    if (!view->weights) return relm_OK;
    TRY(write_words(core, relm_COMMAND_WRITE_WEIGHTS, 0, view->weights, relm_WEIGHT_WORDS));
#if relm_DETECTS_ANOMALIES
    write_threshold(core, (uint32_t)load_le(view->weights + OFFSET(relm_WEIGHT_WORDS), 4));
#endif
    return relm_OK;
}

relm_error relm_restore(relm_core *core, unsigned parts, const uint8_t *checkpoint, size_t size) {
    checkpoint_view view;
    TRY(parse_checkpoint(core, parts, checkpoint, size, &view));
    relm_pause_updates(core);
    return relm_resume_updates(core, restore_parts(core, &view));
}

relm_error relm_merge(relm_core *core, unsigned options, const uint8_t *checkpoint, size_t size) {
    checkpoint_view view;
    TRY(parse_checkpoint(core, relm_SUMS | (options & relm_ANY_SCALING), checkpoint, size, &view));
    return write_words(core, relm_COMMAND_MERGE_SUMS, view.samples, view.sums, relm_SUM_WORDS);
}
