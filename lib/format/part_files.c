#include "format/image_decoder.h"

const struct table_list files_tables = {0};

bool files_check(const struct profile *profile, struct error *error)
{
    (void)profile, (void)error;
    return true;
}

void files_decode(struct decoder *decoder)
{
    (void)decoder;
}
