#include "render/page_report.h"

#include "render/json_views.h"
#include "render/page.h"

bool print_page_report(FILE *out, const struct overview *overview, struct error *error)
{
    if (!can_write_pages(error))
        return false;
#ifdef HAVE_CHART_JS
    json_t *report = report_json(overview);
    write_page(out, (const char *const[]){"report/", NULL}, report);
    json_decref(report);
#else
    (void)out, (void)overview;
#endif
    return true;
}
