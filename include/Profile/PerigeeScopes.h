/* The parts of <TAU.h> that differ between C and C++, for when its macros are live. */
#ifndef PERIGEE_TAU_SCOPES_H
#define PERIGEE_TAU_SCOPES_H

#include "PerigeeCalls.h"

static __inline__ void perigee_tau_set_once(void **handle, void *value)
{
    void *unset = NULL;
    __atomic_compare_exchange_n(handle, &unset, value, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

/* Unlike a static initialiser of C++, this takes no lock, so the program's malloc may use it. */
#define PERIGEE_TAU_ONCE(handle, value)                     \
    (__atomic_load_n(&(handle), __ATOMIC_ACQUIRE) ? (void)0 \
                                                  : perigee_tau_set_once(&(handle), value))
#define PERIGEE_TAU_STATIC(handle, value) \
    static void *handle;                  \
    PERIGEE_TAU_ONCE(handle, value);

#ifdef __cplusplus

#include <cxxabi.h>
#include <string>
#include <typeinfo>

class perigee_tau_scope
{
  public:
    explicit perigee_tau_scope(void *timer) : timer_(timer)
    {
        perigee_tau_start(timer);
    }
    ~perigee_tau_scope()
    {
        perigee_tau_stop(timer_);
    }

  private:
    perigee_tau_scope(const perigee_tau_scope &);
    perigee_tau_scope &operator=(const perigee_tau_scope &);
    void *timer_;
};

inline const char *perigee_tau_chars(const char *text)
{
    return text;
}

inline const char *perigee_tau_chars(const std::string &text)
{
    return text.c_str();
}

inline std::string perigee_tau_demangled(const char *name)
{
    int status;
    char *plain = abi::__cxa_demangle(name, NULL, NULL, &status);
    std::string result(plain ? plain : name);
    free(plain);
    return result;
}

#define PERIGEE_TAU_SCOPE(timer) const perigee_tau_scope PERIGEE_UNIQUE_NAME(timer);
/* Programs also register events outside any function. */
#define PERIGEE_TAU_EVENT(event, name) \
    static void *event = perigee_tau_event(perigee_tau_chars(name));

#else

static __inline__ void *perigee_tau_scope_begin(void *timer)
{
    perigee_tau_start(timer);
    return timer;
}

static __inline__ void perigee_tau_scope_end(void *const *timer)
{
    perigee_tau_stop(*timer);
}

#define perigee_tau_chars(text) (text)
#define PERIGEE_TAU_SCOPE(timer)                                                              \
    __attribute__((cleanup(perigee_tau_scope_end), unused)) void *const PERIGEE_UNIQUE_NAME = \
        perigee_tau_scope_begin(timer);
#define PERIGEE_TAU_EVENT(event, name) PERIGEE_TAU_STATIC(event, perigee_tau_event(name))

#endif

#endif
