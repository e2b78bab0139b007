#include "common/ref/tflite/micro_signal.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>

// TFLite Micro gives each row a ring that holds its frame and its delay twice over, in int16.
Test(signal_kernels, a_delay_needs_a_ring_for_each_row) {
    static const char options[] =
        "[100,101,108,97,121,95,108,101,110,103,116,104,0,1,14,0,2,0,1,0,1,0,136,19,5,3,37,1]"; // {"delay_length":
                                                                                                // 5000}
    Arena arena = {0};
    Model model = test_model_printf(&arena,
                                    "{'inputs': [{'shape': [3, 100], 'type': 'int16'}], 'layers': ["
                                    "{'op': 'CUSTOM', 'custom_code': 'SignalDelay', 'custom_options': %s},"
                                    "{'op': 'CUSTOM', 'custom_code': 'Other', 'custom_options': %s}]}",
                                    options, options);
    const Graph *graph = model.graphs.items;
    int64_t rings = INT64_C(3) * 4 * (100 + 5000), bytes = signal_kernel_bytes(graph, &graph->operators.items[0]);
    cr_assert(bytes > rings && bytes < rings + 512);
    cr_assert_eq(signal_kernel_bytes(graph, &graph->operators.items[1]), 0);
    arena_free(&arena);
}
