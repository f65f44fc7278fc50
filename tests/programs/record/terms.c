/* Sets terms from its arguments, in threes: text|tau|integer|number|boolean KEY VALUE.
 * Other arguments are passed over. */
#include <TAU.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    PERIGEE_SCOPE("work");
    for (int i = 1; i + 2 < argc; i++) {
        const char *kind = argv[i], *key = argv[i + 1], *value = argv[i + 2];
        if (!strcmp(kind, "text"))
            perigee_metadata(key, value);
        if (!strcmp(kind, "tau"))
            TAU_METADATA(key, value)
        if (!strcmp(kind, "integer"))
            perigee_metadata_integer(key, atoll(value));
        if (!strcmp(kind, "number"))
            perigee_metadata_number(key, atof(value));
        if (!strcmp(kind, "boolean"))
            perigee_metadata_boolean(key, atoi(value));
    }
    return 0;
}
