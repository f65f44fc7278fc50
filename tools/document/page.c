#include "document/page.h"

#include <string.h>

#ifdef HAVE_CHART_JS

#define TEMPLATE "shell/page.html"
#define PLACE_OF_ASSETS "<!-- assets -->\n"

/* Far more than a page shows, and half the size of the JSON report's numbers. */
enum {
    DIGITS = 6
};

bool can_write_pages(struct error *error)
{
    (void)error;
    return true;
}

static void write_folder(FILE *out, const char *folder)
{
    for (const struct page_asset *asset = page_assets; asset->name; asset++) {
        if (!text_starts_with(asset->name, folder))
            continue;
        if (text_ends_with(asset->name, ".css"))
            fprintf(out, "<style>\n%s</style>\n", (const char *)asset->text);
        if (text_ends_with(asset->name, ".js"))
            fprintf(out, "<script>\n%s</script>\n", (const char *)asset->text);
    }
}

/* In JSON a '<' can only be in a string, and without one nothing can end the element. */
static int write_escaped(const char *json, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++) {
        if (json[i] == '<')
            fputs("\\u003c", out);
        else
            putc_unlocked(json[i], out);
    }
    return 0;
}

void write_page(FILE *out, const char *const *folders, const json_t *data)
{
    const struct page_asset *frame = page_assets;
    while (!text_equal(frame->name, TEMPLATE))
        frame++;
    const char *html = (const char *)frame->text, *place = strstr(html, PLACE_OF_ASSETS);
    fwrite(html, 1, (size_t)(place - html), out);
    fputs("<script type=\"application/json\" id=\"data\">", out);
    json_dump_callback(data, write_escaped, out, JSON_COMPACT | JSON_REAL_PRECISION(DIGITS));
    fputs("</script>\n", out);
    write_folder(out, "library/");
    write_folder(out, "shell/");
    for (; *folders; folders++)
        write_folder(out, *folders);
    fputs(place + strlen(PLACE_OF_ASSETS), out);
}

#else

bool can_write_pages(struct error *error)
{
    return fail(
        error,
        "this Perigee was built without web pages; they need Chart.js 3 (Debian: libjs-chart.js)");
}

void write_page(FILE *out, const char *const *folders, const json_t *data)
{
    (void)out, (void)folders, (void)data;
}

#endif
