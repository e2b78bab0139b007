// A profile as one HTML page that needs no other file and no network.
#pragma once

#include "compiler/profile/profile.h"

// `report` is the profile's JSON report, which the page carries. It is the same afterwards.
void page_write(FILE *stream, const Profile *profile, cJSON *report);
