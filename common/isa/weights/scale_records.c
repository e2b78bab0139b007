// A record is a 40-bit bias, a 32-bit multiplier and a 6-bit shift.
#include "common/isa/weights/weights.h"

#include "common/base/integers.h"

#include <inttypes.h>
#include <string.h>

enum { BIAS_BYTES = 5, SHIFT_AT = 9, MAX_SHIFT = 63 };

int64_t scales_bytes(int32_t channels, int cores, int core) {
    return round_up((int64_t)core_channels(channels, cores, core) * SCALE_RECORD_BYTES, ADDRESS_ALIGNMENT);
}

ChannelScale scale_record_read(const uint8_t *record) {
    uint64_t start;
    ChannelScale result = {.scale.shift = record[SHIFT_AT] & MAX_SHIFT};
    memcpy(&start, record, sizeof start);
    memcpy(&result.scale.multiplier, record + BIAS_BYTES, sizeof result.scale.multiplier);
    result.bias = (int64_t)(start << (64 - 8 * BIAS_BYTES)) >> (64 - 8 * BIAS_BYTES);
    return result;
}

bool scales_encode(Arena *arena, const ChannelScale *scales, int32_t channels, int cores, int core, Bytes *stream,
                   Error *error) {
    size_t size = scales_bytes(channels, cores, core);
    uint8_t *record = arena_alloc(arena, size);
    *stream = (Bytes){record, size};
    for (int32_t c = core; c < channels; c += cores, record += SCALE_RECORD_BYTES) {
        memcpy(record, &scales[c].bias, BIAS_BYTES);
        memcpy(record + BIAS_BYTES, &scales[c].scale.multiplier, sizeof scales[c].scale.multiplier);
        record[SHIFT_AT] = scales[c].scale.shift;
        if (scales[c].scale.shift > MAX_SHIFT)
            return FAIL_CHECK(error, "channel %d needs a shift of %d, but the most is %d", c, scales[c].scale.shift,
                              MAX_SHIFT);
        if (scale_record_read(record).bias != scales[c].bias)
            return FAIL_CHECK(error, "channel %d has a bias of %" PRId64 ", which does not fit 40 bits", c,
                              scales[c].bias);
    }
    return true;
}
