/* Keeps credentials out of the record. Each function puts "***" in their place. */
#pragma once

#include "metadata/command_words.h"

#define MASK "***"

/* Free text: passwords in URLs, name=value pairs with a telling name, and well-known tokens. */
char *mask_text(const char *text);
/* The name of a file or a region, by stricter rules, since names that are masked alike become one.
 * It works in place and allocates nothing, so a signal handler may be opening the file. */
void mask_name(char *name);
/* Only the URLs in a message, whose other words may well speak of passwords. */
char *mask_urls(const char *text);
bool is_postgresql_url(const char *text);
/* The value of a variable or key: all of it if the name is telling, else as free text. */
char *mask_value(const char *name, const char *value);
/* A command line, quoted for a shell. The word after an option such as --password goes too. */
char *mask_command(char *const *arguments, size_t count);
