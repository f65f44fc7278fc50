#include "document/bars.h"

#include <math.h>

static double clamped(double fraction)
{
    return fmin(fmax(fraction, 0), 1);
}

char *bar_text(const struct terminal *terminal, double fraction, size_t width)
{
    static const char *const blocks[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    size_t eighths = (size_t)lround(clamped(fraction) * 8 * (double)width);
    struct buffer bar = {0};
    for (size_t i = 0; i < width; i++) {
        size_t filled = LESSER(eighths, 8);
        buffer_add(&bar, terminal->has_blocks ? blocks[filled] : filled >= 4 ? "#" : " ");
        eighths -= filled;
    }
    return buffer_take(&bar);
}

const char *level_text(const struct terminal *terminal, double fraction)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const plain[] = {" ", ".", ":", "-", "=", "+", "*", "%", "#"};
    long eighths = GREATER(lround(clamped(fraction) * 8), fraction > 0);
    return (terminal->has_blocks ? blocks : plain)[eighths];
}
