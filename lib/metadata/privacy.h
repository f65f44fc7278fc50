/* What a term of the record or a column of a table can reveal. This alone decides what becomes of
 * it in an anonymised copy (model/anonymise.c). */
#pragma once

#include <stdbool.h>

enum reveals {
    /* These are left out. The value of the last three is also taken out of every other text. */
    REVEALS_ANYTHING, /* as does all that is not declared */
    REVEALS_IDENTITY, /* of a user or a job */
    REVEALS_HOST,     /* a process's host gets a number instead */
    REVEALS_FOLDER,

    /* These are copied, and text passes the scrubber on the way. */
    REVEALS_NOTHING,
    REVEALS_NAME, /* chosen by the user; different ones must stay different */
    REVEALS_PATH, /* of a file */
    REVEALS_PROSE,
    REVEALS_COMMAND,
    REVEALS_FLAGS,   /* of a compiler */
    REVEALS_SETTING, /* under a name of anyone's choice, so only numbers and switches are safe */
};

static inline bool may_be_copied(enum reveals reveals)
{
    return reveals >= REVEALS_NOTHING;
}
