// The events of the U55's and U65's performance monitor, from the engine's accounts.
#include "sim/timing/core/stalls.h"
#include "sim/timing/u55/units.h"

#include <string.h>

void u55_pmu_counters(const TimingCounters *counters, PmuCounter out[PMU_COUNTER_COUNT]) {
    const int64_t *input = counters->unit_cycles[UNIT_INPUT], *decoder = counters->unit_cycles[UNIT_DECODER];
    const int64_t *mac = counters->unit_cycles[UNIT_MAC], *output = counters->unit_cycles[UNIT_OUTPUT];
    const PortTraffic *axi0 = &counters->ports[0], *axi1 = &counters->ports[1];
    int64_t mac_lacks_weights = cycles_mac_lacks_weights(counters),
            decoder_is_ahead = cycles_decoder_is_ahead(counters);
    const PmuCounter all[] = {
        {"npu_active", "NPU_ACTIVE", counters->cycles},
        {"cc_stalled_on_blockdep", "CC_STALLED_ON_BLOCKDEP", input[CAUSE_BLOCKDEP]},
        {"cc_stalled_on_shram_reconfig", "CC_STALLED_ON_SHRAM_RECONFIG", input[CAUSE_SHRAM]},
        {"mac_active", "MAC_ACTIVE", counters->busy[UNIT_MAC]},
        {"mac_active_8bit", "MAC_ACTIVE_8BIT", counters->mac_cycles_by_width[0]},
        {"mac_active_16bit", "MAC_ACTIVE_16BIT", counters->mac_cycles_by_width[1]},
        {"mac_active_32bit", "MAC_ACTIVE_32BIT", counters->mac_cycles_by_width[2]},
        {"mac_stalled_by_wd_acc", "MAC_STALLED_BY_WD_ACC", mac_lacks_weights + mac[CAUSE_OUTPUT]},
        {"mac_stalled_by_wd", "MAC_STALLED_BY_WD", mac_lacks_weights},
        {"mac_stalled_by_acc", "MAC_STALLED_BY_ACC", mac[CAUSE_OUTPUT]},
        {"mac_stalled_by_ib", "MAC_STALLED_BY_IB", mac[CAUSE_IFM_READ]},
        {"ao_active", "AO_ACTIVE", counters->busy[UNIT_OUTPUT]},
        {"ao_active_8bit", "AO_ACTIVE_8BIT", counters->output_cycles_by_width[0]},
        {"ao_active_16bit", "AO_ACTIVE_16BIT", counters->output_cycles_by_width[1]},
        {"ao_stalled_by_ofmp_ob", "AO_STALLED_BY_OFMP_OB", output[CAUSE_SCALE_READ] + output[CAUSE_OFM_WRITE]},
        {"ao_stalled_by_ofmp", "AO_STALLED_BY_OFMP", output[CAUSE_SCALE_READ]},
        {"ao_stalled_by_ob", "AO_STALLED_BY_OB", output[CAUSE_OFM_WRITE]},
        {"ao_stalled_by_acc_ib", "AO_STALLED_BY_ACC_IB", output[CAUSE_MAC] + output[CAUSE_IFM_READ]},
        {"ao_stalled_by_acc", "AO_STALLED_BY_ACC", output[CAUSE_MAC]},
        {"ao_stalled_by_ib", "AO_STALLED_BY_IB", output[CAUSE_IFM_READ]},
        {"wd_active", "WD_ACTIVE", counters->busy[UNIT_DECODER]},
        {"wd_stalled", "WD_STALLED", decoder[CAUSE_WEIGHT_READ] + decoder_is_ahead},
        {"wd_stalled_by_ws", "WD_STALLED_BY_WS", decoder[CAUSE_WEIGHT_READ]},
        {"wd_stalled_by_wd_buf", "WD_STALLED_BY_WD_BUF", decoder_is_ahead},
        {"axi0_rd_trans", "AXI0_RD_TRANS_ACCEPTED", axi0->read_bursts},
        {"axi0_rd_beats", "AXI0_RD_DATA_BEAT_RECEIVED", axi0->read_beats},
        {"axi0_wr_trans", "AXI0_WR_TRANS_ACCEPTED", axi0->write_bursts},
        {"axi0_wr_beats", "AXI0_WR_DATA_BEAT_WRITTEN", axi0->write_beats},
        {"axi1_rd_trans", "AXI1_RD_TRANS_ACCEPTED", axi1->read_bursts},
        {"axi1_rd_beats", "AXI1_RD_DATA_BEAT_RECEIVED", axi1->read_beats},
        {"axi1_wr_trans", "AXI1_WR_TRANS_ACCEPTED", axi1->write_bursts},
        {"axi1_wr_beats", "AXI1_WR_DATA_BEAT_WRITTEN", axi1->write_beats},
    };
    _Static_assert(sizeof all == PMU_COUNTER_COUNT * sizeof *all, "one row for each counter");
    memcpy(out, all, sizeof all);
}
