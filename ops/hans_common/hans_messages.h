// What the device and host decoders say of a damaged payload. Macros, because the device's printf wants a literal.
#ifndef HANS_COMMON_HANS_MESSAGES_H
#define HANS_COMMON_HANS_MESSAGES_H

#define HANS_BAD_FILL "HansDecode: core %d, group %d has a fill of %d; it must be 0 to 16\n"
#define HANS_BAD_WIDTH "HansDecode: core %d, tile %d, group %d has width %d; it must be 1 to 8, or 0 past the end\n"
#define HANS_PAYLOAD_TOO_SHORT "HansDecode: core %d has %d bytes of its payload left; the next tile needs %d\n"
#define HANS_PAYLOAD_LEFT_OVER "HansDecode: core %d has %d bytes of its payload left over; it must have 0\n"
#define HANS_FILL_LEFT_OVER "HansDecode: core %d, group %d ends with a fill of %d; it must end with 0\n"

#endif  // HANS_COMMON_HANS_MESSAGES_H
