/* Code in the ITCM, the stack in the DTCM, and all that the NPU must reach in SRAM and DDR. */
ENTRY(reset)
SECTIONS {
    .text 0x00000000 : { KEEP(*(.vectors)) *(.text*) *(.ARM.exidx*) }
    .data 0x31000000 : { *(.data*) *(.bss*) }
    .rodata 0x70000000 : { *(.rodata*) }
}
