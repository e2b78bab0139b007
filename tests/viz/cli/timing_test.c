#include "tests/viz/cli/drive.h"

TestSuite(cycle_counts, .init = sandbox_open_with_network, .fini = sandbox_close);

static const cJSON *report_in(const char *memory_mode) {
    return parse_json(succeed("npusim run net_vela.tflite --timing-only --config Arm/vela.ini --json - "
                              "--system-config Ethos_U55_High_End_Embedded --memory-mode %s",
                              memory_mode)
                          .out);
}

// Two flows have reported different cycles for one network, with nothing to say which memory each had assumed.
Test(cycle_counts, repeat_exactly_and_state_their_memory) {
    succeed("npusim compile net.json --accelerator-config ethos-u55-128 --output-dir .");
    const cJSON *flash = report_in("Shared_Sram"), *sram = report_in("Sram_Only");
    cr_assert_lt(number_at(sram, "cycles"), number_at(flash, "cycles"));
    cr_assert(cJSON_Compare(json_at(flash, "counters"), json_at(report_in("Shared_Sram"), "counters"), true));
    cr_assert(cJSON_Compare(json_at(sram, "counters"), json_at(report_in("Sram_Only"), "counters"), true));
    cr_assert_str_eq(text_at(flash, "platform"), "Ethos_U55_High_End_Embedded");
    cr_assert_str_eq(text_at(flash, "memory_mode"), "Shared_Sram");
    cr_assert_str_eq(text_at(sram, "memory_mode"), "Sram_Only");
}
