/* Files that people give by mistake. Each function says what the file is and what to do, or gives NULL. */
#ifndef SM_READ_FOREIGN_H
#define SM_READ_FOREIGN_H

#include "base/slice.h"

/* By its first bytes, which are proof. */
const char *sm_foreign_magic(sm_slice head);
/* By words that such a report has near its top. A profile could have them too, so ask the formats first. */
const char *sm_foreign_report(sm_slice head);

#endif
