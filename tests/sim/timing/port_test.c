#include "common/base/integers.h"
#include "common/base/random.h"
#include "sim/timing/core/trains.h"

#include <criterion/criterion.h>

enum { BURST_BEATS = 8, PLENTY = 1000 };

static Port port_with(PortTiming adapter) {
    Port port = {0};
    port_init(&port, &adapter, &(PortLimits){BURST_BEATS, 32, 16, 0, false});
    return port;
}

static Request bursts(int64_t count) {
    return (Request){{count * BURST_BEATS, count}, PLENTY, 0};
}

// When each of these trains, all started at cycle 0, has been sent.
static void send_together(PortTiming adapter, const Request requests[CHANNEL_COUNT], int64_t ends[CHANNEL_COUNT]) {
    Port port = port_with(adapter);
    for (Channel channel = 0; channel < CHANNEL_COUNT; channel++)
        if (requests[channel].traffic.bursts > 0)
            port_send(&port, 0, channel, &requests[channel]);
    for (int64_t now; (now = port_plan(&port)) != TIMING_FOREVER;)
        for (unsigned sent = port_take_sent(&port, now); sent; sent &= sent - 1)
            ends[__builtin_ctz(sent)] = now;
}

static int64_t send_alone(PortTiming adapter, Request request) {
    int64_t ends[CHANNEL_COUNT] = {0};
    send_together(adapter, (Request[CHANNEL_COUNT]){[CHANNEL_IFM] = request}, ends);
    return ends[CHANNEL_IFM];
}

Test(port, moves_one_beat_a_cycle) {
    cr_assert_eq(send_alone((PortTiming){0}, bursts(100)), 800);
    cr_assert_eq(send_alone((PortTiming){.maxr = 8, .rlatency = 32}, bursts(100)), 800);
}

Test(port, few_slots_send_in_rounds) {
    PortTiming flash = {.maxr = 2, .rlatency = 64};
    cr_assert_eq(send_alone(flash, bursts(2)), 16);
    cr_assert_eq(send_alone(flash, bursts(100)), 49 * 72 + 16);
    Request channel_limited = {{800, 100}, 2, 0};
    cr_assert_eq(send_alone((PortTiming){.rlatency = 64}, channel_limited), 49 * 72 + 16);
}

Test(port, the_last_burst_overshoots_the_cap) {
    // A cap of 50 beats lets 7 bursts through in each period.
    PortTiming capped = {.pulse_on = 320, .pulse_off = 80, .bwcap = 50};
    cr_assert_eq(send_alone(capped, bursts(7)), 56);
    cr_assert_eq(send_alone(capped, bursts(71)), 10 * 400 + 8);
}

Test(port, a_train_that_starts_as_another_ends_still_takes_its_time) {
    Port port = port_with((PortTiming){0});
    Request request = bursts(2);
    port_send(&port, 0, CHANNEL_IFM, &request);
    int64_t end = port_plan(&port);
    port_send(&port, end, CHANNEL_SCALES, &request);
    cr_assert_eq(port_take_sent(&port, end), 1U << CHANNEL_IFM);
    cr_assert_eq(port_plan(&port), 2 * end);
}

Test(port, a_channels_last_round_of_a_pulse_leaves_whole) {
    // Rounds of 4 bursts start every 300 cycles, so four of them fall in each pulse.
    PortTiming adapter = {.rlatency = 300 - BURST_BEATS, .pulse_on = 1000, .pulse_off = 500};
    Port port = {0};
    port_init(&port, &adapter, &(PortLimits){BURST_BEATS, 64, 16, 0, true});
    port_send(&port, 0, CHANNEL_WEIGHTS, &(Request){bursts(100 * 16).traffic, 4, 0});
    cr_assert_eq(divide_up(port_plan(&port), 1500), 100);
}

Test(port, nothing_starts_in_a_pause) {
    Port port = port_with((PortTiming){.pulse_on = 96, .pulse_off = 54});
    Request request = bursts(1);
    port_send(&port, 1300, CHANNEL_IFM, &request);
    cr_assert_eq(port_plan(&port), 1350 + 8);
}

Test(port, channels_take_turns) {
    int64_t ends[CHANNEL_COUNT] = {0};
    send_together((PortTiming){0}, (Request[CHANNEL_COUNT]){[CHANNEL_IFM] = bursts(10), bursts(30)}, ends);
    cr_assert_eq(ends[CHANNEL_IFM], 160);
    cr_assert_eq(ends[CHANNEL_WEIGHTS], 320);
}

Test(port, a_slow_channel_leaves_its_share) {
    int64_t ends[CHANNEL_COUNT] = {0};
    Request slow = {{100, 25}, PLENTY, 1000};
    send_together((PortTiming){0}, (Request[CHANNEL_COUNT]){[CHANNEL_IFM] = slow, bursts(90)}, ends);
    cr_assert_eq(ends[CHANNEL_WEIGHTS], 800);
    cr_assert_eq(ends[CHANNEL_IFM], 1000);
}

Test(port, reads_and_writes_share_only_the_cap_and_maxrw) {
    const Request both[CHANNEL_COUNT] = {[CHANNEL_IFM] = bursts(100), [CHANNEL_OFM] = bursts(100)};
    int64_t ends[CHANNEL_COUNT] = {0};
    send_together((PortTiming){0}, both, ends);
    cr_assert(ends[CHANNEL_IFM] == 800 && ends[CHANNEL_OFM] == 800);
    send_together((PortTiming){.pulse_on = 80, .bwcap = 80}, both, ends);
    cr_assert_eq(ends[CHANNEL_OFM], 19 * 80 + 40);
    send_together((PortTiming){.maxrw = 1}, both, ends);
    cr_assert_eq(ends[CHANNEL_OFM], 1600);
}

// The adapter, one burst at a time. Returns when the last beat arrives.
static int64_t burst_by_burst(const PortTiming *adapter, int count) {
    int64_t freed[PLENTY] = {0}, period = adapter->pulse_on + adapter->pulse_off;
    int64_t now = 0, last_beat = 0, period_start = 0, beats = 0;
    for (int i = 0; i < count; i++) {
        now = max64(now, i >= adapter->maxr ? freed[i - adapter->maxr] : 0);
        while (now - period_start >= adapter->pulse_on || beats >= adapter->bwcap) {
            period_start += period;
            now = max64(now, period_start);
            beats = 0;
        }
        beats += BURST_BEATS;
        freed[i] = last_beat = max64(last_beat, now + adapter->rlatency) + BURST_BEATS;
    }
    return last_beat;
}

Test(port, closed_form_follows_a_burst_by_burst_adapter) {
    Random random = {1};
    for (int i = 0; i < 500; i++) {
        PortTiming adapter = {.maxr = random_between(&random, 1, 8),
                              .rlatency = random_between(&random, 0, 100),
                              .pulse_on = random_between(&random, 1000, 4000),
                              .pulse_off = random_between(&random, 110, 1000),
                              .bwcap = random_between(&random, 1, 2000)};
        int count = random_between(&random, 1, PLENTY);
        int64_t expected = burst_by_burst(&adapter, count),
                actual = send_alone(adapter, bursts(count)) + adapter.rlatency;
        // A last burst that just misses a pulse waits out the pause.
        int64_t jitter = adapter.pulse_off + 2 * (adapter.rlatency + BURST_BEATS);
        cr_assert_leq(llabs(actual - expected), jitter + expected / 20, "case %d: %ld, not %ld", i, actual, expected);
    }
}
