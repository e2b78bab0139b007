#include "common/target/platform_write.h"

#include "common/formats/json.h"

#include <string.h>

static void add_port(cJSON *object, const PortTiming *port) {
    const struct {
        const char *key;
        int value;
    } fields[] = {{"maxr", port->maxr},           {"maxw", port->maxw},         {"maxrw", port->maxrw},
                  {"rlatency", port->rlatency},   {"wlatency", port->wlatency}, {"pulse_on", port->pulse_on},
                  {"pulse_off", port->pulse_off}, {"bwcap", port->bwcap}};
    for (int i = 0; i < COUNT_OF(fields); i++)
        json_add_integer(object, fields[i].key, fields[i].value);
    if (port->count > 0)
        json_add_integer(object, "ports", port->count);
}

Bytes platform_write(Arena *arena, const Platform *platform) {
    cJSON *root = json_owned(arena, cJSON_CreateObject());
    json_add_integer(root, "version", 1);
    json_add_text(root, "description", platform->description);
    json_add_real(root, "clock_mhz", platform->clock_mhz);
    json_add_integer(root, "burst_bytes", platform->burst_bytes);
    for (int port = 0; port < PORT_COUNT; port++)
        add_port(json_add_object(root, arena_printf(arena, "axi%d", port)), &platform->ports[port]);
    cJSON *regions = json_add_array(root, "region_ports");
    for (int region = 0; region < REGION_COUNT; region++)
        json_add_integer(regions, NULL, platform->region_port[region]);
    json_add_integer(root, "command_port", platform->command_port);
    cJSON *scales = json_add_object(root, "parameter_scales");
    for (int i = 0; i < PARAMETER_COUNT; i++)
        if (platform->parameter_scales[i] > 0)
            json_add_real(scales, parameter_rows[i].name, platform->parameter_scales[i]);
    const char *text = json_text(arena, root);
    return (Bytes){(const uint8_t *)text, strlen(text)};
}
