#include "compiler/report/table.h"

#include "common/formats/escape.h"

#include <math.h>

void table_text(Table *table, const char *text) {
    PUSH(table->arena, &table->cells, (TableCell){.text = text, .number = NAN});
}

void table_real(Table *table, double value) {
    PUSH(table->arena, &table->cells, (TableCell){.number = isfinite(value) ? value : NAN});
}

void table_integer(Table *table, int64_t value) {
    table_real(table, (double)value);
}

void table_blank(Table *table) {
    table_text(table, NULL);
}

void table_style(Table *table, Style style) {
    table->cells.items[table->cells.count - 1].style = style;
}

int table_rows(const Table *table) {
    return table->cells.count / table->column_count;
}

const TableCell *table_cell(const Table *table, int row, int column) {
    return &table->cells.items[row * table->column_count + column];
}

void table_write_csv(FILE *stream, const Table *table) {
    for (int row = -1; row < table_rows(table); row++) {
        const char *separator = "";
        for (int column = 0; column < table->column_count; column++) {
            if (!table->columns[column].key)
                continue;
            fputs(separator, stream);
            separator = ",";
            TableCell cell =
                row < 0 ? (TableCell){.text = table->columns[column].key} : *table_cell(table, row, column);
            if (cell.text)
                escape_csv(stream, cell.text);
            else if (!isnan(cell.number))
                fprintf(stream, "%.15g", cell.number);
        }
        putc('\n', stream);
    }
}

cJSON *json_add_table(cJSON *parent, const char *name, const Table *table) {
    cJSON *rows = json_add_array(parent, name);
    for (int row = 0; row < table_rows(table); row++) {
        cJSON *object = json_append_object(rows);
        for (int column = 0; column < table->column_count; column++) {
            const char *key = table->columns[column].key;
            const TableCell *cell = table_cell(table, row, column);
            if (key && isnan(cell->number))
                json_add_text(object, key, cell->text);
            else if (key)
                json_add_real(object, key, cell->number);
        }
    }
    return rows;
}
