#include "viz/request/save.h"

#include "compiler/api/details.h"

#include <string.h>

// A name that the command makes up may be one that an option has. An option's own value is the same pointer.
static bool spares_other_outputs(const Arguments *arguments, const char *path, Error *error) {
    FOR_EACH (named, &arguments->output_files)
        if (*named != path && path_same_file(*named, path))
            return FAIL(error, "%s: two outputs would both be this file; choose another name for one", path);
    return true;
}

bool save_allowed(const Arguments *arguments, const char *path, Error *error) {
    return output_allowed(path, &arguments->input_files, error) && spares_other_outputs(arguments, path, error);
}

bool save_start(const Arguments *arguments, const char *path, OutputFile *output, Error *error) {
    if (strcmp(path, "-") == 0) {
        *output = (OutputFile){.stream = stdout};
        return true;
    }
    // Opening makes the folders, without which two paths cannot be compared.
    if (!output_open(output, path, &arguments->input_files, error))
        return false;
    if (spares_other_outputs(arguments, path, error))
        return true;
    output_discard(output);
    return false;
}

// Standard output is checked once, when the command ends.
bool save_finish(OutputFile *output, Error *error) {
    return output->stream == stdout || output_commit(output, error);
}

bool save_finish_together(OutputFile *outputs, int count, bool wanted, Error *error) {
    // Committing a file whose stream has failed discards it, and gives the message.
    for (int i = 0; wanted && i < count; i++)
        if (fflush(outputs[i].stream) != 0 || ferror(outputs[i].stream))
            wanted = save_finish(&outputs[i], error);
    for (int i = 0; i < count; i++) {
        if (wanted)
            wanted = save_finish(&outputs[i], error);
        else if (outputs[i].stream != stdout)
            output_discard(&outputs[i]);
    }
    return wanted;
}

bool save_bytes(const Arguments *arguments, const char *path, Bytes contents, Error *error) {
    OutputFile output;
    if (!save_start(arguments, path, &output, error))
        return false;
    if (contents.size)
        fwrite(contents.data, 1, contents.size, output.stream);
    return save_finish(&output, error);
}

static bool write_json(const Arguments *arguments, const cJSON *report, Error *error) {
    OutputFile output;
    if (!save_start(arguments, arguments->json, &output, error))
        return false;
    json_write(output.stream, report, true);
    return save_finish(&output, error);
}

bool save_json(const Arguments *arguments, cJSON *report, Error *error) {
    bool saved = !arguments->json || write_json(arguments, report, error);
    cJSON_Delete(report);
    return saved;
}

bool save_report(const Arguments *arguments, const char *path, NpusimReport *report, const char *format, Error *error) {
    OutputFile output;
    if (!path)
        return true;
    if (!save_start(arguments, path, &output, error))
        return false;
    if (report_write(report, format, output.stream, error))
        return save_finish(&output, error);
    if (output.stream != stdout)
        output_discard(&output);
    return false;
}

bool save_csv(const Arguments *arguments, const Table *table, Error *error) {
    OutputFile output;
    if (!arguments->csv)
        return true;
    if (!save_start(arguments, arguments->csv, &output, error))
        return false;
    table_write_csv(output.stream, table);
    return save_finish(&output, error);
}

cJSON *report_create(const Arguments *arguments) {
    cJSON *report = cJSON_CreateObject();
    report_add_heading(report, arguments->command_name, arguments->files.count == 1 ? arguments->files.items[0] : NULL);
    return report;
}
