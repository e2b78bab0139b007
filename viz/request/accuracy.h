// How often a classifier's outputs agree with the labels.
#pragma once

#include "viz/request/labels.h"

typedef struct {
    int actual, predicted, count;
} Confusion;

typedef struct {
    const Labels *labels;
    int samples; // 0 without labels
    int top1, top5;
    int ties;                  // samples in which several classes share the highest score
    int *predictions;          // for each sample
    int *totals, *correct;     // for each class
    LIST(Confusion) confusion; // the cells of the matrix that are not 0, row by row
} Accuracy;

// Among equal scores the lower class ranks higher, as with argmax. It also writes --confusion.
bool accuracy_measure(Arena *arena, const Arguments *arguments, const Labels *labels, const Samples *outputs,
                      Accuracy *accuracy, Error *error);

void accuracy_print(Arena *arena, FILE *stream, const Accuracy *accuracy);

// Adds "accuracy" if there are labels, and "sample_files" if the samples came from a folder.
void accuracy_add_to_report(cJSON *report, const Accuracy *accuracy, const Samples *inputs);

void confusion_write_plot(Arena *arena, FILE *stream, const char *title, const Accuracy *accuracy);
