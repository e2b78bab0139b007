// The same for the performance monitor.
#pragma once

#include "board.h"

enum { ETHOSU_PMU_NPU_ACTIVE = 0x23, ETHOSU_PMU_CNT1_Msk = 1 };

#define PMU(offset) NPU((IS_U85 ? 0x1000 : 0) + (offset))
#define ETHOSU_PMU_Enable(driver) (PMU(0x180) = 1)
#define ETHOSU_PMU_Disable(driver) (PMU(0x180) = 0)
#define ETHOSU_PMU_EVCNTR_ALL_Reset(driver) (PMU(0x180) |= 2)
#define ETHOSU_PMU_CNTR_Enable(driver, mask) (PMU(0x184) = (mask))
#define ETHOSU_PMU_Get_EVCNTR(driver, counter) PMU(0x300 + 4 * (counter))
#define ETHOSU_PMU_Set_EVTYPER(driver, counter, event) (PMU(0x380 + 4 * (counter)) = (event))
