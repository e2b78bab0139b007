// A table that is filled once, cell by cell and row after row, and shown on a terminal, as CSV or as JSON.
#pragma once

#include "common/base/list.h"
#include "common/formats/json_report.h"
#include "compiler/report/style.h"

// How people see a number. CSV and JSON get the plain value: bytes, seconds, and percentages from 0 to 100.
typedef enum { COLUMN_TEXT, COLUMN_COUNT, COLUMN_BYTES, COLUMN_SECONDS, COLUMN_PERCENT, COLUMN_REAL } ColumnKind;

typedef struct {
    const char *title; // on a terminal; NULL leaves the column out there
    const char *key;   // in CSV and JSON; NULL leaves the column out there
    ColumnKind kind;
} Column;

typedef struct {
    const char *text; // in a text column; NULL if blank
    double number;    // in the others; NAN if blank
    Style style;
} TableCell;

// Start one with TABLE(arena, columns).
typedef struct {
    Arena *arena;
    const Column *columns;
    int column_count;
    LIST(TableCell) cells;
} Table;

#define TABLE(owner, array) ((Table){.arena = (owner), .columns = (array), .column_count = COUNT_OF(array)})

// Each adds the next cell. The text is not copied.
void table_text(Table *table, const char *text);
void table_integer(Table *table, int64_t value);
void table_real(Table *table, double value);
void table_blank(Table *table);

// Styles the cell that was added last.
void table_style(Table *table, Style style);

int table_rows(const Table *table);
const TableCell *table_cell(const Table *table, int row, int column);

void table_write_csv(FILE *stream, const Table *table);

// Adds an array with one object for each row, and returns it.
cJSON *json_add_table(cJSON *parent, const char *name, const Table *table);
