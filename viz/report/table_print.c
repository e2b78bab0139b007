#include "viz/report/table_print.h"

#include "common/base/integers.h"
#include "common/formats/escape.h"

#include <math.h>

// A cell as people see it, not yet escaped.
static const char *cell_text_at(const Table *table, int row, int column) {
    const TableCell *cell = table_cell(table, row, column);
    if (isnan(cell->number))
        return cell->text ? cell->text : "";
    switch (table->columns[column].kind) {
    case COLUMN_BYTES:
        return bytes_text(table->arena, llround(cell->number));
    case COLUMN_SECONDS:
        return seconds_text(table->arena, cell->number);
    case COLUMN_PERCENT:
        return arena_printf(table->arena, "%.1f%%", cell->number);
    case COLUMN_REAL:
        return arena_printf(table->arena, "%.2f", cell->number);
    default:
        return count_text(table->arena, llround(cell->number));
    }
}

// Spaces are held back until something follows them, so that no line ends in any.
static void print_cell(FILE *stream, const char *text, Style style, ColumnKind kind, int width, int *spaces) {
    if (!text || !*text) {
        *spaces += width + 2;
        return;
    }
    int padding = width - terminal_width(text);
    fprintf(stream, "%*s", *spaces + (kind == COLUMN_TEXT ? 0 : padding), "");
    if (style != STYLE_PLAIN)
        set_style(stream, style);
    escape_terminal(stream, text, false);
    if (style != STYLE_PLAIN)
        set_style(stream, STYLE_PLAIN);
    *spaces = 2 + (kind == COLUMN_TEXT ? padding : 0);
}

void table_print(FILE *stream, const Table *table) {
    int columns = table->column_count, rows = table_rows(table);
    int *widths = NEW_ARRAY(table->arena, int, columns);
    const char **texts = NEW_ARRAY(table->arena, const char *, table->cells.count);
    for (int column = 0; column < columns; column++) {
        const char *title = table->columns[column].title;
        for (int row = 0; title && row < rows; row++) {
            const char *text = texts[row * columns + column] = cell_text_at(table, row, column);
            if (*text)
                widths[column] = (int)max64(widths[column], max64(terminal_width(text), terminal_width(title)));
        }
    }
    bool titled = rows && !(table->columns[0].title && !*table->columns[0].title);
    for (int row = titled ? -1 : 0; row < rows; row++) {
        int spaces = 0;
        for (int column = 0; column < columns; column++) {
            if (!widths[column])
                continue;
            const char *text = row < 0 ? table->columns[column].title : texts[row * columns + column];
            Style style = row < 0 ? STYLE_HEADING : table_cell(table, row, column)->style;
            print_cell(stream, text, style, table->columns[column].kind, widths[column], &spaces);
        }
        putc('\n', stream);
    }
}
