#include "common/formats/escape.h"
#include "tests/support/support.h"
#include "viz/report/table_print.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static Arena arena;
static char *written;
static size_t written_size;
static FILE *stream;

static void set_up(void) {
    stream = open_memstream(&written, &written_size);
}

static void tear_down(void) {
    fclose(stream);
    free(written);
    arena_free(&arena);
}

// What has been written since the last call.
static const char *take(void) {
    fflush(stream);
    const char *text = arena_printf(&arena, "%.*s", (int)written_size, written);
    rewind(stream);
    return text;
}

#define assert_writes(call, expected)                             \
    do {                                                          \
        call;                                                     \
        const char *taken = take();                               \
        cr_assert_str_eq(taken, expected, "wrote \"%s\"", taken); \
    } while (0)

TestSuite(escape, .init = set_up, .fini = tear_down);

Test(escape, terminal_spells_out_control_codes_and_keeps_accents) {
    assert_writes(escape_terminal(stream, "\033[2J\r\n", false), "\\x1b[2J\\x0d\\x0a");
    assert_writes(escape_terminal(stream, "caf\xc3\xa9\n", true), "caf\xc3\xa9\n");
    // A C1 control, a stray byte, an overlong slash and a cut-off character.
    assert_writes(escape_terminal(stream, "\xc2\x9b\xff\xc0\xaf\xe2\x82", false),
                  "\\xc2\\x9b\\xff\\xc0\\xaf\\xe2\\x82");
    cr_assert_eq(terminal_width("caf\xc3\xa9\033"), 8);
}

Test(escape, columns_line_up_in_any_script) {
    static const Column columns[] = {{"Layer", NULL, COLUMN_TEXT}, {"Kind", NULL, COLUMN_TEXT}};
    Table table = {.arena = &arena, .columns = columns, .column_count = COUNT_OF(columns)};
    const char *const names[] = {"畳み込み", "cafe\u0301", "conv"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        table_text(&table, names[i]);
        table_text(&table, "x");
    }
    assert_writes(table_print(stream, &table), "Layer     Kind\n畳み込み  x\ncafe\u0301      x\nconv      x\n");
}

Test(escape, csv_defuses_formulas_and_quotes_separators) {
    assert_writes(escape_csv(stream, "conv/Relu"), "conv/Relu");
    assert_writes(escape_csv(stream, "a,\"b\""), "\"a,\"\"b\"\"\"");
    assert_writes(escape_csv(stream, "a;=1+1"), "\"a;=1+1\"");
    assert_writes(escape_csv(stream, " =SUM(A1)"), "\"' =SUM(A1)\"");
    assert_writes(escape_csv(stream, "\t@x\n"), "\\x09@x\\x0a");
}

Test(escape, markup_c_and_shell) {
    assert_writes(escape_markup(stream, "<b a='1'>&\"\001"), "&#60;b a=&#39;1&#39;&#62;&#38;&#34;\\x01");
    assert_writes(escape_c_string(stream, "*/\"?\\\n\xff"), "\"\\052/\\042\\077\\134\\012\\377\"");
    assert_writes(escape_shell(stream, "--a=b,c/d.e"), "--a=b,c/d.e");
    assert_writes(escape_shell(stream, "it's $x"), "'it'\\''s $x'");
    assert_writes(escape_shell(stream, ""), "''");
}

Test(escape, json_is_valid_utf8_and_safe_in_a_script) {
    cJSON *text = cJSON_CreateString("</script>\xff\x7f\xc3\xa9\n");
    assert_writes(json_write(stream, text, false), "\"\\u003c/script>\\ufffd\\u007f\xc3\xa9\\n\"\n");
    cJSON_Delete(text);
}

TestSuite(table, .init = set_up, .fini = tear_down);

static Table example(void) {
    static const Column columns[] = {{"Name", "name", COLUMN_TEXT},
                                     {"Cycles", "cycles", COLUMN_COUNT},
                                     {"Empty", NULL, COLUMN_TEXT},
                                     {NULL, "share", COLUMN_PERCENT}};
    Table table = TABLE(&arena, columns);
    table_text(&table, "=a\nb");
    table_integer(&table, -1234567);
    table_blank(&table);
    table_real(&table, 12.5);
    table_text(&table, "c");
    table_real(&table, INFINITY);
    table_blank(&table);
    table_blank(&table);
    return table;
}

Test(table, aligns_on_a_terminal) {
    Table table = example();
    assert_writes(table_print(stream, &table), "Name         Cycles\n=a\\x0ab  -1,234,567\nc\n");
}

Test(table, has_plain_values_in_csv_and_json) {
    Table table = example();
    assert_writes(table_write_csv(stream, &table), "name,cycles,share\n\"'=a\\x0ab\",-1234567,12.5\nc,,\n");
    cJSON *rows = json_add_table(json_owned(table.arena, cJSON_CreateObject()), "rows", &table);
    assert_writes(json_write(stream, rows, false), "[{\"name\":\"=a\\nb\",\"cycles\":-1234567,\"share\":12.5},"
                                                   "{\"name\":\"c\",\"cycles\":null,\"share\":null}]\n");
}

Test(table, figures_have_units) {
    cr_assert_str_eq(count_text(&arena, 1000005), "1,000,005");
    cr_assert_str_eq(counted_text(&arena, 1, "hazard"), "1 hazard");
    cr_assert_str_eq(bytes_text(&arena, 1023), "1023 B");
    cr_assert_str_eq(bytes_text(&arena, 1536), "1.5 KiB");
    cr_assert_str_eq(bytes_text(&arena, 3 << 20), "3.00 MiB");
    cr_assert_str_eq(seconds_text(&arena, 12.34e-6), "12.3 us");
    cr_assert_str_eq(seconds_text(&arena, 0.25), "250 ms");
}
