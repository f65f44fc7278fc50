#include "mpi/types.h"

uint64_t type_cache[TYPE_CACHE_SIZE];

static bool is_predefined(handle_t type)
{
#ifdef OPEN_MPI
    int integers, addresses, types, combiner = MPI_UNDEFINED;
    mpi.Type_get_envelope((MPI_Datatype)type, &integers, &addresses, &types, &combiner);
    return combiner == MPI_COMBINER_NAMED;
#else
    /* The top two bits of a handle tell. The envelope of a large-count type would be an error. */
    return type >> 30 == HANDLE_OF(MPI_INT) >> 30;
#endif
}

uint64_t type_size_slowly(handle_t type)
{
    MPI_Count size = 0;
    if (mpi.Type_size_x((MPI_Datatype)type, &size) != MPI_SUCCESS || size < 0)
        return 0;
    /* A size stays once it is there: two types that took turns would cost more than asking. */
    uint64_t *entry = type_cache_entry(type), old = LOAD(*entry);
    if (old >> 8 != type && (uint8_t)old == SIZE_MUST_BE_ASKED) {
        bool is_lasting = size <= UINT8_MAX && is_predefined(type);
        STORE(*entry, type << 8 | (is_lasting ? (uint64_t)size : SIZE_MUST_BE_ASKED));
    }
    return (uint64_t)size;
}
