#include "model/addresses.h"

#include "metadata/secret_names.h"

#include <arpa/inet.h>
#include <string.h>

#define HOST_CHARACTERS ALPHANUMERIC "-."

/* Without the full stop of a sentence. */
static size_t length_of(const char *text, const char *characters)
{
    size_t length = strspn(text, characters);
    while (length && text[length - 1] == '.')
        length--;
    return length;
}

static size_t with_port(const char *text, size_t length)
{
    size_t digits = length && text[length] == ':' ? strspn(text + length + 1, DIGITS) : 0;
    return digits ? length + 1 + digits : length;
}

static size_t numeric_length(const char *text, int family, const char *characters)
{
    size_t length = length_of(text, characters);
    if (length >= INET6_ADDRSTRLEN || is_among(text[length], LETTERS))
        return 0;
    AUTO_FREE char *address = text_copy_bytes(text, length);
    struct in6_addr parsed;
    /* Without a digit, "add::face" is C++. */
    return strpbrk(address, DIGITS) && inet_pton(family, address, &parsed) == 1 ? length : 0;
}

size_t dotted_address_length(const char *text)
{
    return with_port(text, numeric_length(text, AF_INET, DIGITS "."));
}

/* Short endings are also those of files and of members, as in water.com and model.net. */
static size_t domain_length(const char *text)
{
    AUTO_FREE char *name = text_copy_bytes(text, length_of(text, HOST_CHARACTERS));
    const char *first = strchr(name, '.'), *last = strrchr(name, '.');
    if (!first || text[strlen(name)] == '_')
        return 0;
    bool is_domain = text_is_one_of(last + 1, "edu gov mil localdomain example invalid") ||
                     (last > first &&
                      text_is_one_of(last + 1, "com org net int local lan internal cluster eu uk "
                                               "de fr ch it es nl se no fi at jp cn kr au ca br"));
    return is_domain ? with_port(text, strlen(name)) : 0;
}

/* "user1@site.org" and "user1@site:", but not "memcpy@GLIBC_2.14" or "energy@step". */
static size_t login_length(const char *text)
{
    size_t user = strspn(text, NAME_CHARACTERS "+");
    const char *host = text + user + 1;
    size_t length = user && text[user] == '@' ? length_of(host, HOST_CHARACTERS) : 0;
    const char *dot = length ? memrchr(host, '.', length) : NULL;
    bool is_login = length && (host[length] == ':' || (dot && is_among(dot[1], LETTERS)) ||
                               dotted_address_length(host));
    return is_login ? with_port(text, user + 1 + length) : 0;
}

size_t address_length(const char *text)
{
    size_t scheme = strspn(text, ALPHANUMERIC "+");
    if (scheme && text_starts_with(text + scheme, "://")) {
        scheme += strlen("://");
        return scheme + strcspn(text + scheme, "/ \t\n\"'<>)}");
    }
    size_t length = login_length(text);
    length = length ? length : domain_length(text);
    return length ? length : numeric_length(text, AF_INET6, DIGITS "abcdefABCDEF:.");
}
