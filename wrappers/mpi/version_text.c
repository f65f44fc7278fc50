#include "mpi/version_text.h"

#include "support/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char separators[] = " \t:,\n";

static bool is_version_label(const char *word)
{
    return strncasecmp(word, "version", 7) == 0 && strchr(separators, word[7]);
}

static void copy_version(struct mpi_identity *identity, const char *word)
{
    /* Intel's "2019 Update 4" is 2019.4 in its own folders and modules. */
    int year, update;
    if (sscanf(word, "%d Update %d", &year, &update) == 2)
        snprintf(identity->version, sizeof identity->version, "%d.%d", year, update);
    else
        snprintf(identity->version, sizeof identity->version, "%.*s",
                 (int)strcspn(word, separators), word);
}

/* The version is the first word of the first line that is a number, and the name is what comes
 * before it and its label: "Open MPI v4.1.4, package: ...", "MVAPICH2 Version   :\t2.3.7". */
static struct mpi_identity identity_in_line(const char *line)
{
    struct mpi_identity identity = {0};
    const char *name_end = line;
    bool is_name_over = false;
    for (const char *word = line; *word && *word != '\n'; word += strspn(word, " \t:,")) {
        const char *number = word + (*word == 'v');
        if (isdigit((unsigned char)*number)) {
            copy_version(&identity, number);
            break;
        }
        is_name_over |= is_version_label(word);
        word += strcspn(word, separators);
        name_end = is_name_over ? name_end : word;
    }
    snprintf(identity.name, sizeof identity.name, "%.*s", (int)(name_end - line), line);
    return identity;
}

struct mpi_identity identity_from(const char *text)
{
    /* Cray's has a label ahead of the name. */
    static const char heading[] = "MPI VERSION";
    text += text_starts_with(text, heading) ? strlen(heading) : 0;
    struct mpi_identity identity = identity_in_line(text + strspn(text, separators));

    /* Spectrum MPI calls itself Open MPI, and may give that library's version first. */
    static const char spectrum[] = "IBM Spectrum MPI", label[] = "ident: ";
    if (strstr(text, spectrum)) {
        snprintf(identity.name, sizeof identity.name, "%s", spectrum);
        const char *own = strstr(text, label);
        if (own && isdigit((unsigned char)own[strlen(label)]))
            copy_version(&identity, own + strlen(label));
    }
    return identity;
}
