#include "format/image_decoder.h"

const struct table_list samples_tables = {0};

bool samples_check(const struct profile *profile, struct error *error)
{
    (void)profile, (void)error;
    return true;
}

void samples_decode(struct decoder *decoder)
{
    (void)decoder;
}
