/* A last copy of the image when a fatal signal arrives. A mapped image needs none, and then no
 * handler is installed. Whatever would have happened to the signal still does. */
#pragma once

void signals_hook(void);
void signals_unhook(void);
