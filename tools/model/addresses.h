/* Network addresses, which their shape gives away in any text. */
#pragma once

#include "support/compiler.h"

/* The length of the address that begins at `text`, or 0: a URL up to its path, a mail address or
 * login, a domain name or an IPv6 address. */
size_t address_length(const char *text);
/* The same for an IPv4 address, which a version number can look like. */
size_t dotted_address_length(const char *text);
