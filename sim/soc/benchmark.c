/* Prints the processor's cycles for each operation through the driver and in plain C, and checks that both learn
 * the same. A count is the maximum over the calls, and includes the call and one read of the cycle counter. */
#include "pump_sim.h"
#include "runtime.h"
#include "software.h"

#define SAMPLE_COUNT 30
#define REQUIRE(condition) ((condition) ? (void)0 : (printf("FAIL: %s\n", #condition), exit(1)))

/* Runs `call` for each `index` below `count`, and `check` after each. Prints the most cycles over `divisor`. */
#define MEASURE(operation, method, count, divisor, call, check) \
    do { \
        uint32_t max_cycles = 0; \
        for (unsigned index = 0; index < (count); index++) { \
            const uint32_t start = read_cycle_counter(); \
            call; \
            const uint32_t cycles = read_cycle_counter() - start; \
            REQUIRE(check); \
            if (cycles > max_cycles) max_cycles = cycles; \
        } \
        printf("%s, %s: %u\n", operation, method, (unsigned)(max_cycles / (divisor))); \
    } while (0)

static pump_core core;
static int16_t samples[SAMPLE_COUNT][pump_SAMPLE_WORDS];

static uint32_t read_cycle_counter(void) {
    uint32_t cycles;
    __asm__ volatile("rdcycle %0" : "=r"(cycles) : : "memory");
    return cycles;
}

static uint32_t read_register(void *base, uint32_t address) {
    return ((volatile uint32_t *)base)[address / 4];
}

static void write_register(void *base, uint32_t address, uint32_t value) {
    ((volatile uint32_t *)base)[address / 4] = value;
}

/* Class c is a cluster on the axis of input c. */
static void generate_samples(void) {
    const int32_t unit = 1 << pump_INPUT_FRACTION;
    uint32_t random = 1;
    for (int index = 0; index < SAMPLE_COUNT; index++) {
        const int label = index % pump_OUTPUTS;
        for (int input = 0; input < pump_INPUTS; input++) {
            random = random * 1664525 + 1013904223;
            samples[index][input] = (int16_t)((input == label ? unit : -unit) + (int32_t)(random >> 16) % (unit / 2));
        }
        samples[index][pump_INPUTS] = (int16_t)label;
    }
}

static void measure_software(void) {
    unsigned label;
    MEASURE("train", "plain C", SAMPLE_COUNT, 1, train_in_software(samples[index]), 1);
    MEASURE("solve", "plain C", 1, 1, solve_in_software(), 1);
    MEASURE("predict", "plain C", SAMPLE_COUNT, 1, label = predict_in_software(samples[index]), label == index % pump_OUTPUTS);
}

static void check_sums(void) {
    static union {
        uint8_t bytes[4 + pump_CHECKPOINT_BYTES(pump_SUMS)];
        int64_t words[4 + pump_SUM_WORDS];
    } checkpoint;
    /* The offset aligns the words after the header. */
    const size_t offset = -pump_CHECKPOINT_WORDS_AT & 7;
    const int64_t *word = checkpoint.words + (offset + pump_CHECKPOINT_WORDS_AT) / 8;
    size_t size;
    REQUIRE(pump_save(&core, pump_SUMS, checkpoint.bytes + offset, sizeof checkpoint.bytes - offset, &size) == pump_OK);
    for (int diagonal = 0; diagonal <= pump_FEATURES / 2; diagonal++)
        for (int row = 0; row < pump_FEATURES; row++) {
            const int column = (row + diagonal) % pump_FEATURES;
            const int64_t expected = row < column ? gram[row][column] : gram[column][row];
            REQUIRE(*word++ == expected * (1 << (pump_GRAM_FRACTION - 2 * pump_FEATURE_FRACTION)));
        }
    for (int output = 0; output < pump_OUTPUTS; output++)
        for (int row = 0; row < pump_FEATURES; row++) REQUIRE(*word++ == cross[output][row] * (1 << pump_TARGET_FRACTION));
}

static void measure_driver(const char *method, const pump_bus *bus) {
    int32_t result[pump_RESULT_WORDS];
    pump_error error;
    REQUIRE(pump_init(&core, bus, NULL) == pump_OK && pump_clear(&core) == pump_OK);
    MEASURE("train in one call", method, 1, SAMPLE_COUNT, error = pump_train_words(&core, samples[0], SAMPLE_COUNT), !error);
    check_sums();
    REQUIRE(pump_clear(&core) == pump_OK);
    MEASURE("train", method, SAMPLE_COUNT, 1, error = pump_train_words(&core, samples[index], 1), !error);
    check_sums();
    MEASURE("solve", method, 1, 1, error = pump_solve(&core), !error);
    MEASURE("predict after training", method, 1, 1, error = pump_predict_words(&core, samples[0], result), !error);
    MEASURE("predict", method, SAMPLE_COUNT, 1, error = pump_predict_words(&core, samples[index], result),
            !error && result[pump_OUTPUTS] == samples[index][pump_INPUTS]);
    MEASURE("train after predicting", method, 1, 1, error = pump_train_words(&core, samples[0], 1), !error);
}

int main(void) {
    const pump_bus mapped = pump_sim_open(0), functions = {mapped.context, read_register, write_register, NULL, NULL};
    generate_samples();
    measure_software();
    measure_driver("mapped", &mapped);
    measure_driver("bus functions", &functions);
    return 0;
}
