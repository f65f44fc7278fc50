/* Samples of each thread's call stack, on a timer of its CPU time. All of this is set-up work, and
 * does nothing unless PERIGEE_SAMPLE is on. */
#pragma once

#include "measure/thread.h"

/* Whether the environment asks for samples. */
bool sampling_is_asked_for(void);
/* Once, when the image is open. */
void sampling_prepare(bool is_passive);
/* For the calling thread, which may have been started already. */
void sampling_start(struct thread_state *thread);
void sampling_stop(void);
/* Gives way, with a warning, if the program has taken the signal. False unless sampling goes on. */
bool sampling_check_signal(void);
/* Now and then: does that, and makes room for more samples. */
void sampling_tend(void);
