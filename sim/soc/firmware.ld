/* The processor starts at address 0. The simulated RAM starts as zeros, so nothing clears .bss. */
SECTIONS {
    .text 0 : { KEEP(*(.init)) *(.text*) }
    .data : { *(.rodata* .srodata* .data* .sdata*) }
    .bss : { *(.sbss* .bss*) }
}
