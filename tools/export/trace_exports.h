/* A run's traces, for other programs' timelines. Both exports stream. */
#pragma once

#include "config.h"
#include "trace/traced_run.h"

#include <stdio.h>

#ifdef OTF2_SONAME
#define HAS_OTF2 true
#else
#define HAS_OTF2 false
#endif

/* Loads the OTF2 library. False if it is not there, or Perigee was built without it. */
bool otf2_load(struct error *error);
/* Writes traces.otf2 and its files into a folder that is new or empty; after a failure, nothing. */
bool export_otf2(struct run *run, struct traced_run *traces, const char *folder,
                 struct error *error);
/* Writes Perfetto's protobuf. The caller looks for errors on the stream. */
void export_perfetto(struct traced_run *traces, FILE *out);
