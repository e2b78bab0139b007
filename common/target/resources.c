#include "common/target/resources.h"

#include "common/base/list.h"
#include "common/base/quantity.h"
#include "common/formats/json.h"

static bool read_size(const cJSON *item, int64_t *bytes, Error *error) {
    if (!cJSON_IsString(item))
        return json_integer(item, 1, INT64_C(1) << 48, bytes, error);
    return (parse_size(item->valuestring, bytes, error) && (*bytes > 0 || FAIL(error, "it must be above 0"))) ||
           FAIL_IN(error, "%s", item->string);
}

bool capacity_read(const cJSON *object, Capacity *capacity, Error *error) {
    static const char *const keys[] = {"sram", "flash"};
    return !object || (json_check_keys(object, keys, COUNT_OF(keys), error) &&
                       read_size(json_get(object, "sram"), &capacity->sram_bytes, error) &&
                       read_size(json_get(object, "flash"), &capacity->flash_bytes, error));
}

bool energy_costs_read(const cJSON *object, EnergyCosts *costs, Error *error) {
    static const char *const keys[] = {"cycle_pj",      "mac_pj",      "sram_read_pj",
                                       "sram_write_pj", "ext_read_pj", "ext_write_pj"};
    double *const fields[] = {&costs->cycle,    &costs->mac,     &costs->read[0],
                              &costs->write[0], &costs->read[1], &costs->write[1]};
    if (!object)
        return true;
    if (!json_check_keys(object, keys, COUNT_OF(keys), error))
        return false;
    for (int i = 0; i < COUNT_OF(keys); i++) {
        if (!json_real(json_get(object, keys[i]), fields[i], error))
            return false;
        if (*fields[i] < 0 || *fields[i] > 1e6)
            return FAIL(error, "%s is %g, but must be from 0 to a million picojoules", keys[i], *fields[i]);
        costs->given |= *fields[i] > 0;
    }
    return true;
}
