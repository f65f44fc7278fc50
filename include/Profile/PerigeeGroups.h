/* The masks of TAU's groups, for <TAU.h>. A timer runs while one of its bits is enabled. */
#ifndef PERIGEE_TAU_GROUPS_H
#define PERIGEE_TAU_GROUPS_H

typedef unsigned long TauGroup_t;

#define TAU_DEFAULT 0xffffffffUL
#define TAU_DISABLE 0UL
#define TAU_USER 0x80000000UL
#define TAU_USER1 (TAU_USER >> 1)
#define TAU_USER2 (TAU_USER >> 2)
#define TAU_USER3 (TAU_USER >> 3)
#define TAU_USER4 (TAU_USER >> 4)

#define TAU_MESSAGE (1UL << 0)
#define TAU_PETE (1UL << 1)
#define TAU_VIZ (1UL << 2)
#define TAU_ASSIGN (1UL << 3)
#define TAU_IO (1UL << 4)
#define TAU_FIELD (1UL << 5)
#define TAU_LAYOUT (1UL << 6)
#define TAU_SPARSE (1UL << 7)
#define TAU_DOMAINMAP (1UL << 8)
#define TAU_UTILITY (1UL << 9)
#define TAU_REGION (1UL << 10)
#define TAU_PARTICLE (1UL << 11)
#define TAU_MESHES (1UL << 12)
#define TAU_SUBFIELD (1UL << 13)
#define TAU_COMMUNICATION (1UL << 14)
#define TAU_DESCRIPTOR_OVERHEAD (1UL << 15)
#ifndef TAU_BLITZ /* Blitz++ has its own */
#define TAU_BLITZ (1UL << 16)
#endif
#define TAU_KOKKOS (1UL << 19)
#define TAU_FFT (1UL << 20)

#define TAU_GROUP_0 (TAU_USER >> 0)
#define TAU_GROUP_1 (TAU_USER >> 1)
#define TAU_GROUP_2 (TAU_USER >> 2)
#define TAU_GROUP_3 (TAU_USER >> 3)
#define TAU_GROUP_4 (TAU_USER >> 4)
#define TAU_GROUP_5 (TAU_USER >> 5)
#define TAU_GROUP_6 (TAU_USER >> 6)
#define TAU_GROUP_7 (TAU_USER >> 7)
#define TAU_GROUP_8 (TAU_USER >> 8)
#define TAU_GROUP_9 (TAU_USER >> 9)
#define TAU_GROUP_10 (TAU_USER >> 10)
#define TAU_GROUP_11 (TAU_USER >> 11)
#define TAU_GROUP_12 (TAU_USER >> 12)
#define TAU_GROUP_13 (TAU_USER >> 13)
#define TAU_GROUP_14 (TAU_USER >> 14)
#define TAU_GROUP_15 (TAU_USER >> 15)
#define TAU_GROUP_16 (TAU_USER >> 16)
#define TAU_GROUP_17 (TAU_USER >> 17)
#define TAU_GROUP_18 (TAU_USER >> 18)
#define TAU_GROUP_19 (TAU_USER >> 19)
#define TAU_GROUP_20 (TAU_USER >> 20)
#define TAU_GROUP_21 (TAU_USER >> 21)
#define TAU_GROUP_22 (TAU_USER >> 22)
#define TAU_GROUP_23 (TAU_USER >> 23)
#define TAU_GROUP_24 (TAU_USER >> 24)
#define TAU_GROUP_25 (TAU_USER >> 25)
#define TAU_GROUP_26 (TAU_USER >> 26)
#define TAU_GROUP_27 (TAU_USER >> 27)
#define TAU_GROUP_28 (TAU_USER >> 28)
#define TAU_GROUP_29 (TAU_USER >> 29)
#define TAU_GROUP_30 (TAU_USER >> 30)
#define TAU_GROUP_31 (TAU_USER >> 31)

#endif
