/* Sorts a history's runs into series, and each series' runs into revisions. */
#pragma once

#include "studies/history/history.h"

void form_series(struct history *history);
