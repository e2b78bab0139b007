/* Code in the ITCM. The NPU cannot reach that, so the arena is in SRAM and the model in DDR. */
ENTRY(reset)
SECTIONS {
    .text 0x00000000 : { KEEP(*(.vectors)) *(.text*) *(.ARM.exidx*) }
    .data 0x31000000 : { *(.data*) *(.bss*) }
    .rodata 0x70000000 : { *(.rodata*) }
}
