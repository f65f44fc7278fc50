/* The other name by which programs include TAU's interface. */
#include "../TAU.h"
