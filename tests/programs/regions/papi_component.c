/* Stands in for a PAPI that has one component, whose name is $COMPONENT, for the devices that a
 * test machine lacks. Every name is an event of it, and gains 1 at each read. */
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>

#define SUCCEEDS(function) \
    int always_##function(void) __asm__(#function) __attribute__((alias("succeed")))

static int succeed(void)
{
    return PAPI_OK;
}

SUCCEEDS(PAPI_thread_init);
SUCCEEDS(PAPI_multiplex_init);
SUCCEEDS(PAPI_register_thread);
SUCCEEDS(PAPI_unregister_thread);
SUCCEEDS(PAPI_strerror);
SUCCEEDS(PAPI_event_name_to_code);
SUCCEEDS(PAPI_create_eventset);
SUCCEEDS(PAPI_assign_eventset_component);
SUCCEEDS(PAPI_set_multiplex);
SUCCEEDS(PAPI_add_event);
SUCCEEDS(PAPI_start);
SUCCEEDS(PAPI_stop);
SUCCEEDS(PAPI_cleanup_eventset);
SUCCEEDS(PAPI_destroy_eventset);

int PAPI_library_init(int version)
{
    return version;
}

const PAPI_component_info_t *PAPI_get_component_info(int number)
{
    static PAPI_component_info_t component;
    snprintf(component.name, sizeof component.name, "%s", getenv("COMPONENT"));
    return number == 0 ? &component : NULL;
}

int PAPI_get_event_info(int code, PAPI_event_info_t *info)
{
    *info = (PAPI_event_info_t){.event_code = (unsigned)code};
    return PAPI_OK;
}

int PAPI_read(int event_set, long long *values)
{
    static long long reads;
    (void)event_set;
    *values = ++reads;
    return PAPI_OK;
}
