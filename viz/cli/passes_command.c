#include "compiler/ir/switches.h"
#include "viz/cli/commands.h"
#include "viz/request/save.h"

static bool list_passes(Arena *arena, const Arguments *arguments, Error *error) {
    static const Column columns[] = {
        {"", "name", COLUMN_TEXT}, {"", "kind", COLUMN_TEXT}, {"", "description", COLUMN_TEXT}};
    Table table = TABLE(arena, columns);
    for (const SwitchInfo *pass = switches; pass < switches + SWITCH_COUNT; pass++) {
        table_text(&table, pass->name);
        table_text(&table, pass->is_lowering ? "lowering" : "optimisation");
        table_text(&table, pass->description);
    }
    table_print(arguments->results, &table);
    cJSON *report = report_create(arguments);
    json_add_table(report, "passes", &table);
    return save_json(arguments, report, error);
}

const Command passes_command = {
    .name = "passes",
    .bit = FOR_PASSES,
    .operands = "",
    .summary = "List the compiler's passes",
    .description = "Lists the passes that --disable can switch off, in the order they run. Without an optimisation, "
                   "only cycles and memory change. Without a lowering, its operators go to the CPU.",
    .examples = {{"", "One pass a line, name first"}},
    .run = list_passes,
};
