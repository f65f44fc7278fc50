#include "commands/commands.h"

#include "config.h"
#include "export/trace_exports.h"
#include "format/record_xml.h"
#include "render/page.h"
#include "render/terminal.h"
#include "support/files.h"
#include "support/loader.h"
#include "support/papi.h"
#include "support/settings.h"
#include "support/system.h"
#include "system/binary.h"
#include "system/json.h"
#include "system/program.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum verdict {
    FINE,
    OPTIONAL, /* something is missing that Perigee works without */
    BROKEN,
};

static struct terminal terminal;
static bool has_broken_part;

static PRINTF_LIKE(2, 3) void conclude(enum verdict verdict, const char *pattern, ...)
{
    static const char *const labels[] = {[FINE] = "ok  ", [OPTIONAL] = "note", [BROKEN] = "FAIL"};
    va_list arguments;
    va_start(arguments, pattern);
    AUTO_FREE char *text = text_vformat(pattern, arguments);
    va_end(arguments);
    print_paragraph(&terminal, 2, "%s %s", labels[verdict], text);
    has_broken_part |= verdict == BROKEN;
}

/* ---- The installation ---- */

static void check_library(const char *name)
{
    AUTO_FREE char *path = installed_library(name);
    struct error error;
    if (library_load(path, NULL, 0, &error))
        conclude(FINE, "%s loads", path);
    else
        conclude(BROKEN, "%s; run make install again, and keep bin and lib side by side",
                 error.text);
}

static void check_option(bool is_on, const char *feature, const char *package)
{
    if (is_on)
        conclude(FINE, "%s", feature);
    else
        conclude(OPTIONAL, "no %s; install %s and build again", feature, package);
}

static void check_databases(void)
{
    bool has_sqlite = false, has_postgresql = false;
#ifdef SQLITE_SONAME
    has_sqlite = true;
#endif
#ifdef LIBPQ_SONAME
    has_postgresql = true;
#endif
    check_option(has_sqlite, "databases in a file", "libsqlite3-dev");
    check_option(has_postgresql, "PostgreSQL databases", "libpq-dev");
}

static void check_libraries(void)
{
    print_heading(&terminal, "Libraries");
    check_library("libperigee.so");
    if (*MPI_FAMILY)
        check_library("libperigee-mpi.so");
    AUTO_FREE char *schema = record_schema();
    if (schema)
        conclude(FINE, LIBXML2_SONAME " loads, for run.xml");
    else
        conclude(BROKEN, LIBXML2_SONAME " does not load; install libxml2");
    check_option(HAS_LIBDW, "names and lines for call sites", "libdw-dev");
    check_option(HAS_DEMANGLER, "readable C++ names", "libiberty-dev");
    check_option(HAS_JSON, "JSON output", "libjansson-dev");
    struct error error;
    check_option(can_write_pages(&error), "web pages", "libjs-chart.js with libjansson-dev");
    check_databases();
    if (HAS_OTF2 && !otf2_load(&error))
        conclude(OPTIONAL, "no export of traces as OTF2: %s", error.text);
    else
        check_option(HAS_OTF2, "export of traces as OTF2", "libotf2-trace-dev");

    strings_t complaints = settings_complaints();
    FOR_EACH (complaint, complaints)
        conclude(OPTIONAL, "%s", *complaint);
    strings_free(&complaints);
}

/* ---- MPI ---- */

/* From the libraries that a program needs, or from a launcher's version; NULL if neither tells. */
static const char *family_in(const char *text)
{
    if (strstr(text, "libopen-pal") || strstr(text, "Open MPI") || strstr(text, "OpenRTE") ||
        strstr(text, "libmpi.so.40"))
        return "Open MPI";
    if (strstr(text, "libmpich") || strstr(text, "libmpi.so.12") || strstr(text, "HYDRA") ||
        strstr(text, "Intel(R) MPI"))
        return "MPICH";
    return NULL;
}

static void check_program(const char *name)
{
    AUTO_FREE char *path = program_find(name);
    struct stat status;
    if (!path || stat(path, &status)) {
        conclude(BROKEN, "%s is not an executable file, here or on the PATH", name);
        return;
    }
    AUTO_FREE char *needs = OUTPUT_OF("ldd", "--", path);
    const char *family = needs ? family_in(needs) : NULL;
    struct buffer start = {0};
    struct error ignored;
    bool is_script = file_read(path, 1 << 20, &start, &ignored) && start.length &&
                     text_starts_with(start.bytes, "#!");
    free(start.bytes);

    if (status.st_mode & (S_ISUID | S_ISGID))
        conclude(
            BROKEN,
            "%s is set-user-ID or set-group-ID, so LD_PRELOAD is ignored; link it with -lperigee",
            path);
    else if (is_script)
        conclude(OPTIONAL, "%s is a script; name the program that it starts, to check that", path);
    else if (!needs || strstr(needs, "statically linked"))
        conclude(BROKEN,
                 "%s is statically linked, so nothing can be preloaded; link it with libperigee.a",
                 path);
    else if (strstr(needs, "not found"))
        conclude(BROKEN, "%s needs a library that is missing; ldd shows which", path);
    else if (!family)
        conclude(OPTIONAL, "%s is linked with no MPI; if it loads one later, that must be %s", path,
                 MPI_FAMILY);
    else if (text_equal(family, MPI_FAMILY))
        conclude(FINE, "%s uses %s too", path, family);
    else
        conclude(BROKEN,
                 "%s uses %s, but this Perigee is for %s; build one with make MPICC=<its mpicc>",
                 path, family, *MPI_FAMILY ? MPI_FAMILY : "no MPI");
}

static void check_mpi(const char *program)
{
    print_heading(&terminal, "MPI");
    if (*MPI_FAMILY)
        conclude(FINE, "the wrappers are for " MPI_FAMILY);
    else
        check_option(false, "MPI wrappers", "libopenmpi-dev or libmpich-dev");
    AUTO_FREE char *version = OUTPUT_OF("mpirun", "--version");
    const char *family = version ? family_in(version) : NULL;
    if (family && text_equal(family, MPI_FAMILY))
        conclude(FINE, "so is the mpirun on the PATH");
    else if (family)
        conclude(OPTIONAL,
                 "the mpirun on the PATH is %s's; programs of that MPI need a Perigee built with "
                 "its MPICC",
                 family);
    else
        conclude(OPTIONAL,
                 "no mpirun of a known MPI is on the PATH; load your MPI's module, or use srun");
    if (program)
        check_program(program);
}

/* ---- The machine ---- */

static void check_clock(void)
{
    print_heading(&terminal, "Clock");
    if (!text_equal(setting_text(SETTING_CLOCK), "auto"))
        conclude(OPTIONAL, "PERIGEE_CLOCK asks for CLOCK_MONOTONIC, which is slower; unset it");
    else if (cycle_counter_is_trusted())
        conclude(FINE, "the kernel trusts the CPU's counter, which is the cheapest clock");
    else
        conclude(OPTIONAL, "the kernel does not trust the CPU's counter, so calls cost more with "
                           "CLOCK_MONOTONIC; see "
                           "/sys/devices/system/clocksource");
}

/* PAPI lists events that it cannot count, so each is really added, started and read. */
static bool can_count(const char *name, struct error *error)
{
    struct papi_event event;
    int event_set;
    bool is_multiplexed = false;
    long long value;
    if (!papi_find_event(name, &event, error) ||
        !papi_open(event.component, &is_multiplexed, &event_set, error))
        return false;
    bool counts = papi_add(event_set, event, error) && papi_start(event_set, error) &&
                  (papi_read(event_set, &value) == 0 || fail(error, "it cannot be read"));
    papi_close(event_set);
    return counts;
}

static void check_counters(const char *wanted)
{
    static const char usual[] =
        "PAPI_TOT_CYC,PAPI_TOT_INS,PAPI_L1_DCM,PAPI_L2_DCM,PAPI_L3_TCM,PAPI_BR_MSP,"
        "PAPI_DP_OPS,perf::TASK-CLOCK,perf::PAGE-FAULTS,perf::CONTEXT-SWITCHES";
    print_heading(&terminal, "Counters");
    struct error error;
    if (!papi_load(false, &error)) {
        conclude(OPTIONAL, "none: %s; timing works without them", error.text);
        return;
    }
    strings_t names = text_split(wanted ? wanted : usual, ","), good = {0}, bad = {0};
    FOR_EACH (name, names) {
        bool counts = can_count(*name, &error);
        strings_add(counts ? &good : &bad, *name);
        if (!counts && wanted)
            conclude(OPTIONAL, "%s cannot be counted: %s", *name, error.text);
    }
    AUTO_FREE char *good_list = strings_join(&good, ", ");
    AUTO_FREE char *bad_list = strings_join(&bad, ", ");
    if (good.count)
        conclude(FINE, "can be counted: %s", good_list);
    if (bad.count && !wanted)
        conclude(
            OPTIONAL,
            "cannot be counted: %s. A virtual machine often has no counter hardware; elsewhere, "
            "/proc/sys/kernel/perf_event_paranoid must be 2 or less",
            bad_list);
    strings_free(&names);
    strings_free(&good);
    strings_free(&bad);
}

static void check_output(const char *output)
{
    print_heading(&terminal, "Output");
    AUTO_FREE char *here = getcwd(NULL, 0);
    AUTO_FREE char *folder = absolute_path(here ? here : ".", output ? output : ".");
    /* What is missing would be created, so it is the nearest folder that counts. */
    for (char *slash; !file_exists(folder) && (slash = strrchr(folder, '/'));)
        slash[slash == folder] = '\0';
    AUTO_FREE char *trial = text_format("%s/.perigee-doctor-%d", folder, (int)getpid());
    struct error error;
    struct statvfs space;
    if (file_create(trial, "trial", strlen("trial"), &error) == NOT_CREATED) {
        conclude(BROKEN, "%s; choose another place with -o or PERIGEE_OUTPUT", error.text);
        return;
    }
    unlink(trial);
    conclude(FINE, "%s can be written", folder);
    if (statvfs(folder, &space) == 0 && space.f_blocks &&
        space.f_bavail * space.f_frsize < 64 << 20)
        conclude(OPTIONAL, "less than 64 MB is free there; make room, or choose another place");
    if (file_system_suits_mapping(folder))
        conclude(FINE, "live images are mapped there, so even SIGKILL loses nothing");
    else
        conclude(OPTIONAL, "live images are copied there, so SIGKILL loses up to the last 30 s; a "
                           "local ext4, XFS or "
                           "tmpfs loses nothing");
}

static const char *option_or_setting(const struct arguments *arguments, enum setting setting)
{
    const char *value = option_value(arguments, setting_definitions[setting].option);
    return value ? value : setting_text(setting);
}

static int doctor_main(const struct arguments *arguments)
{
    terminal = terminal_of(stdout);
    puts("perigee " PACKAGE_VERSION);
    check_libraries();
    check_mpi(operand(arguments, 0));
    check_clock();
    check_counters(option_or_setting(arguments, SETTING_COUNTERS));
    check_output(option_or_setting(arguments, SETTING_OUTPUT));
    return has_broken_part ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct command_option options[] = {
    {"counters", 0, "LIST", NULL, "the PAPI events to try, in place of some usual ones"},
    {"output", 'o', "RUN", NULL, "the run directory to try, in place of this one"},
    {0},
};

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Check the installation, this machine, and a program to profile",
    .operands = "[PROGRAM]",
    .most_operands = 1,
    .options = options,
    .main = doctor_main,
};
