/* Arbitrary bytes as XML text. */
#ifndef SM_RENDER_FLAME_XML_H
#define SM_RENDER_FLAME_XML_H

#include "base/buffer.h"

/* Appends text that is valid in an element and between double quotes. A parser gives back one character for
 * each that sm_text_next() finds. XML cannot hold them all: a control character becomes its symbol (U+2400
 * onwards), and an invalid byte, U+FFFE or U+FFFF becomes the replacement character. */
void sm_buffer_xml(sm_buffer *buffer, sm_slice text);

#endif
