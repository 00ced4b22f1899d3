/* Restores and merges each length-prefixed checkpoint of the standard input, on a bus that is always ready.
 * Writes one byte for each: the error of the restore. */
#include <stdio.h>
#include <stdlib.h>

#include "head_driver.h"

static uint32_t read_register(void *context, uint32_t address) {
    (void)context;
    return address == head_REGISTER_EVENTS ? head_EVENT_DONE : head_STATUS_WORD_READY;
}

static void write_register(void *context, uint32_t address, uint32_t value) {
    (void)context, (void)address, (void)value;
}

int main(void) {
    head_core core = {.bus = {.read = read_register, .write = write_register}};
    uint32_t size;
    while (fread(&size, sizeof size, 1, stdin) == 1) {
        /* With no spare byte, the sanitizer detects any read past the end. */
        uint8_t *checkpoint = malloc(size);
        if (fread(checkpoint, 1, size, stdin) != size) abort();
        (void)head_merge(&core, head_ANY_SCALING, checkpoint, size);
        putchar(head_restore(&core, head_SUMS | head_WEIGHTS | head_ANY_SCALING, checkpoint, size));
        fflush(stdout);
        free(checkpoint);
    }
    return 0;
}
