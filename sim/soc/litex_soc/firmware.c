/* Makes each of the two cores of build.py raise its interrupt, if its driver works through the SoC's bus. */
#include "None_driver.h"
#include "lambda_driver.h"

#define INTERRUPT_ENABLE(csr_page) (*(volatile uint32_t *)(0x82000008 + 0x800 * (csr_page)))

#define RUN_CORE(name, base, csr_page) \
    do { \
        static const name##_bus bus = name##_MAPPED_BUS(base); \
        const int16_t sample[name##_SAMPLE_WORDS] = {0}; \
        name##_core core; \
        if (name##_init(&core, &bus, NULL) != name##_OK || name##_train_words(&core, sample, 1) != name##_OK || \
            name##_read(&core, name##_REGISTER_SAMPLES) != 1) \
            break; \
        INTERRUPT_ENABLE(csr_page) = 1; \
        name##_write(&core, name##_REGISTER_IRQ_ENABLE, name##_EVENT_DONE); \
        name##_write(&core, name##_REGISTER_COMMAND, name##_COMMAND_TRAIN); \
    } while (0)

__asm__(".section .init, \"ax\"; li sp, 0x01000400; j run_cores; .text");

void run_cores(void) {
    RUN_CORE(lambda, 0x80001000, 4);
    RUN_CORE(None, 0x80000000, 5);
    for (;;) {}
}
