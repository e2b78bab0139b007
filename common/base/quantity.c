#include "common/base/quantity.h"

#include "common/base/list.h"
#include "common/base/text.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *name;
    double factor;
} QuantityUnit;

static bool parse_quantity(const char *text, const QuantityUnit *units, int count, double *value) {
    size_t length = strlen(text);
    for (int i = 0; i < count; i++) {
        char digits[64];
        size_t digit_count = length - strlen(units[i].name);
        if (digit_count >= sizeof digits || strcasecmp(text + digit_count, units[i].name) != 0)
            continue;
        snprintf(digits, sizeof digits, "%.*s", (int)digit_count, text);
        double number;
        if (text_to_real(digits, &number) && number >= 0) {
            *value = number * units[i].factor;
            return true;
        }
    }
    return false;
}

bool parse_size(const char *text, int64_t *bytes, Error *error) {
    static const QuantityUnit units[] = {{"", 1},         {"B", 1},       {"K", 0x1p10},  {"KB", 0x1p10},
                                         {"KiB", 0x1p10}, {"M", 0x1p20},  {"MB", 0x1p20}, {"MiB", 0x1p20},
                                         {"G", 0x1p30},   {"GB", 0x1p30}, {"GiB", 0x1p30}};
    double value;
    if (!parse_quantity(text, units, COUNT_OF(units), &value) || value > 0x1p52)
        return FAIL(error, "'%s' is not a size such as 131072, 128K or 2M", text);
    *bytes = (int64_t)value;
    return true;
}

bool parse_duration(const char *text, double *seconds, Error *error) {
    static const QuantityUnit units[] = {{"us", 1e-6}, {"ms", 1e-3}, {"s", 1}};
    return parse_quantity(text, units, COUNT_OF(units), seconds) ||
           FAIL(error, "'%s' is not a time with a unit, such as 250us, 10ms or 1s", text);
}
